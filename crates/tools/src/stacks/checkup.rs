//! How stacks' files stand to their containers, for a diagnosis.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use quaymaster_model::docker::ImageReference;
use regex::Regex;

use super::config::{Config, Service};
use super::find::{Stack, service_of};
use super::project;
use crate::prelude::*;

const MOST_AT_ONCE: usize = 4;
const MOST_ASKED: usize = 16;
const REGISTRY_DEADLINE: Duration = Duration::from_secs(3);
/// A stack with no containers whose files are older than this is down on purpose.
const LATELY_SECONDS: i64 = 24 * 3600;
/// A variable with no default, after any dollars that are escaped.
static NEEDED: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\$|\$\{([A-Za-z_]\w*)(?:\}|:?\?)|\$([A-Za-z_]\w*)"));

#[derive(Default)]
pub struct Checkup {
    pub name: String,
    pub is_named: bool,
    pub is_deployed: bool,
    pub refusal: Option<Error>,
    pub unset: BTreeSet<String>,
    /// Services that should have a container, and have none.
    pub absent: Vec<String>,
    /// Services whose containers were made from other settings, or that the files no longer have.
    pub changed: BTreeSet<String>,
    pub missing_images: Vec<MissingImage>,
    pub taken_port: Option<String>,
}

pub struct MissingImage {
    pub service: String,
    pub image: String,
    pub why: String,
}

/// Each stack comes with whether it was named. Compose takes its time, so of the others it is asked only about those
/// whose files give reason to.
pub async fn check_up(cx: &Context<'_>, stacks: &[(&Stack, bool)], now: Timestamp) -> Vec<Checkup> {
    let due =
        stacks.iter().filter(|(stack, is_named)| stack.project.is_some() && (*is_named || is_suspect(stack, now)));
    let checks: Vec<_> = due.take(MOST_ASKED).map(|&(stack, is_named)| check(cx, stack, is_named)).collect();
    let checked: Vec<Result<Checkup>> = stream::iter(checks).buffered(MOST_AT_ONCE).collect().await;
    checked.into_iter().flatten().collect()
}

fn is_suspect(stack: &Stack, now: Timestamp) -> bool {
    let (Some(project), survey, members) = (&stack.project, &stack.scene.survey, stack.members()) else { return false };
    let modified = project.all_files().iter().filter_map(|file| Some(survey.file(file)?.modified)).max().unwrap_or(0);
    let Some(deployed) = members.iter().map(|one| one.created).max() else {
        return now.as_second() - modified < LATELY_SECONDS;
    };
    let variables = project::variables(project, survey);
    let texts: Vec<String> = project.files.iter().filter_map(|file| project::text(survey, file)).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
    let mut needed =
        lines.flat_map(|line| NEEDED.captures_iter(line)).filter_map(|found| found.get(1).or(found.get(2)));
    let lacks_container = |service: &quaymaster_text::compose::ServiceOutline| {
        !service.has_profiles && members.iter().all(|one| service_of(one) != service.name)
    };
    modified >= deployed
        || needed.any(|name| !variables.contains_key(name.as_str()))
        || stack.outline().map_or(true, |services| services.iter().any(lacks_container))
}

async fn check(cx: &Context<'_>, stack: &Stack, is_named: bool) -> Result<Checkup> {
    let (host, members) = (cx.host()?, stack.members());
    let mut checkup =
        Checkup { name: stack.name.clone(), is_named, is_deployed: !members.is_empty(), ..Checkup::default() };
    let config = match Config::load(host, stack, &[]).await {
        Ok(config) => config,
        Err(error) if error.code.is_lost_contact() || error.code == Code::Unsupported => return Err(error),
        Err(error) => return Ok(Checkup { refusal: Some(error), ..checkup }),
    };
    let in_step = config.compare(host, stack).await?.in_step;
    checkup.changed =
        members.iter().map(|one| service_of(one).to_owned()).filter(|name| !in_step.contains(name)).collect();
    let usual = config.usual.iter().filter_map(|name| config.service(name)).filter(|service| service.replicas() > 0);
    let (absent, present): (Vec<Service<'_>>, Vec<Service<'_>>) =
        usual.partition(|it| members.iter().all(|one| service_of(one) != it.name));
    for service in
        absent.iter().chain(present.iter().filter(|it| checkup.changed.contains(it.name))).filter(|it| !it.is_built())
    {
        let image = service.image();
        if checkup.missing_images.is_empty()
            && host.image_id(&image).await.is_ok_and(|id| id.is_none())
            && let Err(why) = is_pullable(host, *service, &image).await
        {
            checkup.missing_images.push(MissingImage { service: service.name.to_owned(), image, why });
        }
    }
    let wanted: Vec<_> = absent.iter().filter(|_| is_named || checkup.is_deployed).flat_map(Service::ports).collect();
    let taken = host.taken_port(&wanted, &stack.scene.containers, &|one| one.stack() == Some(&stack.name)).await;
    checkup.taken_port = taken.map(|(port, holder)| port.taken_by(host, &holder).message);
    checkup.absent = absent.iter().map(|service| service.name.to_owned()).collect();
    Ok(Checkup { unset: config.unset.clone(), ..checkup })
}

async fn is_pullable(host: &dyn Host, service: Service<'_>, image: &str) -> Result<(), String> {
    if service.settings["pull_policy"] == "never" {
        return Err("its pull_policy is never".to_owned());
    }
    let asked = async {
        let reference: ImageReference = image.parse()?;
        let version = reference.digest.as_ref().map_or(reference.tag_or_latest(), |digest| digest.as_str());
        host.registries().await?.resolve(&reference.repository, version).await
    };
    match tokio::time::timeout(REGISTRY_DEADLINE, asked).await {
        Ok(answer) => answer.map(drop).map_err(|error| error.message),
        Err(_) => Err("its registry does not answer".to_owned()),
    }
}
