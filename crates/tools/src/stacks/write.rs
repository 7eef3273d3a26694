//! The tools that take a stack's files as whole texts.

use std::sync::Arc;

use quaymaster_model::files::path;
use quaymaster_text::dotenv::{EnvFile, Variables};
use quaymaster_text::edit::overwrite;
use quaymaster_text::fit::is_shortened;

use super::edit::Edit;
use super::file::{self, Role, StackFile};
use super::find::{Scene, Stack};
use super::{config, env, project};
use crate::files::refusals;
use crate::prelude::*;

const LONGEST_NAME: usize = 100;

/// Check Compose text in its stack's folder, saving nothing.
#[derive(Deserialize, JsonSchema)]
pub struct ValidateCompose {
    name: String,
    compose: String,
    env: Option<String>,
}

tool!(ValidateCompose, "validate_compose", Read, OneHost, [Core, Stacks]);

impl ValidateCompose {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, (stacks, scene)) = (cx.host()?, Stack::all(cx).await?);
        let stack = match Stack::among(&stacks, host, &self.name) {
            Ok(stack) => stack.clone(),
            Err(_) => new_stack(&self.name, &scene)?,
        };
        let edit = edit(cx, &stack, Some(&self.compose), self.env.as_deref()).await?;
        let configs = edit.validate(host).await?;
        let (hazards, notes) = edit.assess(cx, &configs).await?;
        Ok(Answer::new(json!({
            "valid": true,
            "services": configs.after.services().map(|service| service.name).collect::<Vec<_>>(),
            "needs_a_person": hazards.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "notes": notes,
        }))
        .into())
    }
}

/// Create a stack from validated Compose text.
#[derive(Deserialize, JsonSchema)]
pub struct CreateStack {
    name: String,
    compose: String,
    /// The .env text.
    env: Option<String>,
    /// .env keys that get a random secret.
    #[serde(default)]
    generate: Vec<String>,
    #[serde(default)]
    deploy: bool,
}

tool!(CreateStack, "create_stack", Destructive, OneHost, [Core, Stacks], OPEN_WORLD);

impl CreateStack {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (stacks, scene) = Stack::all(cx).await?;
        let mut stack = new_stack(&self.name, &scene)?;
        let env = self.env_text(cx)?;
        let project = stack.project()?.clone();
        let exists = |what: String| Error::new(Code::Conflict, what, "Choose another name, or use update_stack_files.");
        let is_in_the_way =
            |file: &&String| path::parent(file) == project.folder && (path::name(file) != ".env" || env.is_some());
        if let Some(file) = scene.survey.files.keys().find(is_in_the_way) {
            return Err(exists(format!("{file} exists already.")));
        }
        if !scene.survey.is_home_writable && !scene.survey.folders.contains(&project.folder) {
            let next = "Have the user give it to this user, or choose another with --stacks-dir.";
            return Err(Error::new(
                Code::PermissionDenied,
                format!("The stacks folder {} cannot be written.", scene.survey.home),
                next,
            ));
        }
        let drafts = edit(cx, &stack, Some(&self.compose), env.as_deref()).await?.drafts();
        stack.name = project::own_name(&project, &config::as_drafted(&stack, &drafts));
        if let Some(other) = stacks.iter().find(|other| other.name == stack.name) {
            return Err(exists(format!(
                "Stack {} exists already, in {}.",
                other.name,
                other.folder().unwrap_or("a folder out of reach")
            )));
        }
        let edit = edit(cx, &stack, Some(&self.compose), env.as_deref()).await?;
        edit.plan(cx, format!("Create stack {}", stack.name), self.deploy).await
    }

    fn env_text(&self, cx: &Context<'_>) -> Result<Option<String>> {
        let text = given(&self.env).and(self.env.clone());
        if self.generate.is_empty() {
            return Ok(text);
        }
        let file = EnvFile::read(text.unwrap_or_default().as_bytes());
        let file = file.map_err(|why| Error::new(Code::ComposeInvalid, format!(".env: {why}."), "Mend that line."))?;
        let mut variables = Variables::new(Vec::new(), file);
        env::check_keys(&self.generate.iter().map(String::as_str).collect::<Vec<_>>())?;
        for (key, value) in env::generated_values(cx, &variables, &self.generate, &[])? {
            variables.set(key, &value).map_err(|why| env::cannot_change(key, &why))?;
        }
        Ok(variables.files().last().map(|file| String::from_utf8_lossy(file.bytes()).into_owned()))
    }
}

/// Replace a stack's Compose text or .env, validated. Masks keep their secrets.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateStackFiles {
    name: String,
    compose: Option<String>,
    /// The whole .env. update_stack_env sets single keys.
    env: Option<String>,
    #[serde(default)]
    deploy: bool,
}

tool!(UpdateStackFiles, "update_stack_files", Destructive, OneHost, [Core, Stacks], OPEN_WORLD);

impl UpdateStackFiles {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        // A model may fill an argument that it does not need with nothing, which must not wipe a file.
        let [compose, env] = [&self.compose, &self.env].map(|text| given(text).and(text.as_deref()));
        if compose.is_none() && env.is_none() {
            let next = "Give `compose`, `env` or both. To remove variables, use update_stack_env.";
            return Err(Error::argument("There is no text to save.", next));
        }
        let stack = Stack::find(cx, &self.name).await?;
        edit(cx, &stack, compose, env)
            .await?
            .plan(cx, format!("Update the files of stack {}", stack.name), self.deploy)
            .await
    }
}

fn new_stack(name: &str, scene: &Arc<Scene>) -> Result<Stack> {
    scene.no_files.clone().map_or(Ok(()), Err)?;
    let name = name.trim();
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= LONGEST_NAME
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if !is_plain {
        let next = "Use up to 100 letters, digits, `-`, `_` and `.`, starting with a letter or a digit.";
        return Err(Error::argument(format!("`{name}` cannot name a stack."), next));
    }
    Ok(Stack::in_folder(project::new(&path::join(&scene.survey.home, name)), scene))
}

async fn edit<'a>(cx: &Context<'_>, stack: &'a Stack, compose: Option<&str>, env: Option<&str>) -> Result<Edit<'a>> {
    let (project, mut edit) = (stack.project()?, Edit::new(stack));
    let env_files = project.env_files();
    let wanted = [(project.files.first(), Role::Compose, compose), (env_files.last(), Role::Env, env)];
    let mut files = Vec::new();
    // The env file is read even if it is not to be written, as its secrets may be masked in the other.
    for (named, role, text) in wanted {
        let file = StackFile::read(cx, named.map_or("", String::as_str), role).await;
        match text {
            Some(text) if text.len() as u64 > file::MOST_BYTES => return Err(file::too_large("The text")),
            Some(text) => files.push((file?, text)),
            None => {}
        }
    }
    let masker = cx.server.masker();
    for (file, text) in files {
        let old = file.content();
        if is_shortened(text) && !is_shortened(&String::from_utf8_lossy(old)) {
            return Err(Error::argument(
                "The text is one that get_stack had shortened.",
                "Use file_edit, or update_stack_env.",
            ));
        }
        let bytes = overwrite(old, text, &masker).map_err(|why| refusals::explain_for(&file.named, why))?;
        if file.role == Role::Env {
            edit.note_variables(old, &bytes);
        }
        edit.write(file, bytes);
    }
    Ok(edit)
}
