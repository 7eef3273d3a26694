//! Each fault is staged for real, and must be named first.

mod hosts;
mod peers;
mod processes;
mod stacks;
mod storage;

use std::time::{Duration, Instant};

use crate::support::site::Site;
use crate::support::*;

/// A fault takes a moment to show. Every answer on the way must be short, and name only real tools.
#[track_caller]
fn finds(server: &mut Server, name: &str, cause: &str) -> Reply {
    let began = Instant::now();
    loop {
        let reply = server.call("diagnose", json!({"name": name})).ok();
        assert!(reply.text.len() <= 2000, "{}", reply.text);
        if reply.column("cause").first() == Some(&cause) {
            let fix = reply.column("fix")[0];
            let tools =
                fix.split(' ').filter_map(|word| Some(word.split_once('(')?.0)).filter(|name| name.contains('_'));
            let calls: Vec<Reply> =
                tools.map(|tool| server.call(tool, json!({"no_such_argument": 1})).fails("invalid_argument")).collect();
            assert!(!calls.is_empty(), "{fix}");
            return reply;
        }
        assert!(began.elapsed() < Duration::from_secs(40), "expected {cause} first, but got:\n{}", reply.text);
        std::thread::sleep(Duration::from_millis(300));
    }
}

/// The settings of a service that runs a script.
fn running(script: &str) -> String {
    format!("image: lab/busybox, stop_signal: SIGKILL, command: [sh, -c, {}]", json!(script.replace('$', "$$")))
}

impl Site {
    /// Deploys these services by hand, which may fail.
    fn stage(&self, services: &[(&str, String)], more: &str) -> &Self {
        let services: String = services.iter().map(|(name, settings)| format!("  {name}: {{{settings}}}\n")).collect();
        self.write("compose.yaml", format!("services:\n{services}{more}\n")).sh("docker compose up -d 2>&1 || :");
        self
    }

    #[track_caller]
    fn finds(&self, cause: &str) -> Reply {
        finds(&mut self.serve(), &self.name, cause)
    }
}
