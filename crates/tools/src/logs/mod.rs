//! `get_logs`: which containers, which lines, and what to say about the rest.

mod fetch;
mod filters;

use futures_util::{FutureExt, StreamExt, stream};
use quaymaster_model::answer::BUDGET;
use quaymaster_model::docker::{Container, Phase, SERVICE_LABEL, STACK_LABEL};
use quaymaster_text::logs;
use quaymaster_text::nearest::nearest;

use crate::prelude::*;
use fetch::{Extent, Fetcher};
pub use fetch::{feed, route};
pub use filters::{Filters, Level, pattern};

const MOST_AT_ONCE: usize = 8;
/// Room for the fields around the lines.
const FRAME: usize = 900;

/// Logs of a container or a whole stack, in time order. Repeats fold into one line, and errors and stack traces are kept.
#[derive(Deserialize, JsonSchema)]
pub struct GetLogs {
    /// A container, a stack, or * for all that run.
    name: String,
    service: Option<String>,
    /// Last lines; 0 for all. Default 200, or all that since, grep or level match.
    #[schemars(range(max = 100_000))]
    tail: Option<u32>,
    /// 30m, 2d, or a UTC time.
    since: Option<String>,
    until: Option<String>,
    /// A regex; ignores case.
    grep: Option<String>,
    /// This and worse.
    level: Option<Level>,
    /// Do not fold.
    #[serde(default)]
    raw: bool,
}

tool!(GetLogs, "get_logs", Read, Fleet, [Core, Stacks, Docker]);

impl GetLogs {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let Self { ref since, ref until, ref grep, level, tail, raw, .. } = self;
        let query = Filters { since, until, grep, level, tail, raw }.query(host.engine().await?.now)?;
        // One service's password shows up in another's log. They are learned while the engine finds the lines.
        let learning = host.learn_secrets().shared();
        let reading = async {
            let containers = self.containers(host).await?;
            let masker = learning.clone().map(|()| cx.server.masker()).boxed().shared();
            let fetcher = Fetcher::new(host, &query, tail == Some(0), containers.len(), masker);
            let fetches: Vec<_> =
                containers.iter().map(|one| fetcher.fetch(one, source_name(one, &containers))).collect();
            let results: Vec<_> = stream::iter(fetches).buffered(MOST_AT_ONCE).collect().await;
            Ok::<_, Error>((containers, results))
        };
        let (containers, results) = futures_util::join!(reading, learning.clone()).0?;

        let (mut readers, mut problems, mut extent) = (Vec::new(), Vec::new(), Extent::Whole);
        for (container, result) in containers.iter().zip(results) {
            match result {
                Ok((reader, read)) => {
                    readers.push(reader);
                    extent = extent.max(read);
                }
                Err(error) if containers.len() == 1 => return Err(error),
                Err(error) => problems.push(format!("{}: {}", container.name(), error.message)),
            }
        }
        if readers.is_empty() {
            return Err(Error::new(Code::DockerError, "No log could be read.", "Mend what is named here.")
                .with("unread", problems));
        }
        let report = logs::report(readers, &query, BUDGET - FRAME);
        problems.extend(report.engine_errors);
        let text = match report.lines_read {
            _ if !report.text.is_empty() => report.text,
            0 if query.since.is_none() && query.until.is_none() => "The log is empty.".to_owned(),
            0 => "No lines in that window.".to_owned(),
            read => format!("No line matches, of {read} read."),
        };
        let cut: Vec<&str> = report.cut.as_deref().into_iter().chain(extent.remark()).collect();
        let answer =
            json!({ "text": text, "cut": cut.join(" "), "unread": problems, "note": self.namesake(&containers) });
        Ok(Answer::new(answer).rest("Narrow it with since, until, grep or level."))
    }

    async fn containers(&self, host: &dyn Host) -> Result<Vec<Container>> {
        if self.name.trim() == "*" {
            let all = host.containers().await?;
            let running: Vec<_> = all.iter().filter(|one| one.state.phase() != Phase::Stopped).collect();
            return match running[..] {
                [] => Err(host.no_such("running container", "*", std::iter::empty())),
                _ => host.inspect_all(&running).await,
            };
        }
        let Some(service) = given(&self.service) else {
            return host.container_or_stack(&self.name).await;
        };
        let mut members = host.stack_containers(&self.name).await?;
        let services: Vec<String> =
            members.iter().filter_map(|member| member.label(SERVICE_LABEL)).map(str::to_owned).collect();
        members.retain(|member| service == "*" || member.label(SERVICE_LABEL) == Some(service));
        if members.is_empty() {
            let next =
                nearest(service, services.iter().map(String::as_str)).or(&format!("It has: {}.", services.join(", ")));
            return Err(Error::new(Code::NotFound, format!("Stack {} has no service `{service}`.", self.name), next));
        }
        Ok(members)
    }

    fn namesake(&self, containers: &[Container]) -> Option<&'static str> {
        let [only] = containers else { return None };
        let is_both = self.service.is_none() && only.name() == self.name && only.label(STACK_LABEL) == Some(&self.name);
        is_both.then_some("This is the container. For the whole stack of that name, add service=*.")
    }
}

/// The service's name, unless replicas make it ambiguous.
fn source_name<'a>(container: &'a Container, all: &[Container]) -> &'a str {
    let is_alone = |service: &&str| all.iter().filter(|other| other.label(SERVICE_LABEL) == Some(service)).count() == 1;
    container.label(SERVICE_LABEL).filter(is_alone).unwrap_or(container.name())
}
