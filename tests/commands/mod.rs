//! Shell commands and their processes.

mod guard;
mod jobs;
mod running;
mod sandbox;

use crate::support::places::Place;
use crate::support::*;

fn run(place: &Place, server: &mut Server, command: &str) -> Reply {
    place.call(server, "execute_command", json!({"command": command, "workdir": place.folder}))
}

/// Returns its id.
fn background(place: &Place, server: &mut Server, command: &str) -> String {
    let call = json!({"command": command, "workdir": place.folder, "background": true});
    place.call(server, "execute_command", call).ok().operation()
}

fn wait(server: &mut Server, id: &str) -> Reply {
    server.call("check_process", json!({"process_id": id, "wait_seconds": 100}))
}
