//! Two readings a moment apart, as a rate needs.

use std::time::Duration;

use quaymaster_model::Result;
use quaymaster_model::place::User;
use tokio::time::{Instant, sleep_until};

use crate::Connection;

const WINDOW: Duration = Duration::from_millis(250);
/// The resolution of /proc/uptime, in seconds.
const TICK: f64 = 0.01;

pub struct Window {
    pub first: String,
    pub second: String,
    pub seconds: f64,
    /// At the second reading.
    pub uptime: f64,
}

pub async fn watch(host: &Connection, user: &User, first: &str, second: &str) -> Result<Window> {
    let began = Instant::now();
    let (before, first) = reading(host, user, first).await?;
    // If a shell had to be opened, the first reading is later than `began`.
    sleep_until((began + WINDOW).max(Instant::now() + WINDOW * 4 / 5)).await;
    let waited = began.elapsed().as_secs_f64();
    let (uptime, second) = reading(host, user, second).await?;
    // Our clock is finer, but only the host's is free of the network's delays.
    let seconds = waited.min(uptime - before + TICK).max(uptime - before - TICK).max(TICK);
    Ok(Window { first, second, seconds, uptime })
}

async fn reading(host: &Connection, user: &User, script: &str) -> Result<(f64, String)> {
    let script = format!("read -r up _ </proc/uptime || exit\necho \"$up\"\n{script}\n:");
    let text = host.ask_text(user, "read /proc", &script).await?;
    let (uptime, rest) = text.split_once('\n').unwrap_or_default();
    Ok((uptime.parse().unwrap_or_default(), rest.to_owned()))
}

pub fn percent(cpu_seconds: f64, seconds: f64) -> f64 {
    (cpu_seconds / seconds * 1000.0).round() / 10.0
}
