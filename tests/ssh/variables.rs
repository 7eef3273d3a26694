//! server-mcp's settings work as they are.

use super::rig::*;
use crate::support::*;

fn with(variables: &[(&str, &str)]) -> User {
    let user = User::new().with("QUAYMASTER_SSH_CONFIG", "/dev/null").with("QUAYMASTER_APPROVAL", "off");
    variables.iter().fold(user, |user, (name, value)| user.with(&format!("SERVER_MCP_{name}"), value))
}

#[test]
fn every_way_to_list_hosts_adds_up() {
    let user = with(&[
        ("HOSTS_NAME", "a=127.0.0.1:1; 127.0.0.2:1=b\nhere=local"),
        ("HOST_10", "d=me@127.0.0.4:1"),
        ("HOST_2", "My NAS=127.0.0.3:1"),
        ("HOSTS", "127.0.0.5:1, 127.0.0.1:1"),
    ]);
    let hosts = user.run(&["call", "list_hosts"]).ok();
    assert_eq!(hosts.column("name"), ["a", "b", "here", "My-NAS", "d", "127.0.0.5"]);
    assert_eq!(hosts.cell("d", "address"), "ssh://me@127.0.0.4:1");
}

#[test]
fn a_hosts_own_setting_beats_the_one_for_all() {
    let address = lab::variable("QM_LAB_MODERN");
    let user = with(&[
        ("HOSTS_NAME", &format!("web={address},my-nas={address},safe={address}")),
        ("SSH_USER", "ops"),
        ("SSH_KEY", &lab_key()),
        ("SSH_PORT", "2222"),
        ("MY_NAS_SSH_USER", "admin"),
        ("MY_NAS_SSH_PORT", "22"),
        ("MY_NAS_SUDO", "yes"),
        ("MY_NAS_SUDO_PASSWORD", PASSWORD),
        ("SAFE_READ_ONLY", "on"),
    ]);
    let mut server = user.serve(&[]);
    let mut on = |host: &str, command: &str| server.call("execute_command", json!({"host": host, "command": command}));
    on("web", "echo \"$USER ${SSH_CONNECTION##* }.\"").ok().has("ops 2222.");
    on("my-nas", "echo \"$USER ${SSH_CONNECTION##* }.\"").ok().has("admin 22.");
    on("safe", "touch marker").fails("read_only");
    server.call("list_containers", json!({"host": "my-nas"})).ok();
}

#[test]
fn the_password_and_strict_checking_hold() {
    let address = lab::variable("QM_LAB_MODERN");
    let login = [("HOSTS", address.as_str()), ("SSH_USER", "admin"), ("SSH_PASSWORD", PASSWORD)];
    whoami(&with(&login)).ok().has("admin");
    whoami(&with(&login).with("SERVER_MCP_SSH_STRICT", "true")).fails("host_key_unknown");
}

#[test]
fn a_bad_value_is_refused_with_its_name() {
    for (name, value, cause) in [
        ("SSH_PORT", "ssh", "SERVER_MCP_SSH_PORT"),
        ("LOCAL_SSH_STRICT", "ture", "SERVER_MCP_LOCAL_SSH_STRICT"),
        ("FILE_ROOTS", "/srv,data", "`data`"),
        ("HOSTS_NAME", "nas=-oProxyCommand", "not a host address"),
        ("HOSTS_NAME", "nas=me:plum-Otter-4471@127.0.0.1", "not a host address"),
        ("HOSTS", "me:plum-Otter-4471@127.0.0.1", "not a host address"),
    ] {
        with(&[(name, value)]).run(&[]).fails("invalid_settings").has(cause).lacks("plum");
    }
    User::new()
        .with_settings("[hosts.local]\nsudo_password = 44712291")
        .run(&[])
        .fails("invalid_settings")
        .lacks("4471");
}
