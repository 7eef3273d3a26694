//! Waits for a unit or a whole host to get where a step has sent it.

use std::time::Duration;

use quaymaster_model::place::User;
use quaymaster_model::system::{Power, UnitName, UnitState};
use quaymaster_model::{Code, Error, Host, Result};
use tokio::time::{Instant, sleep};

/// systemd calls a simple service active before its program has had the time to fail.
const SETTLE: Duration = Duration::from_secs(1);
const UNIT_PAUSE: Duration = Duration::from_millis(200);
const UNIT_DEADLINE: Duration = Duration::from_secs(30);
const POWER_PAUSE: Duration = Duration::from_secs(1);
const POWER_DEADLINE: Duration = Duration::from_secs(900);
/// One lost connection does not show that a host is off.
const SILENCES: u32 = 3;

pub async fn await_unit(host: &dyn Host, name: &UnitName, wanted: UnitState) -> Result<String> {
    let (began, mut restarts) = (Instant::now(), None);
    loop {
        let unit = host.system().unit(&User::Default, name).await?;
        let standing = format!("{name} is {}", unit.standing(wanted));
        let is_start = wanted == UnitState::Active;
        let has_restarted = unit.restarts > *restarts.get_or_insert(unit.restarts);
        let problem = if is_start && (unit.is_failing() || has_restarted) {
            let status = unit.exit_status.map(|status| format!(", with status {status}")).unwrap_or_default();
            format!("{name} started, but did not stay up{status}.")
        } else if is_start && unit.is(UnitState::Stopped) {
            return Ok(format!(
                "{standing}: it ended without an error, or a condition in its file kept it from running"
            ));
        } else if unit.is(wanted) && (!is_start || began.elapsed() >= SETTLE) {
            return Ok(standing);
        } else if matches!(wanted, UnitState::Enabled | UnitState::Disabled) || began.elapsed() > UNIT_DEADLINE {
            format!("{standing}, not {wanted}.")
        } else {
            sleep(UNIT_PAUSE).await;
            continue;
        };
        return Err(Error::new(Code::CommandFailed, problem, format!("server_journal(unit={name}) may show why.")));
    }
}

pub async fn await_power(host: &dyn Host, power: Power, old_boot: &str) -> Result<String> {
    let (name, began, mut silences) = (host.name(), Instant::now(), 0);
    loop {
        let boot = host.system().boot_id().await;
        silences = if boot.is_err() { silences + 1 } else { 0 };
        let minutes = POWER_DEADLINE.as_secs() / 60;
        match (boot, power) {
            (Ok(boot), Power::Reboot) if boot != old_boot => return Ok(format!("{name} is back, with a new boot id")),
            (Ok(boot), Power::Poweroff) if boot != old_boot => return Ok(format!("{name} went down, and is on again")),
            (Err(_), Power::Poweroff) if silences >= SILENCES => return Ok(format!("{name} no longer answers")),
            _ if began.elapsed() < POWER_DEADLINE => sleep(POWER_PAUSE).await,
            (Ok(_), _) => {
                let message = format!("After {minutes} minutes, {name} has not gone down.");
                return Err(Error::new(Code::CommandFailed, message, "server_journal may show what holds it up."));
            }
            (Err(error), _) => {
                let message = format!("After {minutes} minutes, {name} is not back. {}", error.message);
                return Err(Error::new(Code::Timeout, message, "Look at its console."));
            }
        }
    }
}
