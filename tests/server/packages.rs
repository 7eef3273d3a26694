use crate::support::systemd::Systemd;
use crate::support::*;

const TOOL: &str = "server_packages";

#[test]
fn apt_installs_upgrades_and_removes() {
    let mut host = Systemd::alone();
    host.afterwards("dpkg --purge lab-fan lab-hello");
    let (_user, mut server) = host.serve("ops", "ask");
    let act = |action: &str, package: &str| json!({"action": action, "packages": [package]});

    server.confirm(TOOL, json!({"action": "update"})).ok().has("Exit code: 0");
    let found = server.call(TOOL, act("search", "lab-hello")).ok();
    assert_eq!(found.cell("lab-hello", "summary"), "prints a greeting with its version");
    server.call(TOOL, act("remove", "lab-hello")).ok().has("not installed");
    server.confirm(TOOL, act("install", "lab-hell.")).fails("command_failed").has("Unable to locate");
    server.call(TOOL, act("install", "lab-hello=1.0")).previews().has("as root");
    server.confirm(TOOL, act("install", "lab-hello=1.0")).ok().has("Exit code: 0");
    assert_eq!(host.sh("lab-hello"), "lab-hello 1.0");
    server.call(TOOL, json!({"action": "list_updates"})).ok().has("lab-hello\t1.0\t2.0");

    let job = server.confirm(TOOL, json!({"action": "upgrade", "background": true})).ok().operation();
    server.call("get_operation", json!({"id": job, "wait_seconds": 50})).ok().has("Exit code: 0");
    assert_eq!(host.sh("lab-hello"), "lab-hello 2.0");

    host.sh("cd $(mktemp -d) && mkdir -p fan/DEBIAN && printf '%s\\n' 'Package: lab-fan' 'Version: 1' \
             'Architecture: all' 'Depends: lab-hello' >fan/DEBIAN/control && dpkg-deb -b fan && dpkg -i fan.deb");
    server.call(TOOL, act("remove", "lab-hello")).previews().has("risk: destructive").has("also removes lab-fan");
    server.confirm(TOOL, act("remove", "lab-fan,lab-hello")).ok().has("Exit code: 0");
    host.sh("! command -v lab-hello");
}

#[test]
fn a_name_is_never_an_option_a_pattern_or_a_removal() {
    let host = Systemd::shared();
    let (_user, mut server) = host.serve("plain", "ask");
    for name in ["-y", "lab-hello --purge", "lab-hello-", "lab*", "./x.deb", "a;b", "~i", ""] {
        server.call(TOOL, json!({"action": "install", "packages": [name]})).fails("invalid_argument");
    }
}

/// The lab has neither dnf nor apk. These print what they would, and repeat any other command.
const DNF: &str = r#"case "$*" in
*check-update) printf '\ncurl.x86_64    8.2-1.fc40    updates\nObsoleting Packages\nold.noarch 1-1 updates\n'; exit 100;;
*search*) printf '==== Name Exactly Matched: curl ====\ncurl.x86_64 : gets files\n';;
*assumeno*) printf '%s\n' ' Package Arch Version' 'Removing:' ' curl x86_64 8.1 @fedora 1 M' \
    'Removing dependent packages:' ' git' '       x86_64 2.4 @fedora 9 M' '' 'Remove  2 Packages'; exit 1;;
*) echo "ran dnf $* as $(id -un)";;
esac"#;
const APK: &str = r#"case "$*" in
version*) printf 'Installed:      Available:\ncurl-8.1-r0     < 8.2-r1\n';;
search*) echo 'curl-8.2-r1 - gets files';;
*simulate*) printf '(1/2) Purging curl (8.1-r0)\n(2/2) Purging git (2.4-r0)\nOK: 9 MiB in 20 packages\n';;
*) echo "ran apk $* as $(id -un)";;
esac"#;

#[test]
fn dnf_and_apk_against_stand_ins() {
    for (program, script, install) in [("dnf", DNF, "-y install"), ("apk", APK, "add")] {
        let (mut host, file) = (Systemd::alone(), format!("/usr/local/bin/{program}"));
        host.afterwards(&format!("rm {file}"));
        host.sh(&format!("cat >{file} <<'END'\n#!/bin/sh\n{script}\nEND\nchmod +x {file}"));
        let (_user, mut server) = host.serve("ops", "ask");
        let act = |action: &str| json!({"action": action, "packages": ["curl"]});

        let updates = server.call(TOOL, json!({"action": "list_updates"})).ok().has("8.2-");
        assert_eq!(updates.column("name"), ["curl"]);
        server.call(TOOL, act("search")).ok().has("packages (1)").has("curl\tgets files");
        server.call(TOOL, act("remove")).previews().has("also removes git\n");
        server.confirm(TOOL, act("install")).ok().has(&format!("ran {program} {install} curl as root"));
    }
}
