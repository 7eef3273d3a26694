//! The plan of a change: what Dockhand holds now, what is at risk, and the request.

use quaymaster_model::Plan;
use quaymaster_model::docker::{STACK_LABEL, differences};
use quaymaster_model::dockhand::{self, DockhandStep, Request, Verb, concealed};
use quaymaster_model::plan::{Hazard, Resource, ResourceKind, Step, Subject, Undo};
use quaymaster_text::fit::shorten;

use super::call::{Call, plain};
use super::table::{ENVIRONMENT, Harm, Place, Show};
use super::{containers, contents, masks, settings, show, stacks, variables};
use crate::prelude::*;

const LONGEST_NOTE: usize = 600;

/// A change in the making, which a tool's own code may adjust.
pub struct Draft {
    pub request: Request,
    /// What Dockhand holds at that route now, or null.
    pub now: Value,
    pub text: Option<[String; 2]>,
    pub hazards: Vec<Hazard>,
    /// All but the request's step.
    pub plan: Plan,
}

impl Draft {
    pub fn new(request: Request, plan: Plan) -> Self {
        Self { request, now: Value::Null, text: None, hazards: Vec::new(), plan }
    }

    pub fn body(&mut self) -> &mut Value {
        self.request.body.get_or_insert(json!({}))
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.plan.notes.push(note.into());
    }

    pub fn finish(self) -> Plan {
        self.plan.with(Step::from(DockhandStep::Send { request: self.request, text: self.text }).risking(self.hazards))
    }
}

pub async fn plan(call: &Call<'_>, request: Request) -> Result<Outcome> {
    let row = call.row;
    let stack = if row.template.starts_with("/api/stacks/{name}") { stacks::find(call).await? } else { Value::Null };
    let mut draft = Draft::new(request, blank(call));
    match row.name {
        "update_stack_env" | "remove_stack_env_vars" => return variables::plan(call, &stack, draft.plan).await,
        "exec_container" => return containers::exec(call, draft).await.map(Into::into),
        _ => {}
    }
    if let Some(twin) = row.twin() {
        let is_about_one = row.verb != Verb::Post && row.template.contains('{');
        draft.now = match call.dockhand.read(&call.request_of(twin)?).await {
            Err(error)
                if twin.show == Show::File
                    || row.harms.iter().any(|harm| matches!(harm, Harm::Removes(_)))
                    || error.code.is_lost_contact()
                    || (is_about_one && error.code == Code::NotFound) =>
            {
                return Err(error);
            }
            now => now.unwrap_or_default(),
        };
    }
    match row.name {
        "create_container" => containers::create(&mut draft),
        "update_container" => containers::update(call, &mut draft).await?,
        "execute_batch" => containers::batch(call, &mut draft).await?,
        "stop_container" => containers::stop(call, call.text("containerId"), &mut draft).await?,
        "create_volume" => containers::volume(&mut draft),
        "create_stack" => stacks::create(call, &mut draft).await?,
        "delete_stack" | "down_stack" => stacks::remove(call, &stack, &mut draft)?,
        "update_stack_compose" | "update_stack_env_raw" | "write_container_file_content" => {
            contents::replace(call, &stack, &mut draft)?
        }
        "upload_container_file" => contents::upload(call, &mut draft)?,
        "logout" => draft.request.body = Some(json!({})),
        "adopt_stack" => stacks::adopt(&mut draft),
        "create_environment" | "test_environment_connection" | "update_environment" => {
            settings::environment(call, &mut draft)?
        }
        "create_git_credential" | "update_git_credential" => settings::git_credential(call, &mut draft),
        "set_container_auto_update" => settings::auto_update(call, &mut draft),
        _ => {}
    }
    masks::restore(call, &mut draft)?;
    weigh(call, &mut draft);
    compare(call, &mut draft);
    Ok(draft.finish().into())
}

fn blank(call: &Call<'_>) -> Plan {
    let named = call.row.fields.iter().filter(|it| {
        it.name != ENVIRONMENT && (it.place == Place::Route || matches!(it.name, "name" | "image" | "path"))
    });
    let target: Vec<String> = named.filter_map(|field| call.arguments.get(field.name)).map(plain).collect();
    let place = call.environment.as_ref().map(|(_, name)| format!(" in {name}")).unwrap_or_default();
    let mut summary =
        format!("{} {}", call.row.name.replace('_', " "), target.join(" ")).trim_end().to_owned() + &place;
    summary[..1].make_ascii_uppercase();
    let subject = match call.row.template.split('/').nth(2) {
        Some("stacks") if !call.text("name").is_empty() => Subject::Stack(format!("{}{place}", call.text("name"))),
        Some("containers") if !call.text("containerId").is_empty() => {
            Subject::Container(format!("{}{place}", call.text("containerId")))
        }
        // A yes for an hour then covers this very change only.
        _ => Subject::Request(summary.clone()),
    };
    Plan::new(&dockhand::host(), subject, summary, Undo::impossible("Dockhand keeps no earlier state"))
}

fn weigh(call: &Call<'_>, draft: &mut Draft) {
    let asked = call.row.fields.first().map_or("", |field| call.text(field.name));
    draft.hazards.extend(call.row.harms.iter().map(|&harm| match harm {
        Harm::Removes(kind) => removal(kind, asked, &draft.now),
        Harm::Prunes(kind) => Hazard::RemovesUnnamed(kind),
        Harm::Risks(what) => Hazard::Other(what.to_owned()),
    }));
}

/// `asked` may be an id, but protection goes by name and stack, which are in `now`.
pub fn removal(kind: ResourceKind, asked: &str, now: &Value) -> Hazard {
    let name = |field: &str| now[field].as_str().unwrap_or(asked);
    let resource = match kind {
        ResourceKind::Container => Resource::Container(name("Name").trim_start_matches('/').to_owned()),
        ResourceKind::Volume => Resource::Volume(asked.to_owned()),
        ResourceKind::Stack => Resource::Stack(name("stackName").to_owned()),
    };
    let labels = [&now["Config"]["Labels"], &now["Labels"], &now["labels"]];
    let stack = labels.iter().find_map(|labels| labels[STACK_LABEL].as_str()).map(str::to_owned);
    Hazard::Removes { resource, stack, bytes: None }
}

/// Says how the request differs from what is there, or what it would remove.
fn compare(call: &Call<'_>, draft: &mut Draft) {
    let Some(twin) = call.row.twin().filter(|_| draft.now.is_object() && draft.text.is_none()) else { return };
    let masker = call.cx.server.masker();
    let now = concealed(draft.now.clone(), &masker);
    let note = match &draft.request.body {
        Some(Value::Object(sent)) if draft.request.verb != Verb::Delete => {
            let shared = || sent.keys().filter(|name| now.get(name).is_some());
            let old: Value = shared().map(|name| (name, now[name].clone())).collect();
            let new: Value = shared().map(|name| (name, sent[name].clone())).collect();
            let differing = differences(&concealed(new, &masker), &old).join("; ");
            if differing == "nothing" {
                return;
            }
            format!("Dockhand has now: {differing}")
        }
        _ if twin.show == Show::Container => {
            format!("It is {}, from {}.", text(&now["State"]["Status"]), text(&now["Config"]["Image"]))
        }
        _ => format!("Dockhand has now: {}", show::trimmed(now, "", true)),
    };
    draft.note(shorten(&note, LONGEST_NOTE));
}
