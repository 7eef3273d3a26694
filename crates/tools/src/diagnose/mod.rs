//! One call that says what is wrong. `facts` gathers once, each of `rules` looks at the facts, and `finding` ranks.

mod facts;
mod finding;
mod mentions;
mod patient;
mod program;
mod rules;
mod scope;

use crate::prelude::*;
use facts::Facts;

/// Finds what is wrong: ranked causes, each with evidence and the call that mends it.
#[derive(Deserialize, JsonSchema)]
pub struct Diagnose {
    /// A container, stack or host. Default: everything.
    name: Option<String>,
}

impl Tool for Diagnose {
    const NAME: &'static str = "diagnose";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::Fleet;
    const TOOLSETS: &'static [Toolset] =
        &[Toolset::Core, Toolset::Reach, Toolset::Docker, Toolset::Stacks, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let facts = Facts::gather(cx, given(&self.name)).await?;
        let findings = rules::apply(&facts);
        let unchecked = (!facts.unchecked.is_empty()).then(|| facts.unchecked.join("; "));
        if findings.is_empty() {
            let gaps = unchecked.map(|gaps| format!(" Not checked: {gaps}.")).unwrap_or_default();
            let line = format!("nothing wrong found in {}.{gaps}", facts.extent());
            return Ok(Answer::new(json!({ "healthy": line, "findings": [] })).into());
        }
        Ok(finding::report(findings, &cx.server.masker()).with("not_checked", unchecked).into())
    }
}
