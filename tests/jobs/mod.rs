//! Whole jobs, done through PyPI's MCP client with the default tools and approval. Each script states
//! how many calls its job takes, and how many bytes the agent reads.

use std::process::Command;

use crate::support::lab::variable;

fn job(name: &str) {
    let script = format!("{}/tests/jobs/{name}.py", env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(variable("QM_PYTHON"));
    let output = python.args([script.as_str(), env!("CARGO_BIN_EXE_quaymaster")]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn find_out_why_a_site_is_down_and_mend_it() {
    job("mend_a_site");
}

#[test]
fn deploy_an_app_with_a_database_and_a_generated_password() {
    job("deploy_an_app");
}

#[test]
fn update_everything_though_one_update_fails() {
    job("update_everything");
}

#[test]
fn free_disk_space_without_losing_data() {
    job("free_disk_space");
}

#[test]
fn move_a_stack_and_its_volume_to_another_host() {
    job("move_a_stack");
}

#[test]
fn edit_a_service_over_ssh_reload_it_and_undo_that() {
    job("edit_a_service");
}

#[test]
fn write_test_and_debug_a_program_in_a_sandbox() {
    job("debug_a_program");
}
