//! One call that says what is wrong. `facts` gathers once, each of `rules` looks at the facts, and `finding` ranks.

mod facts;
mod finding;
mod mentions;
mod patient;
mod program;
mod rules;
mod scope;
mod swarm;

use crate::prelude::*;
use facts::Facts;

/// Finds what is wrong: ranked causes, each with evidence and the call that mends it.
#[derive(Deserialize, JsonSchema)]
pub struct Diagnose {
    /// A container, stack or host. Default: everything.
    name: Option<String>,
}

tool!(Diagnose, "diagnose", Read, Fleet, [Core, Reach, Docker, Stacks, Server]);

impl Diagnose {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (host, name) = (cx.host()?, given(&self.name));
        let (facts, services) = tokio::join!(Facts::gather(cx, name), host.services());
        let (services, named_host) = (services.unwrap_or_default(), (cx.server.hosts().len() > 1).then(|| host.name()));
        let meant: Vec<_> =
            services.iter().filter(|it| name.is_some() && (name == Some(it.name()) || name == it.stack())).collect();
        if !meant.is_empty() {
            let findings: Vec<_> = meant.iter().filter_map(|service| swarm::examine(named_host, service)).collect();
            if findings.is_empty() {
                return Ok(Answer::new(json!({ "healthy": "all its tasks run.", "findings": [] })));
            }
            return Ok(finding::report(findings, &cx.server.masker()));
        }
        let facts = facts?;
        let mut findings = rules::apply(&facts);
        if matches!(facts.scope, scope::Scope::Host) {
            // Swarm keeps the containers of tasks that have ended, and deploys files that Compose has not.
            let is_swarms = |subject: &str| {
                services.iter().any(|it| subject.starts_with(&format!("{}.", it.name())) || it.stack() == Some(subject))
            };
            findings.retain(|it| it.cause < finding::Cause::StartFailed || !is_swarms(&it.subject));
            findings.extend(services.iter().filter_map(|service| swarm::examine(named_host, service)));
        }
        let unchecked = (!facts.unchecked.is_empty()).then(|| facts.unchecked.join("; "));
        if findings.is_empty() {
            let gaps = unchecked.map(|gaps| format!(" Not checked: {gaps}.")).unwrap_or_default();
            let line = format!("nothing wrong found in {}.{gaps}", facts.extent());
            return Ok(Answer::new(json!({ "healthy": line, "findings": [] })));
        }
        Ok(finding::report(findings, &cx.server.masker()).with("not_checked", unchecked))
    }
}
