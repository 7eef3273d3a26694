use quaymaster_model::Plan;
use quaymaster_model::place::User;
use quaymaster_model::plan::{Subject, Undo};
use quaymaster_model::system::{JournalQuery, Unit, UnitName, UnitState};
use quaymaster_text::logs::Query;
use quaymaster_text::nearest::nearest;

use super::{as_root, ask_to_read, journal, planner, unit_plan};
use crate::prelude::*;

const LAST_ENTRIES: usize = 15;

/// See or control a systemd service or other unit. With no unit, lists services, failed ones first. Changes run as root.
#[derive(Deserialize, JsonSchema)]
pub struct ServerService {
    unit: Option<String>,
    #[serde(default)]
    action: Verb,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verb {
    #[default]
    Status,
    List,
    Failed,
    Start,
    Stop,
    Restart,
    Reload,
    Enable,
    Disable,
    DaemonReload,
}

impl Tool for ServerService {
    const NAME: &'static str = "server_service";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, verb) = (cx.host()?, self.action);
        let name = given(&self.unit).map(UnitName::new).transpose()?;
        match (verb, name) {
            (Verb::Status | Verb::List | Verb::Failed, name) if !cx.may_read_unasked => {
                let unit = name.map(|name| format!("unit={name}, ")).unwrap_or_default();
                ask_to_read(cx, format!("{}({unit}action={verb})", Self::NAME))
            }
            (Verb::Status, Some(name)) => status(cx, find(host, &cx.place.user, &name).await?).await,
            (Verb::Status | Verb::List | Verb::Failed, part) => {
                let mut units = host.system().units(&cx.place.user).await?;
                units.retain(|row| verb != Verb::Failed || row.state == "failed");
                units.retain(|row| part.as_ref().is_none_or(|part| row.unit.contains(part.as_str())));
                Ok(Answer::table("units", units).rest("Give part of a name as `unit`, with action=list.").into())
            }
            (Verb::DaemonReload, _) => {
                // Fails where there is no systemd.
                host.system().units(planner(cx)).await?;
                let undo = Undo::impossible("systemd does not keep the old unit files");
                let plan = Plan::new(host.name(), Subject::Host, "Have systemd read its unit files again", undo);
                Ok(plan.with(as_root("systemctl daemon-reload".to_owned())).into())
            }
            (_, Some(name)) => unit_plan::outcome(host, &find(host, planner(cx), &name).await?, verb),
            (_, None) => Err(Error::argument(format!("`{verb}` needs a `unit`."), "action=list shows the services.")),
        }
    }
}

async fn find(host: &dyn Host, user: &User, name: &UnitName) -> Result<Unit> {
    let unit = host.system().unit(user, name).await?;
    // A unit can outlive its file.
    if unit.load != "not-found" || unit.active != "inactive" {
        return Ok(unit);
    }
    let units = host.system().units(user).await?;
    let names = units.iter().map(|row| row.unit.trim_end_matches(".service"));
    let next = nearest(name.as_str().trim_end_matches(".service"), names).or("action=list shows the services.");
    Err(Error::new(Code::NotFound, format!("{} has no unit {}.", host.name(), unit.name), next))
}

async fn status(cx: &Context<'_>, unit: Unit) -> Result<Outcome> {
    let mut answer = Answer::new(json!({
        "unit": unit.name,
        "description": unit.description,
        "state": unit.standing(UnitState::Active),
        "for_seconds": unit.state_seconds,
        "at_boot": unit.file_state,
        "load": (unit.load != "loaded").then_some(&unit.load),
        "result": (unit.result != "success").then_some(&unit.result),
        "exit_status": unit.exit_status,
        "pid": unit.pid,
        "memory_bytes": unit.memory_bytes,
        "restarts": (unit.restarts > 0).then_some(unit.restarts),
        "started_by": unit.triggers,
        "file": unit.file,
        "warning": unit.is_stale.then_some(unit_plan::STALE),
    }));
    if unit.is_failing() {
        let wanted = JournalQuery { unit: Some(&unit.name), since: None, entries: LAST_ENTRIES };
        answer = match journal::excerpt(cx, wanted, &Query::default()).await {
            Ok(excerpt) => answer.with("journal", excerpt.report.text).with("note", excerpt.withheld),
            Err(error) => answer.with("note", error.message),
        };
    }
    Ok(answer.rest("server_journal shows more.").into())
}
