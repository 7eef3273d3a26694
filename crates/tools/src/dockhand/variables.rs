//! A stack's variables. Dockhand has two stores, and a write to either replaces all that is in it.

use quaymaster_model::Plan;
use quaymaster_model::dockhand::{DockhandStep, Fact, Request, Variable, Verb};
use quaymaster_model::plan::{Condition, Hazard, Undo};
use quaymaster_text::dotenv::{self, EditError, EnvFile, Variables};
use quaymaster_text::mask::Secret;

use super::call::{Call, unread};
use super::{masks, stacks};
use crate::prelude::*;

const LIST: &str = "/api/stacks/{name}/env";
const FILE: &str = "/api/stacks/{name}/env/raw";

#[derive(Clone, PartialEq)]
struct Stores {
    /// The secrets; for a git stack, everything.
    list: Vec<Variable>,
    /// The `.env` file, which a git stack has not.
    file: Option<String>,
}

impl Stores {
    async fn read(call: &Call<'_>, stack: &Value) -> Result<Self> {
        let read = async |template| call.dockhand.read(&call.get(template, &[call.text("name")])).await;
        let missing = || unread("the present variables");
        let mut list = Variable::all_in(&read(LIST).await?).ok_or_else(missing)?;
        if stack["sourceType"] == "git" {
            return Ok(Self { list, file: None });
        }
        let file = read(FILE).await?["content"].as_str().ok_or_else(missing)?.to_owned();
        call.dockhand.learn(dotenv::secrets(&file));
        list.retain(|variable| variable.is_secret);
        let entries = dotenv::parse(&file, &|_| None).unwrap_or_default();
        let twice = entries.iter().filter(|entry| list.iter().any(|secret| secret.key == entry.key));
        call.dockhand.learn(twice.filter_map(|entry| Secret::new(entry.value.as_deref()?)).collect());
        Ok(Self { list, file: Some(file) })
    }

    fn parsed(&self) -> Result<Variables> {
        Ok(Variables::new(
            Vec::new(),
            EnvFile::read(self.file.as_deref().unwrap_or_default().as_bytes()).map_err(unfit)?,
        ))
    }
}

fn unfit(why: EditError) -> Error {
    Error::argument(format!("The variables cannot be changed: {why}."), "update_stack_env_raw writes the whole file.")
}

/// Dockhand's own list has the file's quotes and `export` in it, which would be stored if they were sent back.
pub async fn list(call: &Call<'_>) -> Result<Answer> {
    let stores = Stores::read(call, &stacks::find(call).await?).await?;
    let (file, mut all) = (stores.parsed()?, stores.list.clone());
    let (values, own) =
        (file.values(), file.keys().into_iter().filter(|key| stores.list.iter().all(|it| it.key != *key)));
    all.extend(own.map(|key| Variable {
        key: key.to_owned(),
        value: values.get(key).cloned().unwrap_or_default(),
        is_secret: false,
    }));
    let rows =
        all.iter().map(|it| json!({ "key": it.key, "value": it.value, "isSecret": it.is_secret.then_some(true) }));
    Ok(Answer::table("variables", rows.collect::<Vec<_>>()).budget(quaymaster_model::answer::LARGE_BUDGET))
}

pub async fn file(call: &Call<'_>) -> Result<Value> {
    stacks::find(call).await?;
    // Without its kind, so that even a git stack's file is read.
    let file = Stores::read(call, &Value::Null).await?.file;
    Ok(json!({ "content": file }))
}

pub async fn collisions(call: &Call<'_>) -> Result<Answer> {
    let stores = Stores::read(call, &stacks::find(call).await?).await?;
    let file = stores.parsed()?;
    let both: Vec<&str> =
        file.keys().into_iter().filter(|key| stores.list.iter().any(|secret| secret.key == *key)).collect();
    let note =
        (!both.is_empty()).then_some("Each is both a secret and a line of .env. Set it again with update_stack_env.");
    Ok(Answer::table("collisions", both).with("note", note))
}

pub async fn plan(call: &Call<'_>, stack: &Value, blank: Plan) -> Result<Outcome> {
    if !matches!(text(&stack["sourceType"]), "git" | "internal" | "adopted") {
        return Err(Error::new(
            Code::Conflict,
            "Dockhand does not manage that stack's files.",
            "Adopt the stack first.",
        ));
    }
    masks::refuse_stand_ins(call)?;
    let before = Stores::read(call, stack).await?;
    let after = edited(call, &before)?;
    if after == before {
        let absent = Some(listed(each(&call.arguments["keys"]).map(text))).filter(|keys| !keys.is_empty());
        let why = absent.map_or("the variables are so already".to_owned(), |keys| format!("it has no {keys}"));
        return Ok(Answer::new(json!({ "note": format!("Nothing to do: {why}.") })).into());
    }
    let (old, new) = (before.parsed()?, after.parsed()?);
    let keys = |stores: &Stores, file: &Variables| -> Vec<String> {
        stores.list.iter().map(|it| it.key.as_str()).chain(file.keys()).map(str::to_owned).collect()
    };
    let staying = keys(&after, &new);
    let gone = listed(keys(&before, &old).iter().filter(|key| !staying.contains(key)));
    let lost = listed(before.list.iter().filter(|it| it.is_secret && !after.list.contains(it)).map(|it| &it.key));
    let mut plan = writing(call, blank.clone(), &before, &after);
    plan.notes.extend((!gone.is_empty()).then(|| format!("These go: {gone}.")));
    plan.notes.push("It takes effect at the next deploy.".to_owned());
    if !lost.is_empty() {
        plan.steps[0]
            .hazards
            .push(Hazard::Other(format!("the present value of {lost}, which Dockhand does not give out")));
        return Ok(Plan { undo: Undo::impossible("Dockhand does not give a secret back"), ..plan }.into());
    }
    let stored = Stores { list: after.list.iter().map(Variable::shown).collect(), ..after };
    let mut undo = writing(call, Plan { summary: format!("Undo: {}", blank.summary), ..blank }, &stored, &before);
    let added = listed(stored.list.iter().filter(|it| it.is_secret && !before.list.contains(it)).map(|it| &it.key));
    if !added.is_empty()
        && let Some(first) = undo.steps.first_mut()
    {
        first.hazards.push(Hazard::Other(format!("the value of {added}")));
    }
    Ok(plan.undone_by(undo).into())
}

fn edited(call: &Call<'_>, before: &Stores) -> Result<Stores> {
    let (mut list, mut file, masker) = (before.list.clone(), before.parsed()?, call.cx.server.masker());
    let asked: Vec<&Value> = each(&call.arguments["variables"]).collect();
    let goes = |key: &str| {
        each(&call.arguments["keys"]).any(|it| it == key)
            || (call.text("mode") == "replace" && asked.iter().all(|it| it["key"] != key))
    };
    list.retain(|variable| !goes(&variable.key));
    for key in file.keys().into_iter().filter(|key| goes(key)).map(str::to_owned).collect::<Vec<_>>() {
        file.remove(&key).map_err(unfit)?;
    }
    for variable in &asked {
        let (key, given) = (
            text(&variable["key"]),
            variable["value"]
                .as_str()
                .ok_or_else(|| Error::argument("A variable has no `value`.", "Give each a key and a value."))?,
        );
        if !dotenv::is_key(key) {
            return Err(unfit(EditError::InvalidKey));
        }
        let at = list.iter().position(|known| known.key == key);
        let was_secret = at.is_some_and(|at| list[at].is_secret);
        let (is_secret, present) = (
            variable["isSecret"].as_bool().unwrap_or(was_secret),
            at.map(|at| list[at].value.clone()).or(file.values().remove(key)),
        );
        let value = if given == Variable::HIDDEN || masks::has_mask(given) {
            let mut shown = json!({ key: present });
            masker.mask_json(&mut shown);
            let is_own = (given == Variable::HIDDEN && was_secret) || shown[key] == given;
            present.filter(|_| is_own && (is_secret || !was_secret)).ok_or_else(masks::misplaced)?
        } else {
            given.to_owned()
        };
        let stored = Variable { key: key.to_owned(), value, is_secret };
        if is_secret || before.file.is_none() {
            call.dockhand.learn(Secret::new(&stored.value).filter(|_| is_secret).into_iter().collect());
            if file.keys().contains(&key) {
                file.remove(key).map_err(unfit)?;
            }
            match at {
                Some(at) => list[at] = stored,
                None => list.push(stored),
            }
        } else {
            list.retain(|known| known.key != key);
            if file.values().get(key) != Some(&stored.value) {
                file.set(key, &stored.value).map_err(unfit)?;
            }
        }
    }
    let text = file.files().last().map(|file| String::from_utf8_lossy(file.bytes()).into_owned());
    Ok(Stores { list, file: text.filter(|_| before.file.is_some()) })
}

/// The list is written first, so that a value on its way into it is never in neither store.
fn writing(call: &Call<'_>, mut plan: Plan, from: &Stores, to: &Stores) -> Plan {
    let look = |template| call.get(template, &[call.text("name")]);
    let mut write = |template, body, text, [before, after]: [Fact; 2]| {
        plan.preconditions.push(Condition::Dockhand(before));
        plan.steps.push(
            DockhandStep::Send {
                request: Request { verb: Verb::Put, ..look(template) }.with_body(body),
                text: Some(text),
            }
            .into(),
        );
        plan.check.push(DockhandStep::ReadBack(after).into());
    };
    if from.list != to.list {
        let line = |it: &Variable| match (it.is_secret, it.value == Variable::HIDDEN) {
            (false, _) => format!("{}={}\n", it.key, it.value),
            (true, is_kept) => format!("# {} is a secret{}\n", it.key, if is_kept { "" } else { ", with a new value" }),
        };
        let fact = |stores: &Stores| {
            Fact::variables("the list of variables".to_owned(), look(LIST), &stores.list, stores.file.is_some())
        };
        write(
            LIST,
            json!({ "variables": to.list }),
            [from, to].map(|it| it.list.iter().map(line).collect()),
            [from, to].map(fact),
        );
    }
    if let (Some(old), Some(new)) = (&from.file, &to.file)
        && old != new
    {
        let fact =
            |content: &String| Fact::fields("the .env file".to_owned(), look(FILE), json!({ "content": content }));
        write(FILE, json!({ "content": new }), [old.clone(), new.clone()], [old, new].map(fact));
    }
    plan
}
