//! Reads systemd's journal.

use quaymaster_model::place::User;
use quaymaster_model::system::{Journal, JournalEntry, JournalQuery};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote;

use crate::Connection;

const NO_SUCH_PROGRAM: i32 = 127;

pub async fn read(host: &Connection, user: &User, query: JournalQuery<'_>) -> Result<Journal> {
    // Without --reverse, versions differ on which end --lines keeps after --since.
    let mut script = format!("journalctl --no-pager --all --utc --reverse -o short-iso-precise -n {}", query.entries);
    script.extend(query.unit.map(|unit| format!(" -u {}", quote::word(unit.as_str()))));
    script.extend(query.since.map(|since| format!(" --since @{}", since.as_second().max(0))));
    let output = host.ask(user, &script).await?;
    let journal = parse(&output.text());
    match output.code {
        NO_SUCH_PROGRAM => Err(Error::new(
            Code::Unsupported,
            format!("{} has no systemd journal.", host.settings.name),
            "Its logs are probably in /var/log, which file_grep can search.",
        )),
        code if code == 0 || journal.is_withheld => Ok(journal),
        _ => Err(host.refusal("journalctl", &output)),
    }
}

fn parse(text: &str) -> Journal {
    let (mut entries, mut is_withheld) = (Vec::<JournalEntry>::new(), false);
    // The later lines of a message are indented to where its first began.
    let mut indent = None;
    for line in text.lines() {
        if let Some(entry) = entry(line) {
            indent = Some(line.len() - entry.message.len());
            entries.push(entry);
        } else if line.starts_with(' ')
            && let Some((indent, last)) = indent.zip(entries.last_mut())
        {
            let spaces = line.len() - line.trim_start_matches(' ').len();
            last.message.extend(["\n", &line[spaces.min(indent)..]]);
        } else {
            indent = None;
            is_withheld |= line.contains("not seeing messages from") || line.contains("insufficient permissions");
        }
    }
    entries.reverse();
    Journal { entries, is_withheld }
}

/// `TIME HOST PROGRAM[PID]: MESSAGE`
fn entry(line: &str) -> Option<JournalEntry> {
    let (time, rest) = line.split_once(' ')?;
    let (time, rest) = (time.parse().ok()?, rest.split_once(' ')?.1);
    let (program, message) = rest.split_once(": ").unwrap_or((rest.trim_end_matches(':'), ""));
    let program = program.split('[').next()?.to_owned();
    Some(JournalEntry { time, program, message: message.to_owned() })
}
