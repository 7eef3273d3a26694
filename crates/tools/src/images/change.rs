//! Changes to the images that a host has.

use quaymaster_model::command::{Command, Start};
use quaymaster_model::docker::{ApiPath, DockerStep, ImageReference, Leftover};
use quaymaster_model::files::{Expected, FileCondition, Kind, Links};
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::{Action, Condition, EngineCall, Hazard, Step, Subject, Undo};
use quaymaster_model::{Digest, Plan};
use quaymaster_text::quote;

use super::local::{find, tags_of, users};
use crate::docker::settings::pairs;
use crate::prelude::*;
use crate::stacks::size;

fn full_name(image: &str) -> Result<String> {
    let reference: ImageReference = image.trim().parse()?;
    if reference.digest.is_some() {
        return Err(Error::argument("A tag cannot have a digest.", "Leave out the @ and what follows it."));
    }
    Ok(format!("{}:{}", reference.repository, reference.tag_or_latest()))
}

fn stands_for(name: &str, id: Option<&Digest>) -> Condition {
    Condition::field(
        ApiPath::new(["images", name, "json"]),
        "/Id",
        json!(id),
        format!("{name} stands for another image"),
    )
}

fn tagging(host: &dyn Host, name: &str, from: Option<&Digest>, to: Option<&Digest>) -> Plan {
    let (summary, call) = match to {
        Some(id) => (format!("Tag image {} as {name}", id.short()), EngineCall::tag(id, name)),
        None => {
            (format!("Remove the tag {name}"), EngineCall::delete(ApiPath::new(["images", name]).query("noprune", 1)))
        }
    };
    Plan::new(host.name(), Subject::Image(name.to_owned()), summary, Undo::not_planned())
        .requiring(stands_for(name, from))
        .with(call)
}

/// Give an image another name.
#[derive(Deserialize, JsonSchema)]
pub struct TagImage {
    image: String,
    /// The whole new name, such as registry.example/app:2.
    tag: String,
}

tool!(TagImage, "tag_image", Change, OneHost, [Docker]);

impl TagImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, name) = (cx.host()?, full_name(&self.tag)?);
        let ((id, image), earlier) = tokio::try_join!(find(host, &self.image), host.image_id(&name))?;
        let mut plan = tagging(host, &name, earlier.as_ref(), Some(&id));
        plan.notes.extend(
            earlier
                .as_ref()
                .filter(|earlier| **earlier != id)
                .map(|it| format!("It is taken from image {}.", it.short())),
        );
        Ok(match (&earlier, tags_of(&image).is_empty()) {
            (None, true) => Plan { undo: Undo::impossible("an image goes with its last tag"), ..plan },
            _ => plan.undone_by(tagging(host, &name, Some(&id), earlier.as_ref())),
        })
    }
}

/// Remove an image that no container uses, or one of its several tags.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveImage {
    image: String,
}

tool!(RemoveImage, "remove_image", Destructive, OneHost, [Docker]);

impl RemoveImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, asked) = (cx.host()?, self.image.trim());
        let ((id, image), containers) = tokio::try_join!(find(host, asked), host.containers())?;
        let (tags, used_by) = (tags_of(&image), users(&containers, &id));
        if tags.len() > 1 && !id.is_called(asked) && !asked.contains('@') {
            let name = full_name(asked)?;
            return Ok(tagging(host, &name, Some(&id), None).undone_by(tagging(host, &name, None, Some(&id))));
        }
        if !used_by.is_empty() {
            return Err(Error::new(
                Code::Conflict,
                format!("{asked} is used by {}.", listed(used_by)),
                "Update or remove them first.",
            ));
        }
        let is_for_undo = cx.server.images_for_undo(host.name()).await?.contains(&id);
        let why = if is_for_undo {
            Some("an undo needs it")
        } else {
            image["RepoDigests"][0].is_null().then_some("no registry has it")
        };
        let leftover = Leftover::Image { id, tags };
        let hazard = why.map(|why| Hazard::Deletes {
            what: leftover.to_string(),
            extent: format!("{}; {why}", size(image["Size"].as_u64())),
        });
        let plan = Plan::new(
            host.name(),
            Subject::Image(asked.to_owned()),
            format!("Remove {leftover}"),
            Undo::impossible("no copy is kept"),
        );
        Ok(plan.with(Step::from(DockerStep::Sweep(vec![leftover])).risking(hazard)))
    }
}

/// A path of the host, resolved and within the fence.
async fn locate(cx: &Context<'_>, path: &str, wanted: Option<Kind>) -> Result<String> {
    let (host, place) = (cx.host()?, Place::host(User::Docker));
    let located = host.files(&place, None).locate(path.trim(), Links::Follow).await?;
    let fence = cx.server.fence(host.name(), &place).await?;
    fence.check(&located.path)?;
    quaymaster_model::files::check_tree(&fence, &located.path)?;
    match (located.kind(), wanted) {
        (found, wanted) if found == wanted => Ok(located.path),
        (_, Some(kind)) => {
            Err(Error::new(Code::NotFound, format!("{} is no {kind}.", located.path), "file_ls shows what is there."))
        }
        (_, None) => Err(Error::new(Code::Conflict, format!("{} exists.", located.path), "Choose a new name.")),
    }
}

/// As a job, so that no image passes through Quaymaster, and a lost connection does not end it.
async fn with_cli(host: &dyn Host, subject: &str, summary: String, script: String) -> Result<Plan> {
    host.learn_secrets().await;
    let start = Start::for_compose(host.system().docker_cli().await?, None);
    let plan =
        Plan::new(host.name(), Subject::Image(subject.to_owned()), summary, Undo::impossible("it only adds something"));
    Ok(plan.with(Action::Run(Command::of_tool(start, script))))
}

/// Build an image from a folder on the host.
#[derive(Deserialize, JsonSchema)]
pub struct BuildImage {
    /// The build context.
    path: String,
    /// The image's name.
    tag: String,
    /// Relative to path.
    dockerfile: Option<String>,
    /// KEY=VALUE each.
    #[serde(default)]
    build_args: Vec<String>,
    target: Option<String>,
    #[serde(default)]
    no_cache: bool,
    #[serde(default)]
    pull: bool,
}

tool!(BuildImage, "build_image", Change, OneHost, [Docker], OPEN_WORLD);

impl BuildImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, name, folder) =
            (cx.host()?, full_name(&self.tag)?, locate(cx, &self.path, Some(Kind::Folder)).await?);
        let file = quaymaster_model::files::path::normal(&folder, given(&self.dockerfile).unwrap_or("Dockerfile"));
        let mut words = vec![
            format!("--tag={name}"),
            format!("--file={}", locate(cx, &file, Some(Kind::File)).await?),
            "--force-rm".to_owned(),
        ];
        let arguments = pairs("build_args", &self.build_args)?;
        host.compose().learn(quaymaster_text::mask::secrets_in_variables(arguments.iter().copied()));
        words.extend(arguments.iter().map(|(key, value)| format!("--build-arg={key}={value}")));
        words.extend(given(&self.target).map(|target| format!("--target={target}")));
        words.extend(self.no_cache.then(|| "--no-cache".to_owned()));
        words.extend(self.pull.then(|| "--pull".to_owned()));
        let script =
            format!("docker build {} {}", quote::words(words.iter().map(String::as_str)), quote::word(&folder));
        let summary = format!("Build {name} from {folder}");
        let mut plan = with_cli(host, &name, summary.clone(), script).await?;
        let find = format!("docker image inspect --format={{{{.Id}}}} {}", quote::word(&name));
        plan.check = with_cli(host, &name, summary, find).await?.steps;
        Ok(plan)
    }
}

/// Save an image to a new tar file on the host.
#[derive(Deserialize, JsonSchema)]
pub struct SaveImage {
    image: String,
    path: String,
}

tool!(SaveImage, "save_image", Change, OneHost, [Docker]);

impl SaveImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, asked) = (cx.host()?, self.image.trim());
        let ((id, _), path) = tokio::try_join!(find(host, asked), locate(cx, &self.path, None))?;
        // A bare name would save every tag.
        let image = if id.is_called(asked) || asked.contains('@') { asked.to_owned() } else { full_name(asked)? };
        let script = format!("docker save --output {} {}", quote::word(&path), quote::word(&image));
        let absent =
            FileCondition { place: Place::host(User::Docker), path: path.clone(), expected: Expected::Nothing };
        Ok(with_cli(host, &image, format!("Save {image} to {path}"), script).await?.requiring(Condition::File(absent)))
    }
}

/// Load the images in a tar file on the host. They take the names that the file gives them.
#[derive(Deserialize, JsonSchema)]
pub struct LoadImage {
    path: String,
}

tool!(LoadImage, "load_image", Change, OneHost, [Docker]);

impl LoadImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let path = locate(cx, &self.path, Some(Kind::File)).await?;
        with_cli(
            cx.host()?,
            &path,
            format!("Load the images in {path}"),
            format!("docker load --quiet --input {}", quote::word(&path)),
        )
        .await
    }
}
