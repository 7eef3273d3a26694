//! Flags, variables and the settings file.

use crate::support::*;

/// The one host's name and approval mode.
#[track_caller]
fn host(user: &User, flags: &[&str]) -> String {
    let hosts = user.run(&[flags, &["call", "list_hosts"]].concat()).ok();
    [hosts.column("name"), hosts.column("approval")].concat().join(" ")
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let user = User::new();
    assert_eq!(host(&user, &[]), "local ask");
    let user = user.with_settings("approval = 'strict'\n[hosts.filed]\naddress = 'local'");
    assert_eq!(host(&user, &[]), "filed strict");
    let user = user.with("QUAYMASTER_APPROVAL", "auto").with("QUAYMASTER_HOST", "varied=local");
    assert_eq!(host(&user, &[]), "varied auto");
    assert_eq!(host(&user, &["--approval", "off", "--host", "flagged=local"]), "flagged off");
}

#[test]
fn a_file_saved_on_windows_is_read_and_its_paths_start_in_its_folder() {
    let user = User::new();
    user.write("etc/q.toml", "\u{feff}# mine\r\napproval = \"Strict\"\r\nstate_dir = \"kept\"\r\n");
    assert_eq!(host(&user, &["--config", "~/etc/q.toml"]), "local strict");
    user.run(&["--config", "etc/q.toml", "doctor"]).ok();
    assert!(user.path("etc/kept/state.db").exists());
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (toml, cause) in [
        ("\naproval = 'off'", "line 2: unknown field `aproval`"),
        ("[hosts.nas]\nadress = 'local'", "`address`"),
        ("[protected]\nstack = ['shop']", "`stacks`"),
        ("approval = 'strcit'", "`strict`"),
        ("read_only = 'maybe'", "line 1"),
        ("approval = ", "line 1"),
        ("toolsets = ['cor']", "`core`"),
        ("[hosts.nas]", "no address"),
        ("[hosts.nas]\naddress = ''", "Host `nas`"),
        ("[hosts]\nnas = 'local'", "[hosts.nas]"),
        ("[hosts.'a,b']\naddress = 'local'", "host's name"),
        ("password = \"plum-Otter-4471", "line 1"),
    ] {
        let reply = User::new().with_settings(toml).run(&[]);
        reply.fails("invalid_settings").has(cause).lacks("plum");
    }
    User::new().run(&["--config", "absent.toml"]).fails("invalid_settings").has("absent.toml");
}

#[test]
fn a_bad_variable_is_refused_with_its_cause() {
    for (variable, value, cause) in [
        ("QUAYMASTER_APPROVAL", "yes", "strict, read-only"),
        ("QUAYMASTER_READ_ONLY", "ture", "true or false"),
        ("SERVER_MCP_READ_ONLY", "ture", "SERVER_MCP_READ_ONLY"),
        ("QUAYMASTER_LOG_LEVEL", "loud", "debug"),
        ("QUAYMASTER_HOST", "nas", "NAME=ADDRESS"),
        ("QUAYMASTER_HOST", "a=local,A=local", "Two hosts"),
        ("QUAYMASTER_HOST", "a=tcp://me:plum-Otter-4471@127.0.0.1", "not a host address"),
    ] {
        let reply = User::new().with(variable, value).run(&[]);
        reply.fails("invalid_settings").has(cause).lacks("plum");
    }
}

#[test]
fn another_programs_log_level_does_not_stop_the_server() {
    for level in ["WARNING", "verbose"] {
        assert_eq!(host(&User::new().with("LOG_LEVEL", level), &[]), "local ask");
    }
}

#[test]
fn server_mcps_read_only_switch_holds() {
    for (value, mode) in [("1", "read-only"), ("Yes", "read-only"), ("on", "read-only"), ("0", "off")] {
        let user = User::new().with("SERVER_MCP_READ_ONLY", value);
        assert_eq!(host(&user, &["--approval", "off"]), format!("local {mode}"));
    }
}

#[test]
fn a_variable_tightens_one_hosts_mode_and_never_loosens_it() {
    for (own, servers, mode) in [("strict", "auto", "strict"), ("off", "ask", "ask")] {
        let user = User::new().with("QUAYMASTER_LOCAL_APPROVAL", own);
        assert_eq!(host(&user, &["--approval", servers]), format!("local {mode}"));
    }
}

#[test]
fn a_slip_in_the_name_of_a_guard_is_refused() {
    for (slip, meant) in
        [("QUAYMASTER_READONLY", "QUAYMASTER_READ_ONLY"), ("quaymaster_aproval", "QUAYMASTER_APPROVAL")]
    {
        User::new().with(slip, "true").run(&["doctor"]).fails("invalid_settings").has(meant);
    }
}
