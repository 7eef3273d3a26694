use super::rig::*;
use crate::support::*;

fn admin(password: &str) -> User {
    keyed(&modern("admin", 22), &format!("sudo_password = '{password}'"))
}

#[test]
fn a_slow_command_is_not_taken_for_a_wrong_password() {
    let user = admin(PASSWORD);
    as_root(&mut user.serve(&[]), "sleep 2; id -un").ok().has("root").has("Exit code: 0");
}

#[test]
fn the_ssh_password_serves_sudo_too() {
    let user = user_of(&modern("admin", 2222), &format!("ssh_password = '{PASSWORD}'"));
    as_root(&mut user.serve(&[]), "id -un").ok().has("root");
}

#[test]
fn a_wrong_or_missing_password_is_named() {
    for (user, code) in [(admin("plum-Otter-4471"), "auth_failed"), (keyed(&modern("admin", 22), ""), "sudo_failed")] {
        let mut server = user.serve(&[]);
        as_root(&mut server, "sleep 2; echo ok").fails(code).has("sudo_password").lacks("plum");
        run(&mut server, "id -un").ok().has("admin");
    }
}

#[test]
fn the_password_reaches_no_command_line_and_no_commands_stdin() {
    // The reply is masked, so the host does the looking. The brackets keep grep from finding itself.
    let search =
        "{ cat /proc/[0-9]*/cmdline /proc/$$/environ; timeout 1 cat; } 2>/dev/null | grep -ac 'lab-Her[o]n-2291'";
    for login in ["admin", "ops"] {
        let user = keyed(&modern(login, 22), &format!("sudo_password = '{PASSWORD}'"));
        as_root(&mut user.serve(&[]), &format!("echo \"found $({search})\"")).ok().has("found 0");
    }
}

#[test]
fn sshd_sees_only_the_fixed_command() {
    let sshd = Sshd::new("ForceCommand echo \"$SSH_ORIGINAL_COMMAND\" >>DIR/commands; exec /bin/sh");
    let user = sshd.user("sudo_password = 'plum-Otter-4471'");
    as_root(&mut user.serve(&[]), "id -un").ok().has("root");
    let commands = sshd.read("commands");
    assert!(!commands.is_empty() && commands.lines().all(|line| line == "exec /bin/sh"), "{commands}");
}
