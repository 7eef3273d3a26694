//! Puts a new container in an old one's place. The old one stays until the new one is well.

use quaymaster_model::Plan;
use quaymaster_model::docker::{Archive, Blueprint, Container, DockerStep, Listed, SERVICE_LABEL, STACK_LABEL};
use quaymaster_model::operation::Operation;
use quaymaster_model::plan::{Condition, EngineCall, Hazard, Step, Subject, Undo};
use quaymaster_model::stacks::StackStep;
use quaymaster_text::units;

use super::run::{fetch_image, start, verify, weigh};
use super::settings::{Settings, unmount};
use super::{action, sizes};
use crate::prelude::*;
use crate::reach::topology::SWARM_SERVICE_LABEL;
use crate::stacks::{Rollback, Shape, dependants, downgrade};
use crate::volumes;

/// Below this, what a container has written outside its volumes is too small to be a database.
const NOTABLE_BYTES: u64 = 8 << 10;

/// Recreate a container with a new image or settings, keeping all else. It is verified, and put back if it fails.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateContainer {
    name: String,
    image: Option<String>,
    /// Pull the image first, to take a newer one of the same tag.
    #[serde(default)]
    pull: bool,
    /// Keys.
    #[serde(default)]
    remove_env: Vec<String>,
    /// Paths in the container.
    #[serde(default)]
    unmount: Vec<String>,
    /// auto keeps a new image that has run on stored data.
    rollback: Option<Rollback>,
    /// Archive its volumes first, so that a failure rolls back data too.
    #[serde(default)]
    backup: bool,
    #[serde(flatten)]
    settings: Settings,
}

tool!(UpdateContainer, "update_container", Destructive, OneHost, [Docker], OPEN_WORLD);

impl UpdateContainer {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let host = cx.host()?;
        let (container, all) = (host.container(&self.name).await?, host.containers().await?);
        refuse_unfit(host, &container).await?;
        let image = host.image(container.image_id().as_str()).await?.unwrap_or_default();
        let old = Blueprint::of(&container, &all).without_defaults(&image);
        let mut new = old.clone();
        if let Some(unknown) = self.unmount.iter().find(|target| !unmount(&mut new, target)) {
            return Err(Error::argument(
                format!("Nothing is mounted at {unknown}."),
                "inspect_container shows its mounts.",
            ));
        }
        self.settings.apply(host, &mut new, &self.remove_env)?;
        let to = given(&self.image).map(|image| format!(" to {image}")).unwrap_or_default();
        let mut plan = blank(host, &old, format!("Update container {}{to}", old.name));
        if given(&self.image).is_some() || self.pull {
            new.settings["Image"] = given(&self.image).unwrap_or(old.reference()).into();
            fetch_image(host, &mut new, self.pull, &mut plan).await?;
        }
        let archives =
            if self.backup { volumes::snapshot(cx, std::slice::from_ref(&container)).await? } else { Vec::new() };
        plan.notes.extend(volumes::unsaved_note(&container).filter(|_| self.backup));
        let is_saved = self.backup && volumes::unsaved(&container).is_empty();
        let may_migrate = new.image != old.image && Shape::of_container(&new).data().next().is_some() && !is_saved;
        let rollback = self.rollback.unwrap_or_default();
        Replacement { container: &container, all: &all, old, new, archives, rollback, may_migrate }.plan(cx, plan).await
    }
}

fn blank(host: &dyn Host, old: &Blueprint, summary: String) -> Plan {
    Plan::new(host.name(), Subject::Container(old.name.clone()), summary, Undo::Replace(Some(Box::new(old.clone()))))
}

pub fn refuse_managed(container: &Container) -> Result<()> {
    let name = container.name();
    match (container.label(STACK_LABEL).zip(container.label(SERVICE_LABEL)), container.label(SWARM_SERVICE_LABEL)) {
        (Some((stack, service)), _) => Err(Error::new(
            Code::Conflict,
            format!("{name} is the service {service} of stack {stack}, whose next deploy would undo this."),
            format!("Use set_service_image, update_stack_env or update_stack_files on {stack}."),
        )),
        (_, Some(service)) => {
            Err(Error::new(Code::Conflict, format!("{name} is a task of {service}."), "Use update_service."))
        }
        _ => Ok(()),
    }
}

async fn refuse_unfit(host: &dyn Host, container: &Container) -> Result<()> {
    refuse_managed(container)?;
    let (why, next) = match container.flag("/HostConfig/AutoRemove") {
        true => ("was started with --rm, so it cannot be kept to fall back on", "Use run_container for a new one."),
        false if super::is_own(host, container).await => (
            "is where Quaymaster runs, and nothing would be left to start the new one",
            "Run Quaymaster from a stack, which can update itself.",
        ),
        false => return Ok(()),
    };
    Err(Error::new(Code::Conflict, format!("{} {why}.", container.name()), next))
}

struct Replacement<'a> {
    container: &'a Container,
    all: &'a [Listed],
    old: Blueprint,
    new: Blueprint,
    archives: Vec<Archive>,
    rollback: Rollback,
    may_migrate: bool,
}

impl Replacement<'_> {
    async fn plan(self, cx: &Context<'_>, mut plan: Plan) -> Result<Plan> {
        let (host, Self { container, all, old, new, archives, rollback, may_migrate }) = (cx.host()?, self);
        let mut hazards = weigh(cx, &Shape::of_container(&old), &new, all, &mut plan).await?;
        if let Some(written) = sizes::container(host, &old.id).await.filter(|&written| written >= NOTABLE_BYTES) {
            let what = format!("the files that {} has written outside its volumes", old.name);
            hazards.push(Hazard::Deletes {
                what,
                extent: format!("{}; container_changes lists them", units::bytes(written)),
            });
        }
        plan.preconditions.push(Condition::container(container, container.state().phase()));
        plan.steps.extend((!archives.is_empty()).then(|| DockerStep::Snapshot(archives.clone()).into()));
        plan = plan.with(DockerStep::SetAside { id: old.id.clone(), name: old.name.clone() });
        plan = plan.with(Step::from(DockerStep::Create { blueprint: new, like: Some(old.whole()) }).risking(hazards));
        if old.is_running {
            plan = plan.with(DockerStep::Ensure(EngineCall::stop(container))).with(start(&old.name));
            plan.check.push(verify(&old.name, true));
        }
        let mut unmake = Step::from(DockerStep::Unmake);
        let note = match (rollback, may_migrate) {
            (Rollback::Never, _) => "If it fails, the new one stays.",
            (Rollback::Auto, true) => {
                plan.on_failure.push(DockerStep::KeepIfMigrated(old.image.clone()).into());
                "If it fails it is put back, unless a new image has run, which may migrate its data."
            }
            (Rollback::Always, true) => {
                unmake.hazards.push(downgrade(&old.name));
                "If it fails it is put back, even after a migration."
            }
            (_, false) => "If it fails it is put back.",
        };
        plan.notes.push(note.to_owned());
        if rollback != Rollback::Never {
            plan.on_failure.push(unmake);
            plan.on_failure.extend((!archives.is_empty()).then(|| DockerStep::Rewind(archives).into()));
        }
        let dependants = dependants(host, all, std::slice::from_ref(&old)).await?;
        plan.cleanup.push(DockerStep::Settle(old).into());
        for dependant in dependants {
            plan.notes.push(format!("Container {} shares its network, and is recreated with it.", dependant.name));
            plan.cleanup.push(StackStep::Rejoin(dependant).into());
        }
        Ok(plan)
    }
}

/// Replaces the container that an operation made with the one before it, or removes it if there was none.
pub async fn undo(cx: &Context<'_>, operation: &Operation, earlier: Option<Blueprint>) -> Result<Plan> {
    let (host, id) = (cx.server.host(&operation.host)?, &operation.id);
    let cannot = |why: &str, next| Error::new(Code::CannotUndo, format!("{id} cannot be undone, because {why}."), next);
    let made = operation.made.as_ref().ok_or_else(|| cannot("it was rolled back", "Nothing needs doing."))?;
    let gone = || Error::changed_since(id, &format!("the {} that it made is gone", operation.subject));
    let container = host.container_by_id(made).await?.ok_or_else(gone)?;
    let Some(earlier) = earlier else {
        return Ok(Plan { undoes: Some(id.clone()), ..action::removal(host, &container).await });
    };
    if host.image(earlier.image.as_str()).await?.is_none() {
        return Err(cannot("the earlier image is no longer on the host", "Name its tag with update_container."));
    }
    let (all, image) = (host.containers().await?, host.image(container.image_id().as_str()).await?.unwrap_or_default());
    let old = Blueprint::of(&container, &all).without_defaults(&image);
    let new = Blueprint {
        id: old.id.clone(),
        name: old.name.clone(),
        is_running: old.is_running || earlier.is_running,
        ..earlier
    };
    let old = Blueprint { is_running: new.is_running, ..old };
    let is_downgrade = new.image != old.image && Shape::of_container(&new).data().next().is_some();
    let mut plan = blank(host, &old, format!("Undo: {}", operation.summary));
    plan.undoes = Some(id.clone());
    // So that the container goes by its image's name again, and not by an id.
    if host.image_id(new.reference()).await?.as_ref() != Some(&new.image) && !new.reference().contains("sha256:") {
        plan.steps.push(StackStep::Tag { image: new.image.clone(), reference: new.reference().to_owned() }.into());
    }
    let (name, cx) = (old.name.clone(), Context { host: Some(host), place: cx.place.clone(), ..*cx });
    let back = Replacement {
        container: &container,
        all: &all,
        old,
        new,
        archives: Vec::new(),
        rollback: Rollback::Auto,
        may_migrate: false,
    };
    let mut plan = back.plan(&cx, plan).await?;
    if is_downgrade && let Some(first) = plan.steps.first_mut() {
        first.hazards.push(downgrade(&name));
    }
    Ok(plan)
}
