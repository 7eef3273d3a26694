//! The one way from a shell command to an answer or a plan.

use std::time::Duration;

use quaymaster_model::Plan;
use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::command::{Command, Glance, Start};
use quaymaster_model::docker::{ContainerState, STACK_LABEL};
use quaymaster_model::host::GlanceLimit;
use quaymaster_model::plan::{Action, Step, Subject, Undo};
use quaymaster_text::fit::shorten;
use quaymaster_text::mask::find_masks;
use quaymaster_text::shell::{self, ReadCommand, Verdict};
use quaymaster_text::transcript::Transcript;

use super::hazards::hazards;
use crate::prelude::*;

/// Under the kernel's limit for one argument.
const LONGEST_COMMAND: usize = 100_000;
const LONGEST_SUMMARY: usize = 120;
/// A read that needs more than this is started again as a job, which can be paged and outlives the call.
const GLANCE: GlanceLimit = GlanceLimit { time: Duration::from_millis(500), bytes: LARGE_BUDGET - 2_000 };
/// With a full disk there is no journal and so no job, yet that is when `du` is needed.
const LONG_GLANCE: GlanceLimit = GlanceLimit { time: Duration::from_secs(45), bytes: 4 << 20 };
const PROBE_ONLY: GlanceLimit = GlanceLimit { time: Duration::ZERO, bytes: GLANCE.bytes };

pub struct Run<'a> {
    pub start: Start,
    pub text: &'a str,
    /// The call returns after this many seconds without output. 0: at once.
    pub quiet_seconds: u32,
    pub terminal: bool,
}

impl<'a> Run<'a> {
    pub fn new(cx: &Context<'_>, text: &'a str) -> Self {
        let start = Start { home: cx.folder.map(str::to_owned), ..Start::at(cx.place.clone()) };
        Self { start, text, quiet_seconds: 20, terminal: false }
    }

    /// Runs it at once if the judge proves that it reads, and plans it otherwise.
    pub async fn outcome(self, cx: &Context<'_>) -> Result<Outcome> {
        check(self.text, "command", LONGEST_COMMAND)?;
        let host = cx.host()?;
        // A kept shell in a paused container would not fail, but hang.
        if let Some(container) = cx.container.filter(|container| container.state() != ContainerState::Running) {
            let message = format!("Container {} is {}.", container.name(), container.state());
            return Err(Error::new(
                Code::NotRunning,
                message,
                "container_action starts or unpauses it. The file tools work as it is.",
            ));
        }
        let is_other_user = self.start.place.user != cx.place.user && self.start.place.needs_root();
        let (mut dangers, mut reason) = (Vec::new(), None);
        match shell::judge(self.text, cx.fence.protected_names()) {
            Verdict::Read(read) if cx.may_read_unasked && !is_other_user && !self.terminal => {
                match self.glance(&read, cx).await? {
                    Glance::Done { output, code } => {
                        let has_skipped =
                            output.is_empty() && read.script().contains("--exclude") && cx.fence.guards_secrets;
                        let note = has_skipped.then_some("Env, key and credential files were not searched.");
                        return Ok(answer(&output, Some(code), cx).with("note", note).into());
                    }
                    Glance::Unfinished { .. } if cx.server.check_journal().await.is_ok() => {
                        return Ok(self
                            .plan(Action::Run(Command::read(self.start.clone(), &read)).into(), cx, host)
                            .into());
                    }
                    Glance::Unfinished { .. } => match host.glance(&self.start, &read, cx.fence, LONG_GLANCE).await? {
                        Glance::Done { output, code } => return Ok(answer(&output, Some(code), cx).into()),
                        Glance::Unfinished { output } => return Ok(answer(&output, None, cx).into()),
                        Glance::Unproven(why) => reason = Some(why),
                    },
                    Glance::Unproven(why) => reason = Some(why),
                }
            }
            Verdict::Read(_) => {}
            Verdict::Ask { reason: why } => reason = Some(why),
            Verdict::Destructive(found) => dangers = found,
        }
        let mut command = Command::of_caller(self.start.clone(), self.text.to_owned());
        command.terminal = self.terminal;
        if cx.container.is_none() {
            // The preview must not show what only a container's settings mark as secret.
            host.learn_secrets().await;
        }
        let mut plan =
            self.plan(Step { action: Action::Run(command), hazards: hazards(dangers, host).await }, cx, host);
        plan.notes.extend(reason.map(|why| format!("Not run as a plain read: {}.", why.trim_end_matches('.'))));
        Ok(plan.into())
    }

    async fn glance(&self, read: &ReadCommand, cx: &Context<'_>) -> Result<Glance> {
        let host = cx.host()?;
        let learning = async {
            if cx.container.is_none() && read.may_show_secrets() {
                host.learn_secrets().await;
            }
        };
        let limit = if self.quiet_seconds == 0 { PROBE_ONLY } else { GLANCE };
        match futures_util::join!(host.glance(&self.start, read, cx.fence, limit), learning).0? {
            // Whoever asks for the background expects an id.
            Glance::Done { output, .. } if self.quiet_seconds == 0 => Ok(Glance::Unfinished { output }),
            glance => Ok(glance),
        }
    }

    fn plan(&self, step: Step, cx: &Context<'_>, host: &dyn Host) -> Plan {
        let place = &self.start.place;
        let subject = Subject::of(place);
        let shown = shell::masked(self.text.trim(), &cx.server.masker()).replace('\n', "; ");
        let summary = format!("Run `{}` {place}", shorten(&shown, LONGEST_SUMMARY));
        let mut plan = Plan::new(host.name(), subject, summary, Undo::impossible("what a command does is not known"));
        plan.stack = cx.container.and_then(|container| container.label(STACK_LABEL)).map(str::to_owned);
        plan.quiet_seconds = Some(self.quiet_seconds);
        plan.with(step)
    }
}

/// For text that goes to a shell or a process.
pub fn check(text: &str, argument: &str, longest: usize) -> Result<()> {
    if text.len() > longest {
        return Err(Error::new(
            Code::TooLarge,
            format!("`{argument}` is longer than {longest} bytes."),
            "Put the text in a file with file_write.",
        ));
    }
    if text.contains('\0') {
        return Err(Error::argument(format!("`{argument}` holds a NUL character."), "Leave it out."));
    }
    if find_masks(text).next().is_some() {
        let next = "Have the command read the secret where it is, as with \"$DB_PASSWORD\" inside its container.";
        return Err(Error::new(
            Code::MaskMisplaced,
            format!("`{argument}` holds a mask, which is not the secret."),
            next,
        ));
    }
    Ok(())
}

fn answer(output: &[u8], code: Option<i32>, cx: &Context<'_>) -> Answer {
    let (masker, mut transcript) = (cx.server.masker(), Transcript::default());
    let mut text = transcript.push(output, &masker);
    text += &if code.is_some() { transcript.finish(&masker) } else { transcript.unfinished(&masker) };
    let cut = code.is_none().then_some("It was stopped: with no room for the journal, it could not go on as a job.");
    Answer::new(json!({ "text": text, "cut": cut, "exit_code": code }))
        .budget(LARGE_BUDGET)
        .rest("Filter it with grep, head or tail.")
}
