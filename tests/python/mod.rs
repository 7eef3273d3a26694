//! A client that shares no code with the server: PyPI's `mcp`.

use crate::support::lab::{IDLE, variable};
use crate::support::*;

fn drive(mode: &str) {
    let (user, container) = (User::new(), Engine::Local.run(&[], &format!("echo start; {IDLE}")));
    eventually("the first line", || container.starts() == 1);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python/drive.py");
    let arguments = [script, env!("CARGO_BIN_EXE_quaymaster"), mode, &container.name];
    let output = user.program(&variable("QM_PYTHON")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    eventually("one restart", || container.starts() == 2);
}

#[test]
fn a_client_that_opens_with_initialize() {
    drive("legacy");
}

#[test]
fn a_client_of_2026_07_28() {
    drive("2026-07-28");
}
