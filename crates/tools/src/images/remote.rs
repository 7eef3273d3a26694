//! Images and their registries.

use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, DockerStep, ImageReference};
use quaymaster_model::plan::{Condition, Hazard, Step, Subject, Undo};
use quaymaster_model::registry::Listing;

use super::local::find;
use crate::prelude::*;

/// Pull an image, with the login that Docker has on the host. Containers keep the one that they have.
#[derive(Deserialize, JsonSchema)]
pub struct PullImage {
    image: String,
}

tool!(PullImage, "pull_image", Change, OneHost, [Docker], OPEN_WORLD);

impl PullImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, image) = (cx.host()?, self.image.trim().parse::<ImageReference>()?.to_string());
        let earlier = host.image_id(&image).await?;
        let mut plan = Plan::new(
            host.name(),
            Subject::Image(image.clone()),
            format!("Pull {image}"),
            Undo::impossible("it only adds an image"),
        );
        plan.notes
            .extend(earlier.map(|id| format!("The name stands for {} now, which stays on the host.", id.short())));
        Ok(plan.with(DockerStep::Pull(image)))
    }
}

/// Push an image to the registry in its name.
#[derive(Deserialize, JsonSchema)]
pub struct PushImage {
    image: String,
}

tool!(PushImage, "push_image", Destructive, OneHost, [Docker], OPEN_WORLD);

impl PushImage {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, reference) = (cx.host()?, self.image.trim().parse::<ImageReference>()?);
        let image = reference.to_string();
        let (id, _) = find(host, &image).await?;
        let hazard =
            format!("all that is in the image goes to {}, and replaces that tag there", reference.repository.registry);
        let same = Condition::field(
            ApiPath::new(["images", &image, "json"]),
            "/Id",
            id.as_str(),
            format!("{image} is another image now"),
        );
        let plan = Plan::new(
            host.name(),
            Subject::Image(image.clone()),
            format!("Push {image}"),
            Undo::impossible("what is published cannot be called back"),
        );
        Ok(plan.requiring(same).with(Step::from(DockerStep::Push(image)).risking([Hazard::Other(hazard)])))
    }
}

/// An image's tags in its registry, highest first.
#[derive(Deserialize, JsonSchema)]
pub struct ListRegistryTags {
    image: String,
    /// Part of a tag.
    filter: Option<String>,
    #[serde(default = "number::<50>")]
    limit: u32,
}

tool!(ListRegistryTags, "list_registry_tags", Read, OneHost, [Docker], OPEN_WORLD);

impl ListRegistryTags {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let repository = self.image.trim().parse::<ImageReference>()?.repository;
        let mut listing = cx.host()?.registries().await?.tags(&repository).await?;
        listing.names.sort_by_cached_key(|tag| {
            let numbers: Vec<u64> =
                tag.trim_start_matches('v').split(['.', '-']).map_while(|part| part.parse().ok()).collect();
            (std::cmp::Reverse(numbers), tag.len())
        });
        // Words such as `latest` are few, and hashes many.
        let (mut words, versions): (Vec<_>, Vec<_>) =
            listing.names.into_iter().partition(|tag| !tag.contains(|c: char| c.is_ascii_digit()));
        let (versions, others): (Vec<_>, Vec<_>) = versions
            .into_iter()
            .partition(|tag| tag.len() < 32 && tag.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()));
        let later = words.split_off(words.len().min(5));
        listing.names = [words, versions, later, others].concat();
        Ok(names("tags", listing, &self.filter, self.limit))
    }
}

/// The repositories of a registry that lists them, as Docker Hub does not.
#[derive(Deserialize, JsonSchema)]
pub struct ListRegistryRepositories {
    /// HOST[:PORT].
    registry: String,
    /// Part of a name.
    filter: Option<String>,
    #[serde(default = "number::<200>")]
    limit: u32,
}

tool!(ListRegistryRepositories, "list_registry_repositories", Read, OneHost, [Docker], OPEN_WORLD);

impl ListRegistryRepositories {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let registry = self.registry.trim().rsplit("://").next().unwrap_or_default().trim_end_matches('/');
        if !format!("{registry}/x").parse::<ImageReference>().is_ok_and(|image| image.repository.registry == registry) {
            return Err(Error::argument(
                format!("`{registry}` is no registry's address."),
                "Write it as registry.example or nas:5000.",
            ));
        }
        Ok(names(
            "repositories",
            cx.host()?.registries().await?.repositories(registry).await?,
            &self.filter,
            self.limit,
        ))
    }
}

fn names(kind: &str, mut listing: Listing, filter: &Option<String>, limit: u32) -> Answer {
    listing.names.retain(|name| given(filter).is_none_or(|part| name.contains(part)));
    let (count, more) = (listing.names.len(), if listing.is_cut { " or more" } else { "" });
    listing.names.truncate(limit as usize);
    let cut = (count > listing.names.len() || listing.is_cut)
        .then(|| format!("{} of {count}{more} shown. Give `filter`.", listing.names.len()));
    Answer::table(kind, listing.names).with("cut", cut)
}
