//! Programs that run another, which is proven in its turn.

use super::Call;
use crate::quote;
use crate::shell::argument::{Argument, Shape};
use crate::shell::files::{Exposure, Flow};
use crate::shell::prove::{Proven, Prover};
use crate::shell::{Proof, not_known, simple};

impl Prover<'_> {
    pub(super) fn wrapper(&mut self, call: Call, input: Flow) -> Proof<Proven> {
        let operands: Vec<Argument> = call.parsed.operands.iter().copied().cloned().collect();
        let is_lookup = call.entry.id == "command" && !call.parsed.flags.is_empty();
        let own = if is_lookup { operands.len() } else { usize::from(call.entry.setting("wraps") == Some("1")) };
        let (own, inner) = operands.split_at_checked(own).ok_or_else(|| not_known(&call.title))?;
        if own.iter().any(|operand| operand.text.starts_with('-')) {
            return Err(not_known(&call.title));
        }
        let before = call.arrange(own.iter().map(Argument::quoted).collect::<Proof<_>>()?).join(" ");
        if is_lookup {
            return Ok(Proven { script: before, output: Flow::default() });
        }
        let proven = match call.entry.id.starts_with("docker") {
            true => self.in_container(&before, inner, input)?,
            false => self.wrapped(inner, input)?,
        };
        Ok(proven.between(&format!("{before} "), ""))
    }

    fn wrapped(&mut self, inner: &[Argument], input: Flow) -> Proof<Proven> {
        let proven = self.nested(|prover| prover.program(inner, input))?;
        if proven.script.starts_with('(') { Err("it wraps a builtin".into()) } else { Ok(proven) }
    }

    fn in_container(&mut self, exec: &str, inner: &[Argument], input: Flow) -> Proof<Proven> {
        let Some(steps) = self.folder.as_ref().filter(|_| self.container.is_none()) else {
            return Err("the container that it runs in is not known before it runs".into());
        };
        // Compose finds the container from the folder.
        let exec = steps.iter().map(|step| format!("{step} >/dev/null; ")).chain([exec.into()]).collect();
        // The host would expand wildcards, but the paths are the container's.
        let inner: Vec<_> = inner.iter().map(|word| word.literal().map(Argument::new)).collect::<Proof<_>>()?;
        self.in_subshell(|prover| {
            (prover.container, prover.folder) = (Some(exec), Some(Vec::new()));
            let proven = prover.wrapped(&inner, input);
            prover.container = None;
            proven
        })
    }

    pub(super) fn env(&mut self, arguments: &[Argument], input: Flow) -> Proof<Proven> {
        let (variables, inner) =
            arguments.split_at(arguments.iter().take_while(|word| word.text.contains('=')).count());
        let before = format!("env {}", variables.iter().map(simple::assignment).collect::<Proof<String>>()?);
        if inner.is_empty() {
            return Ok(Proven { script: before.trim_end().into(), output: Flow::of(Exposure::Secrets) });
        }
        Ok(self.wrapped(inner, input)?.between(&before, ""))
    }

    /// The script is POSIX, and runs in `sh` so that it expands wildcards as the probe does.
    pub(super) fn shell(&mut self, arguments: &[Argument], input: Flow) -> Proof<Proven> {
        let (flag, text) = match arguments {
            [flag, text] if ["-c", "-ec"].contains(&flag.text.as_str()) && text.shape == Shape::Literal => (flag, text),
            _ => return Err("it starts a shell on something other than one literal script".into()),
        };
        let bindings = std::mem::take(&mut self.bindings);
        let inner = self.in_subshell(|prover| prover.text(&text.text, input))?;
        self.bindings = bindings;
        self.spend(inner.script.len())?;
        Ok(Proven { script: format!("sh {} {}", flag.text, quote::word(&inner.script)), output: inner.output })
    }
}
