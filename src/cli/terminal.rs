//! Output, questions and progress for a shell or a person.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use indicatif::{ProgressBar, ProgressFinish};
use quaymaster_engine::{Asking, Client, Decision, Kind, Question, Reply};
use quaymaster_hosts::variable;
use quaymaster_text::terminal::reveal_hidden;

/// Nothing failed, but nothing ran either.
const NEEDS_APPROVAL: u8 = 3;

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Format {
    /// Print the reply's data as JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn show(self, reply: &Reply) -> ExitCode {
        let printed = if self.json {
            print(&serde_json::Value::from(reply.data().clone()).to_string())
        } else if reply.kind() == Kind::Failure {
            say(&reply.text_for_person());
            ExitCode::FAILURE
        } else if io::stdout().is_terminal() {
            print(&reply.text_for_person())
        } else {
            print(&reply.clone().into_text())
        };
        match reply.kind() {
            Kind::Answer => printed,
            Kind::Failure => ExitCode::FAILURE,
            Kind::Preview => ExitCode::from(NEEDS_APPROVAL),
        }
    }
}

pub fn print(text: &str) -> ExitCode {
    match writeln!(io::stdout(), "{text}") {
        // A reader that has gone, such as `head`, is no failure.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            say(&format!("The output could not be written: {cause}."));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// For the person, apart from the result.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn user() -> String {
    ["SUDO_USER", "USER", "LOGNAME"]
        .into_iter()
        .find_map(variable)
        .unwrap_or_else(|| format!("uid-{}", quaymaster_hosts::platform::user_number()))
}

/// Shows the question and returns the answer in lower case. `others` are the choices besides yes.
pub async fn prompt(question: &Question, others: &str) -> String {
    let extension =
        question.extends_to.as_ref().map(|subject| format!(", [h] yes, and ordinary changes to {subject} for an hour"));
    let choices = format!("[y] yes{}, {others}: ", extension.unwrap_or_default());
    let _ = write!(io::stderr(), "{}\n{}", question.preview.text_for_person(), reveal_hidden(&choices));
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
    line.ok().flatten().and_then(Result::ok).unwrap_or_default().trim().to_lowercase()
}

pub fn decision(answer: &str) -> Decision {
    match answer {
        "y" | "yes" => Decision::Yes,
        "h" => Decision::YesForAnHour,
        _ => Decision::No,
    }
}

/// Its spinner is cleared when it is dropped.
pub struct Shell {
    may_ask: bool,
    spinner: OnceLock<ProgressBar>,
}

impl Shell {
    pub fn new(may_ask: bool) -> Self {
        Self { may_ask, spinner: OnceLock::new() }
    }
}

#[async_trait]
impl Client for Shell {
    fn asking(&self) -> Asking {
        if self.may_ask && has_person() { Asking::DuringCall } else { Asking::Cannot }
    }

    async fn ask(&self, question: Question) -> Decision {
        decision(&prompt(&question, "[N] no").await)
    }

    async fn progress(&self, message: String) {
        let spinner = self.spinner.get_or_init(|| ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
        spinner.enable_steady_tick(Duration::from_millis(120));
        spinner.set_message(reveal_hidden(&message).into_owned());
    }
}
