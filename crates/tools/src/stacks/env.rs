use std::collections::HashSet;

use quaymaster_model::files::path;
use quaymaster_model::system::DOCKER_VARIABLES;
use quaymaster_text::dotenv::{CopyError, EditError, Variables, is_key};
use quaymaster_text::edit::Refusal;
use quaymaster_text::mask::generate_secret;
use quaymaster_text::nearest::nearest;

use super::edit::Edit;
use super::file::StackFile;
use super::find::Stack;
use super::variables::{StackVariables, read_stack};
use crate::prelude::*;

/// The file is read again after each, to prove the edit.
const MOST_KEYS: usize = 500;

/// Set, remove, generate or copy a stack's .env variables by key. Values are literal.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateStackEnv {
    name: String,
    #[serde(default)]
    variables: Vec<Variable>,
    #[serde(default)]
    remove: Vec<String>,
    /// Keys that get a random secret. To rotate one, also list it in remove
    #[serde(default)]
    generate: Vec<String>,
    /// Copies values unseen, from this stack unless another is named
    #[serde(default)]
    copy_from: Vec<Copied>,
    /// replace removes every key that is not named
    #[serde(default)]
    mode: Mode,
    #[serde(default)]
    deploy: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Variable {
    key: String,
    value: String,
}

#[derive(Deserialize, JsonSchema)]
struct Copied {
    key: String,
    stack: Option<String>,
    source_key: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Merge,
    Replace,
}

tool!(UpdateStackEnv, "update_stack_env", Destructive, OneHost, [Stacks], OPEN_WORLD);

impl UpdateStackEnv {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let assigned = self.assigned_keys()?;
        let (stacks, _) = Stack::all(cx).await?;
        let stack = Stack::among(&stacks, cx.host()?, &self.name)?;
        let (mut env, compose) = read_stack(cx, stack).await?;
        let mut edit = Edit::new(stack);

        let removed = self.removed_keys(&env.variables, &assigned)?;
        let mut values = self.given_values(cx, &env.variables)?;
        values.extend(generated_values(cx, &env.variables, &self.generate, &self.remove)?);
        for copied in &self.copy_from {
            let source = Stack::among(&stacks, cx.host()?, given(&copied.stack).unwrap_or(&self.name))?;
            values.push((&copied.key, copied.value(cx, source).await?));
            edit.warn(format!("copies {} of stack {} to {}", copied.source_key(), source.name, copied.key));
        }
        for key in &removed {
            env.variables.remove(key).map_err(|why| cannot_change(key, &why))?;
        }
        for (key, value) in &values {
            env.variables.set(key, value).map_err(|why| cannot_change(key, &why))?;
        }

        let literal = self.variables.iter().filter(|variable| variable.value.contains("${"));
        let literal = literal.map(|variable| variable.key.as_str()).filter(|key| values.iter().any(|it| it.0 == *key));
        let unused = unused(&assigned, &env.variables, &compose, &stack.project()?.env_files());
        let beaten = assigned.iter().filter(|key| DOCKER_VARIABLES.contains(key));
        for (keys, note) in [
            (listed(&removed), "Variables that go"),
            (listed(&self.generate), "Secrets that are generated"),
            (listed(literal), "Kept as text, with ${...} not expanded"),
            (listed(unused), "Mentioned in no Compose file of the stack"),
            (listed(beaten), "Overridden where the host's shell sets them"),
        ] {
            if !keys.is_empty() {
                edit.note(format!("{note}: {keys}."));
            }
        }
        env.write(&mut edit);
        edit.plan(cx, format!("Update the variables of stack {}", stack.name), self.deploy).await
    }

    fn assigned_keys(&self) -> Result<Vec<&str>> {
        let keys = self.variables.iter().map(|variable| &variable.key).chain(&self.generate);
        let keys: Vec<_> = keys.chain(self.copy_from.iter().map(|copied| &copied.key)).map(String::as_str).collect();
        if keys.is_empty() && self.remove.is_empty() {
            return Err(Error::argument("No key is named.", "Give variables, remove, generate or copy_from."));
        }
        check_keys(&keys.iter().copied().chain(self.remove.iter().map(String::as_str)).collect::<Vec<_>>())?;
        let mut seen = HashSet::new();
        let removed = self.remove.iter().filter(|key| !self.generate.contains(key)).map(String::as_str);
        match keys.iter().copied().chain(removed).find(|key| !seen.insert(*key)) {
            Some(key) => Err(Error::argument(format!("{key} is named twice."), "Name each key once.")),
            None => Ok(keys),
        }
    }

    fn removed_keys(&self, present: &Variables, assigned: &[&str]) -> Result<Vec<String>> {
        let keys = present.keys();
        if let Some(key) = self.remove.iter().find(|key| !keys.contains(&key.as_str())) {
            let next = nearest(key, keys).or("get_stack shows its variables.");
            return Err(Error::new(Code::NotFound, format!("The stack has no variable {key} to remove."), next));
        }
        let goes = |key: &&str| self.mode == Mode::Replace || self.remove.iter().any(|named| named == key);
        Ok(keys.into_iter().filter(|key| goes(key) && !assigned.contains(key)).map(str::to_owned).collect())
    }

    /// Without those that are only the masked view of what is there.
    fn given_values(&self, cx: &Context<'_>, present: &Variables) -> Result<Vec<(&str, String)>> {
        let (masker, mut values) = (cx.server.masker(), Vec::new());
        for Variable { key, value } in &self.variables {
            let value = present.unmask(key, value, &masker).map_err(|refusal| bad_mask(key, &refusal))?;
            values.extend(value.map(|value| (key.as_str(), value)));
        }
        Ok(values)
    }
}

pub fn check_keys(keys: &[&str]) -> Result<()> {
    if keys.len() > MOST_KEYS {
        return Err(Error::argument(format!("Over {MOST_KEYS} keys are named."), "Use update_stack_files."));
    }
    // Not quoted: it may be a whole `KEY=secret`.
    if !keys.iter().all(|key| is_key(key)) {
        let message = "A key is empty, or has more than letters, digits and _ . - [ ].";
        return Err(Error::argument(message, "Give the key and the value apart."));
    }
    Ok(())
}

pub fn generated_values<'k>(
    cx: &Context<'_>,
    present: &Variables,
    keys: &'k [String],
    replaced: &[String],
) -> Result<Vec<(&'k str, String)>> {
    let values = present.values();
    let is_taken = |key: &&String| values.get(*key).is_some_and(|value| !value.is_empty());
    if let Some(key) = keys.iter().filter(is_taken).find(|key| !replaced.contains(key)) {
        let message = format!("{key} has a value, on which stored data may depend.");
        return Err(Error::new(
            Code::Conflict,
            message,
            "Leave it, or list it in update_stack_env's remove too, to replace it.",
        ));
    }
    Ok(keys.iter().map(|key| (key.as_str(), generate_secret(&cx.server.entropy(), key))).collect())
}

impl Copied {
    fn source_key(&self) -> &str {
        given(&self.source_key).unwrap_or(&self.key)
    }

    async fn value(&self, cx: &Context<'_>, source: &Stack) -> Result<String> {
        let (variables, key) = (StackVariables::read(cx, source).await?.variables, self.source_key());
        let from = format!("{key} of stack {}", source.name);
        variables.copy(key, &self.key, &cx.server.masker()).map_err(|why| match why {
            CopyError::Unset => {
                let next = nearest(key, variables.keys()).or("get_stack shows its variables.");
                Error::new(Code::NotFound, format!("{from} is not set."), next)
            }
            CopyError::Needs(other) => Error::new(
                Code::EnvMissingVariable,
                format!("{from} refers to {other}, which is not set there."),
                "Set that first.",
            ),
            CopyError::Exposes => Error::new(
                Code::MaskMisplaced,
                format!("{from} holds a secret that would not be masked under {}.", self.key),
                "Use a key that ends in _PASSWORD or _SECRET, and refer to that in the Compose file.",
            ),
        })
    }
}

/// The keys that no container can get. None if the Compose files hand on a whole env file, or bring in others.
fn unused<'k>(keys: &[&'k str], variables: &Variables, compose: &[StackFile], env_files: &[String]) -> Vec<&'k str> {
    let texts: Vec<_> = compose.iter().map(|file| String::from_utf8_lossy(file.content()).replace('\0', "")).collect();
    let words = |is_in_word: fn(char) -> bool| texts.iter().flat_map(move |text| text.split(move |c| !is_in_word(c)));
    let is_door = |word| ["include", "extends"].contains(&word) || env_files.iter().any(|env| path::name(env) == word);
    if words(|c| c.is_alphanumeric() || "_.-".contains(c)).any(is_door) {
        return Vec::new();
    }
    let mentioned: HashSet<_> = words(|c| c.is_alphanumeric() || c == '_').collect();
    let is_used = |key: &str| mentioned.contains(key) || key.starts_with("COMPOSE_") || variables.refer_to(key);
    keys.iter().copied().filter(|key| !is_used(key)).collect()
}

fn bad_mask(key: &str, refusal: &Refusal) -> Error {
    let (code, message, next) = match refusal {
        Refusal::Stale(tag) => (
            Code::MaskStale,
            format!("{tag} is not what {key} holds now."),
            "Read the stack again, or leave the key out.",
        ),
        Refusal::Misplaced(tag) => {
            (Code::MaskMisplaced, format!("{tag} did not come from {key}."), "copy_from copies a secret.")
        }
        Refusal::Exposes { .. } => (
            Code::MaskMisplaced,
            format!("The secret in {key} would no longer be masked."),
            "Leave the mask in its place.",
        ),
        _ => (
            Code::MaskMisplaced,
            format!("The secret in {key} is written with escapes or references, so it cannot go into a new value."),
            "Change the line with update_stack_files.",
        ),
    };
    Error::new(code, message, next)
}

pub fn cannot_change(key: &str, why: &EditError) -> Error {
    Error::argument(format!("{key} cannot be changed: {why}."), "Give another value, or use update_stack_files.")
}
