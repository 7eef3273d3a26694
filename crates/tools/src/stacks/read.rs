use std::collections::BTreeSet;

use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::docker::ContainerState;
use quaymaster_model::files::path;
use quaymaster_text::edit::View;

use super::file::{self, Role};
use super::find::{Stack, service_of};
use super::project;
use super::status::Details;
use crate::docker::words;
use crate::prelude::*;

/// Compose stacks, with their status and services.
#[derive(Deserialize, JsonSchema)]
pub struct ListStacks {}

tool!(ListStacks, "list_stacks", Read, Fleet, [Core, Stacks]);

impl ListStacks {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (stacks, scene) = Stack::all(cx).await?;
        let details = Details::of(cx.host()?, &stacks).await?;
        let rows = stacks.iter().map(|stack| {
            let (members, (status, problems)) = (stack.members(), details.status(stack));
            let running = members.iter().filter(|one| one.state == ContainerState::Running).count();
            let declared = stack.outline().unwrap_or_default();
            let services =
                declared.iter().map(|service| service.name.as_str()).chain(members.iter().map(|one| service_of(one)));
            let folder = stack.folder().filter(|folder| *folder != path::join(&scene.survey.home, &stack.name));
            let is_out_of_reach = stack.project.is_none() && scene.no_files.is_none();
            let problems = problems.into_iter().chain(is_out_of_reach.then(|| "files out of reach".to_owned()));
            json!({
                "name": stack.name,
                "status": status,
                "up": (!members.is_empty()).then(|| format!("{running}/{}", members.len())),
                "services": services.collect::<BTreeSet<_>>(),
                "folder": folder,
                "note": problems.collect::<Vec<_>>().join("; "),
            })
        });
        let answer =
            Answer::table("stacks", rows.collect::<Vec<_>>()).with("stacks_folder", scene.survey.home.as_str());
        let note = scene.no_files.as_ref().map(|_| "This host has no shell, so only stacks with containers are found.");
        Ok(answer.with("note", note).budget(LARGE_BUDGET / 2).rest("get_stack shows any one.").into())
    }
}

/// A stack's containers, Compose text and masked .env.
#[derive(Deserialize, JsonSchema)]
pub struct GetStack {
    name: String,
}

tool!(GetStack, "get_stack", Read, OneHost, [Core, Stacks]);

impl GetStack {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let stack = Stack::find(cx, &self.name).await?;
        let (members, details) = (stack.members(), Details::of(host, std::slice::from_ref(&stack)).await?);
        let (status, problems) = details.status(&stack);
        let containers = members.iter().map(|one| {
            json!({
                "service": service_of(one),
                "container": one.name(),
                "state": details.standing(one, &members).to_string(),
                "image": words::image(&one.image),
                "ports": words::ports(&one.ports),
            })
        });
        let declared = stack.outline().unwrap_or_default();
        let absent = declared.iter().filter(|service| members.iter().all(|one| service_of(one) != service.name));
        let absent = absent.map(|service| json!({ "service": service.name, "state": "not created" }));
        let mut answer = Answer::new(json!({
            "name": stack.name,
            "status": status,
            "problems": problems,
            "folder": stack.folder(),
            "services": containers.chain(absent).collect::<Vec<_>>(),
        }));
        let Some(project) = &stack.project else {
            return Ok(answer
                .with("note", format!("Its files are out of reach: {}.", stack.why_out_of_reach()))
                .into());
        };
        let (survey, env_files) = (&stack.scene.survey, project.env_files());
        let env_files: Vec<&String> = env_files.iter().filter(|file| survey.files.contains_key(*file)).collect();
        let names = project.files.iter().chain(env_files.iter().copied()).map(|file| project.short(file));
        answer = answer.with("files", names.collect::<Vec<_>>());
        let left_out =
            project::usual_files(project, survey).into_iter().flatten().filter(|file| !project.files.contains(file));
        answer = answer.with("not_used", left_out.map(|file| project.short(&file).to_owned()).collect::<Vec<_>>());

        let compose =
            project.files.iter().enumerate().map(|(at, file)| (file, Role::Compose, (at == 0).then_some("compose")));
        let env = env_files.iter().map(|&file| (file, Role::Env, (Some(&file) == env_files.last()).then_some("env")));
        let mut texts = Vec::new();
        for (file, role, argument) in compose.chain(env) {
            texts.push((argument.unwrap_or(project.short(file)), file::StackFile::read(cx, file, role).await));
        }
        let masker = cx.server.masker();
        for (name, file) in texts {
            let text = file.map_err(|error| error.message).and_then(|file| {
                let view = View::of(file.content(), &masker);
                view.map(|view| view.text().to_owned()).map_err(|_| "It is not text.".to_owned())
            });
            answer = match text {
                Ok(text) => answer.with(&format!("{name}_text"), text),
                Err(why) => answer.with(&format!("{name}_not_shown"), why),
            };
        }
        Ok(answer.budget(LARGE_BUDGET).rest("Do not write back a shortened text: use file_read and file_edit.").into())
    }
}

/// Whether stacks can be made and deployed on a host. None where there is no shell to try.
pub async fn preflight(host: &dyn Host) -> Option<Value> {
    let (version, survey) = tokio::join!(host.compose().version(), host.compose().survey(&[], &[]));
    let survey = survey.ok()?;
    let problem = "It cannot be written. Give it to this user, or choose another with --stacks-dir.";
    Some(json!({
        "compose": version.as_ref().ok(),
        "compose_problem": version.err().map(|error| error.to_string()),
        "folder": survey.home,
        "folder_writable": survey.is_home_writable,
        "folder_problem": (!survey.is_home_writable).then_some(problem),
    }))
}
