//! Asks systemd about its units.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use quaymaster_model::place::User;
use quaymaster_model::system::{ListedUnit, Unit, UnitName};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote;

use crate::Connection;

const NO_SYSTEMD: i32 = 90;
const PROPERTIES: &str = "Id,Description,LoadState,ActiveState,SubState,UnitFileState,FragmentPath,Result,\
    ExecMainStatus,MainPID,NRestarts,MemoryCurrent,StateChangeTimestamp,Type,RemainAfterExit,CanReload,\
    NeedDaemonReload,TriggeredBy";

async fn systemctl(host: &Connection, user: &User, script: &str) -> Result<String> {
    let script = format!("[ -d /run/systemd/system ] || exit {NO_SYSTEMD}\nexport TZ=UTC\n{script}");
    match host.ask(user, &script).await? {
        output if output.code == 0 => Ok(output.text().into_owned()),
        output if output.code == NO_SYSTEMD => Err(Error::new(
            Code::Unsupported,
            format!("{} does not run systemd.", host.settings.name),
            "get_system_info names its init system, whose commands server_run can run.",
        )),
        output => Err(host.refusal("systemctl", &output)),
    }
}

pub async fn show(host: &Connection, user: &User, name: &UnitName) -> Result<Unit> {
    let script = format!("date +Now=%s; systemctl show -p {PROPERTIES} -- {}", quote::word(name.as_str()));
    let shown = systemctl(host, user, &script).await?;
    let fields: HashMap<&str, &str> = shown.lines().filter_map(|line| line.split_once('=')).collect();
    let field = |name| fields.get(name).copied().unwrap_or_default();
    // "Not set" is a word, 0 or the largest number, depending on the property and the version.
    let number = |name| field(name).parse::<u64>().ok().filter(|&number| number != 0 && number != u64::MAX);
    let changed = DateTime::strptime("%a %Y-%m-%d %H:%M:%S UTC", field("StateChangeTimestamp"));
    let changed: Option<Timestamp> = changed.and_then(|time| TimeZone::UTC.to_timestamp(time)).ok();
    Ok(Unit {
        name: UnitName::new(field("Id")).unwrap_or_else(|_| name.clone()),
        description: field("Description").to_owned(),
        load: field("LoadState").to_owned(),
        active: field("ActiveState").to_owned(),
        sub: field("SubState").to_owned(),
        file_state: field("UnitFileState").to_owned(),
        file: field("FragmentPath").to_owned(),
        result: field("Result").to_owned(),
        exit_status: number("ExecMainStatus"),
        pid: number("MainPID"),
        restarts: number("NRestarts").unwrap_or(0),
        memory_bytes: number("MemoryCurrent"),
        state_seconds: changed.and_then(|at| number("Now")?.checked_sub(at.as_second().try_into().ok()?)),
        is_one_off: field("Type") == "oneshot" && field("RemainAfterExit") != "yes",
        can_reload: field("CanReload") == "yes",
        is_stale: field("NeedDaemonReload") == "yes",
        triggers: field("TriggeredBy").to_owned(),
    })
}

pub async fn list(host: &Connection, user: &User) -> Result<Vec<ListedUnit>> {
    let list = "systemctl list-units --plain --no-legend --full";
    let listed = systemctl(host, user, &format!("{list} --state=failed && {list} --type=service")).await?;
    let row = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|&word| word == "*");
        let (unit, state) = (words.next()?.to_owned(), words.nth(2)?.to_owned());
        Some(ListedUnit { unit, state, description: words.collect::<Vec<_>>().join(" ") })
    };
    let mut seen = HashSet::new();
    Ok(listed.lines().filter_map(row).filter(|row| seen.insert(row.unit.clone())).collect())
}
