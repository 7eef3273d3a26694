//! Processes, straight from /proc.

use std::collections::HashMap;

use quaymaster_model::Result;
use quaymaster_model::place::User;
use quaymaster_model::system::Process;

use super::window::{percent, watch};
use crate::Connection;

/// The kernel's USER_HZ, on every architecture that Docker runs on.
const TICKS_A_SECOND: f64 = 100.0;
const LONGEST_COMMAND: usize = 4096;
const STAT: &str = "cd /proc; grep -sH '' [0-9]*/stat";
const COMMANDS: &str = "\ncommands\n";

struct Stat<'a> {
    name: &'a str,
    state: &'a str,
    ticks: u64,
    started: u64,
}

pub async fn read(host: &Connection, user: &User) -> Result<Vec<Process>> {
    let all = format!(
        "{STAT}; grep -sHE '^(Uid|VmRSS):' [0-9]*/status; cut -d: -f1,3 /etc/passwd 2>/dev/null | grep -v /\n\
         echo commands; echo; head -c {LONGEST_COMMAND} [0-9]*/cmdline /dev/null 2>/dev/null"
    );
    let window = watch(host, user, STAT, &all).await?;
    let (table, commands) = window.second.split_once(COMMANDS).unwrap_or((&window.second, ""));
    let commands: HashMap<&str, &str> =
        commands.split("\n==> ").filter_map(|part| part.split_once("/cmdline <==\n")).collect();
    let (uids, memory) = (status(table, "/status:Uid:"), status(table, "/status:VmRSS:"));
    let users: HashMap<&str, &str> =
        table.lines().filter_map(|line| line.split_once(':')).map(|(name, uid)| (uid, name)).collect();
    let before: HashMap<&str, Stat> = window.first.lines().filter_map(stat).collect();

    let process = |(pid, now): (&str, Stat)| {
        // This leaves out the processes that took the readings.
        let before = before.get(pid).filter(|before| before.started == now.started)?;
        let uid = uids.get(pid)?;
        Some(Process {
            pid: pid.parse().ok()?,
            user: (*users.get(uid).unwrap_or(uid)).to_owned(),
            state: now.state.to_owned(),
            cpu_percent: percent(now.ticks.saturating_sub(before.ticks) as f64 / TICKS_A_SECOND, window.seconds),
            memory_bytes: memory.get(pid).and_then(|kib| kib.parse::<u64>().ok()).unwrap_or(0).saturating_mul(1024),
            age_seconds: (window.uptime - now.started as f64 / TICKS_A_SECOND) as u64,
            name: now.name.to_owned(),
            arguments: arguments(commands.get(pid).unwrap_or(&"")),
        })
    };
    Ok(table.lines().filter_map(stat).filter_map(process).collect())
}

/// The name is in brackets, and may hold anything.
fn stat(line: &str) -> Option<(&str, Stat<'_>)> {
    let (pid, rest) = line.split_once("/stat:")?;
    let (name, fields) = rest.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = fields.split(' ').collect();
    let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
    Some((
        pid,
        Stat { name, state: fields.first()?, ticks: number(11)?.checked_add(number(12)?)?, started: number(19)? },
    ))
}

/// The first word of one field, by process.
fn status<'a>(table: &'a str, field: &str) -> HashMap<&'a str, &'a str> {
    let lines = table.lines().filter_map(|line| line.split_once(field));
    lines.filter_map(|(pid, value)| Some((pid, value.split_whitespace().next()?))).collect()
}

fn arguments(command: &str) -> Vec<String> {
    // Half a secret would not be recognised, so an argument that was cut goes.
    let whole = if command.len() < LONGEST_COMMAND { command } else { command.rsplit_once('\0').unwrap_or_default().0 };
    match whole.trim_end_matches('\0') {
        "" => Vec::new(),
        // A program that sets its own title joins the words with spaces.
        title if !title.contains('\0') => title.split_whitespace().map(str::to_owned).collect(),
        words => words.split('\0').map(str::to_owned).collect(),
    }
}
