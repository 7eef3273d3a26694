pub mod lab;
pub mod mcp;
pub mod places;
pub mod registry;
pub mod relay;
mod scenes;
pub mod site;
pub mod spare;
pub mod stand_in;
pub mod systemd;
mod table;
mod user;
pub mod web;

use std::time::{Duration, Instant};

pub use lab::{Container, Engine};
pub use mcp::{Person, Reply, Server};
pub use serde_json::{Value, json};
pub use user::User;

/// Waits for something that is sure to come, however loaded the machine is.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
