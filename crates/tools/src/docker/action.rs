use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, Container, Phase, STACK_LABEL};
use quaymaster_model::plan::{Action, Condition, EngineCall, Hazard, Resource, Step, Subject, Undo};

use super::{batch, sizes};
use crate::prelude::*;

const GONE: &str = "a removed container is gone for good";
const STOPS_ITSELF: &str = "Quaymaster runs in this container: once it stops, only a person can start it again";

/// Start, stop, restart, pause, unpause, kill or remove a container. Its volumes are kept.
#[derive(Deserialize, JsonSchema)]
pub struct ContainerAction {
    /// One, or a comma list.
    name: String,
    action: Verb,
    /// Seconds to stop before it is killed.
    #[schemars(range(max = 3600))]
    timeout: Option<u32>,
    /// For kill, such as HUP.
    signal: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Start,
    Stop,
    Restart,
    Pause,
    Unpause,
    Kill,
    Remove,
}

tool!(ContainerAction, "container_action", Destructive, OneHost, [Core, Docker]);

impl ContainerAction {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, signal) = (cx.host()?, self.signal()?);
        let mut containers: Vec<Container> = Vec::new();
        for name in batch::names(&self.name) {
            let container = host.container(name).await?;
            if containers.iter().all(|known| known.id != container.id) {
                containers.push(container);
            }
        }
        let (mut plans, mut idle) = (Vec::new(), Vec::new());
        for container in &containers {
            match self.plan(host, container, signal.clone()).await? {
                Some(plan) => plans.push(plan),
                None => idle.push(container),
            }
        }
        let Some(mut plan) = batch::as_one(host, plans, Subject::Container, &format!("{} containers", self.action))
        else {
            let Some(first) = idle.first() else {
                return Err(Error::argument("`name` names no container.", "list_containers shows the names."));
            };
            let names = listed(idle.iter().map(|container| container.name()));
            return Ok(Answer::new(json!({ "name": names, "state": first.state(), "note": "Nothing to do." })).into());
        };
        plan.notes
            .extend(idle.iter().map(|container| format!("{} is {} already.", container.name(), container.state())));
        Ok(plan.into())
    }

    /// None if it is so already.
    async fn plan(&self, host: &dyn Host, container: &Container, signal: Option<String>) -> Result<Option<Plan>> {
        let (name, phase) = (container.name(), container.state().phase());
        match (self.action, phase) {
            (Verb::Start | Verb::Unpause, Phase::Running)
            | (Verb::Stop | Verb::Kill, Phase::Stopped)
            | (Verb::Pause, Phase::Paused) => return Ok(None),
            (Verb::Start, Phase::Paused) => {
                return Err(Error::new(Code::Conflict, format!("{name} is paused."), "Use unpause."));
            }
            (Verb::Pause | Verb::Unpause, Phase::Stopped) => {
                return Err(Error::new(Code::Conflict, format!("{name} is not running."), "Use start."));
            }
            _ => {}
        }
        let planner = Planner { host, container, timeout: self.timeout, signal };
        let mut plan = planner.plan(self.action, phase).await;
        plan.undo = match planner.opposite(self.action, phase) {
            Ok((verb, from)) => {
                Undo::By(Box::new(Planner { timeout: None, signal: None, ..planner }.plan(verb, from).await))
            }
            Err(reason) => Undo::Impossible(reason.to_owned()),
        };
        if phase == Phase::Running && super::is_own(host, container).await {
            match (self.action, plan.steps.first_mut()) {
                (Verb::Restart, _) => {
                    plan.notes.push("Quaymaster runs in it, so the connection drops for a moment.".to_owned())
                }
                (_, Some(first)) => first.hazards.push(Hazard::Other(STOPS_ITSELF.to_owned())),
                _ => {}
            }
        }
        Ok(Some(plan))
    }

    /// A signal other than KILL, without its `SIG`.
    fn signal(&self) -> Result<Option<String>> {
        let Some(signal) = given(&self.signal).map(str::to_uppercase) else { return Ok(None) };
        let name = signal.trim_start_matches("SIG");
        if self.action != Verb::Kill {
            return Err(Error::argument("`signal` goes only with kill.", "Leave it out, or use action=kill."));
        }
        if !(1..=8).contains(&name.len())
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte))
        {
            return Err(Error::argument(format!("`{signal}` is not a signal."), "Use a name such as HUP or USR1."));
        }
        Ok((!matches!(name, "KILL" | "9")).then(|| name.to_owned()))
    }
}

/// For the undo of its creation.
pub async fn removal(host: &dyn Host, container: &Container) -> Plan {
    let planner = Planner { host, container, timeout: None, signal: None };
    Plan { undo: Undo::impossible(GONE), ..planner.plan(Verb::Remove, container.state().phase()).await }
}

struct Planner<'a> {
    host: &'a dyn Host,
    container: &'a Container,
    timeout: Option<u32>,
    signal: Option<String>,
}

impl Planner<'_> {
    fn removes_itself(&self) -> bool {
        self.container.flag("/HostConfig/AutoRemove")
    }

    async fn plan(&self, verb: Verb, from: Phase) -> Plan {
        let (id, name) = (&self.container.id, self.container.name());
        let summary = match &self.signal {
            Some(signal) => format!("Send SIG{signal} to container {name}"),
            None => format!("{verb} container {name}"),
        };
        let mut plan = Plan::new(self.host.name(), Subject::Container(name.to_owned()), summary, Undo::not_planned());
        plan.stack = self.container.label(STACK_LABEL).map(str::to_owned);
        plan.preconditions.push(Condition::container(self.container, from));

        let stop_removes =
            self.removes_itself() && from != Phase::Stopped && matches!(verb, Verb::Stop | Verb::Kill | Verb::Remove);
        let verbs = match verb {
            Verb::Remove if stop_removes => vec![Verb::Stop],
            Verb::Remove if from != Phase::Stopped => vec![Verb::Stop, Verb::Remove],
            verb => vec![verb],
        };
        plan.steps = verbs.into_iter().map(|verb| self.step(verb)).collect();
        let is_removal = stop_removes || verb == Verb::Remove;
        if is_removal && let Some(last) = plan.steps.last_mut() {
            last.hazards = self.hazards(stop_removes).await;
            plan.notes = self.removal_notes(stop_removes);
        }
        let phase = match verb {
            _ if is_removal => None,
            Verb::Pause => Some(Phase::Paused),
            Verb::Start | Verb::Restart | Verb::Unpause => Some(Phase::Running),
            Verb::Stop | Verb::Kill | Verb::Remove => Some(Phase::Stopped),
        };
        // Only the program knows what it does on another signal.
        if self.signal.is_none() {
            plan.check.push(Action::AwaitContainer { id: id.clone(), name: name.to_owned(), phase }.into());
        }
        plan
    }

    /// The action that takes this one back, and the phase that it starts from.
    fn opposite(&self, verb: Verb, from: Phase) -> Result<(Verb, Phase), &'static str> {
        match verb {
            _ if self.signal.is_some() => Err("a signal cannot be taken back"),
            Verb::Start | Verb::Restart if from == Phase::Stopped => Ok((Verb::Stop, Phase::Running)),
            Verb::Start | Verb::Restart => Err("a restart leaves nothing to put back"),
            Verb::Pause => Ok((Verb::Unpause, Phase::Paused)),
            Verb::Unpause => Ok((Verb::Pause, Phase::Running)),
            Verb::Stop | Verb::Kill if !self.removes_itself() => Ok((Verb::Start, Phase::Stopped)),
            Verb::Stop | Verb::Kill | Verb::Remove => Err(GONE),
        }
    }

    fn step(&self, verb: Verb) -> Step {
        let id = self.container.id.as_str();
        let route = ApiPath::new(["containers", id, &verb.to_string().to_lowercase()]);
        let call = match verb {
            Verb::Remove => EngineCall::delete(ApiPath::new(["containers", id])),
            Verb::Stop | Verb::Restart => EngineCall::post(route.query_if("t", self.timeout)),
            _ => EngineCall::post(route.query_if("signal", self.signal.as_ref())),
        };
        Action::Engine(call.waiting_for(self.container, self.timeout)).into()
    }

    fn volumes(&self) -> impl Iterator<Item = &str> {
        self.container
            .list("/Mounts")
            .iter()
            .filter(|mount| mount["Type"] == "volume")
            .filter_map(|mount| mount["Name"].as_str())
    }

    /// Anonymous volumes go with a container that removes itself, even ones that it took from another.
    fn anonymous_volumes(&self) -> Vec<&str> {
        let binds = self.container.words("/HostConfig/Binds").filter_map(|bind| bind.split(':').next());
        let mounts = self.container.list("/HostConfig/Mounts").iter().filter_map(|mount| mount["Source"].as_str());
        let named: Vec<&str> = binds.chain(mounts).collect();
        let mut anonymous: Vec<&str> = self.volumes().filter(|volume| !named.contains(volume)).collect();
        anonymous.sort_unstable();
        anonymous
    }

    async fn hazards(&self, with_anonymous_volumes: bool) -> Vec<Hazard> {
        let stack = self.container.label(STACK_LABEL).map(str::to_owned);
        let removes = |resource, bytes| Hazard::Removes { resource, stack: stack.clone(), bytes };
        let written = sizes::container(self.host, &self.container.id).await;
        let mut hazards = vec![removes(Resource::Container(self.container.name().to_owned()), written)];
        let doomed = self.anonymous_volumes();
        if with_anonymous_volumes && !doomed.is_empty() {
            let volumes = sizes::volumes(self.host).await;
            let size = |name| volumes.get(name).and_then(|volume| volume.bytes);
            hazards.extend(doomed.into_iter().map(|name| removes(Resource::Volume(name.to_owned()), size(name))));
        }
        hazards
    }

    fn removal_notes(&self, stop_removes: bool) -> Vec<String> {
        let anonymous = self.anonymous_volumes();
        let named: Vec<&str> = self.volumes().filter(|volume| !anonymous.contains(volume)).collect();
        let mut notes = Vec::new();
        if stop_removes {
            notes.push("It was started with --rm, so Docker removes it when it stops.".to_owned());
        } else if !anonymous.is_empty() {
            notes.push(format!(
                "Anonymous volumes are kept, but a new container will not find them: {}.",
                anonymous.join(", ")
            ));
        }
        if !named.is_empty() {
            notes.push(format!("Named volumes are kept: {}.", named.join(", ")));
        }
        notes.extend(
            self.container
                .label(STACK_LABEL)
                .map(|stack| format!("The next deploy of stack {stack} creates it again.")),
        );
        notes
    }
}
