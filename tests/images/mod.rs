//! Image update checks.

mod comparing;
mod engines;
mod keeping;
mod logins;
mod mock;
mod pretend;
mod transport;

use crate::support::*;

fn check(server: &mut Server) -> Reply {
    server.call("check_image_updates", json!({})).ok();
    list(server)
}

fn list(server: &mut Server) -> Reply {
    server.call("list_image_updates", json!({"only_available": false})).ok()
}

fn check_one(server: &mut Server, name: &str) -> Reply {
    server.call("check_image_updates", json!({"refs": [name]})).ok()
}

#[track_caller]
fn assert_status(reply: &Reply, name: &str, status: &str) {
    assert_eq!(reply.cell(name, "status"), status, "{}", reply.text);
}
