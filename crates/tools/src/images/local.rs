//! The images that a host has.

use jiff::Timestamp;
use quaymaster_model::Digest;
use quaymaster_model::docker::{ApiPath, Listed};
use quaymaster_text::fit::shorten;
use quaymaster_text::mask::secrets_in_json;

use crate::docker::words;
use crate::prelude::*;

const LONGEST_INSTRUCTION: usize = 200;

pub fn tags_of(image: &Value) -> Vec<String> {
    each(&image["RepoTags"]).map(text).filter(|tag| !tag.contains("<none>")).map(str::to_owned).collect()
}

pub fn users<'a>(containers: &'a [Listed], id: &Digest) -> Vec<&'a str> {
    containers.iter().filter(|container| container.image_id == *id).map(Listed::name).collect()
}

/// Teaches the masker the secrets that are baked into it.
pub async fn find(host: &dyn Host, reference: &str) -> Result<(Digest, Value)> {
    let reference = reference.trim();
    let is_id = reference.trim_start_matches("sha256:").bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_id || reference.is_empty() {
        reference.parse::<quaymaster_model::docker::ImageReference>()?;
    }
    let missing = || {
        Error::new(
            Code::ImageNotFound,
            format!("{} has no image `{reference}`.", host.name()),
            "list_images shows them; pull_image fetches one.",
        )
    };
    let image = host.image(reference).await?.ok_or_else(missing)?;
    let id = Digest::new(text(&image["Id"]));
    // The Engine takes any prefix of an id, so that `db` would find some image at random.
    if is_id && reference.len() < 6 && id.is_called(reference) {
        return Err(missing());
    }
    host.compose().learn(secrets_in_json(&image["Config"]));
    Ok((id, image))
}

fn age(created: &Value) -> Option<i64> {
    created.as_i64().filter(|&created| created > 0).map(|created| (Timestamp::now().as_second() - created).max(0))
}

/// Images, largest first, with the containers that use each.
#[derive(Deserialize, JsonSchema)]
pub struct ListImages {
    /// Part of a name.
    name: Option<String>,
    /// Only those that no container uses.
    #[serde(default)]
    unused: bool,
}

tool!(ListImages, "list_images", Read, Fleet, [Docker]);

impl ListImages {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (host, route) = (cx.host()?, ApiPath::new(["images", "json"]));
        let (mut images, containers) = tokio::try_join!(host.json::<Vec<Value>>(&route), host.containers())?;
        images.sort_by_key(|image| std::cmp::Reverse(image["Size"].as_u64()));
        let rows = images.iter().filter_map(|image| {
            let (id, tags) = (Digest::new(text(&image["Id"])), tags_of(image));
            let used_by = users(&containers, &id);
            let is_named = given(&self.name).is_none_or(|part| tags.iter().any(|tag| tag.contains(part)) || id.is_called(part));
            let name: Vec<String> = tags.iter().map(|tag| words::image(tag)).collect();
            (is_named && (!self.unused || used_by.is_empty())).then(|| {
                json!({ "name": name, "id": id.short(), "size_bytes": image["Size"], "age_seconds": age(&image["Created"]), "used_by": used_by })
            })
        });
        Ok(Answer::table("images", rows.collect::<Vec<_>>()).rest("Filter by name."))
    }
}

/// An image's platform, command, variables, ports, volumes and labels.
#[derive(Deserialize, JsonSchema)]
pub struct InspectImage {
    image: String,
}

tool!(InspectImage, "inspect_image", Read, OneHost, [Docker]);

impl InspectImage {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let ((id, image), containers, ()) = tokio::try_join!(find(host, &self.image), host.containers(), async {
            host.learn_secrets().await;
            Ok(())
        })?;
        let config = &image["Config"];
        let keys = |field: &str| config[field].as_object().map(|all| all.keys().collect::<Vec<_>>());
        let line = |words: &Value| quaymaster_text::quote::words(each(words).map(text));
        Ok(Answer::new(json!({
            "id": id.short(),
            "tags": tags_of(&image),
            "digests": image["RepoDigests"],
            "platform": format!("{}/{}", text(&image["Os"]), text(&image["Architecture"])),
            "size_bytes": image["Size"],
            "created": text(&image["Created"]).split('.').next(),
            "used_by": users(&containers, &id),
            "entrypoint": line(&config["Entrypoint"]),
            "command": line(&config["Cmd"]),
            "user": config["User"],
            "workdir": config["WorkingDir"],
            "ports": keys("ExposedPorts"),
            "volumes": keys("Volumes"),
            "health_check": line(&config["Healthcheck"]["Test"]),
            "env": config["Env"],
            "labels": config["Labels"],
        })))
    }
}

/// The instructions that built an image, first to last, with their sizes.
#[derive(Deserialize, JsonSchema)]
pub struct ImageHistory {
    image: String,
}

tool!(ImageHistory, "image_history", Read, OneHost, [Docker]);

impl ImageHistory {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (id, _) = find(host, &self.image).await?;
        let layers: Vec<Value> = host.json(&ApiPath::new(["images", id.as_str(), "history"])).await?;
        host.learn_secrets().await;
        let masker = cx.server.masker();
        let rows = layers.iter().rev().map(|layer| {
            let instruction =
                Some(text(&layer["CreatedBy"])).filter(|it| !it.is_empty()).unwrap_or(text(&layer["Comment"]));
            let instruction = masker.mask(instruction).replace("/bin/sh -c #(nop) ", "").replace(" # buildkit", "");
            let instruction =
                shorten(&instruction.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_INSTRUCTION);
            json!({ "size_bytes": layer["Size"], "age_seconds": age(&layer["Created"]), "instruction": instruction })
        });
        Ok(Answer::table("layers", rows.collect::<Vec<_>>()))
    }
}
