//! What ssh config says is followed.

use super::rig::*;
use crate::support::*;

fn entry(alias: &str, sshd: &Sshd, more: &str) -> String {
    format!("Host {alias}\nHostName 127.0.0.1\nPort {}\nUser root\nIdentityFile {}\n{more}\n", sshd.port, lab_key())
}

#[test]
fn an_alias_gives_the_address_the_login_and_the_name_of_the_key() {
    let sshd = Sshd::new("");
    let user = user_of("ssh://nas", "ssh_strict = true");
    let included = user.write("more", entry("nas", &sshd, "HostKeyAlias Attic"));
    ssh_config(&user, &format!("Include {}", included.display()));
    user.write(".ssh/known_hosts", format!("attic {}", sshd.read("ed25519.pub")));
    whoami(&user).ok().has("root");
}

#[test]
fn jump_hosts_are_followed_with_the_key_checked_at_each() {
    for (inner_route, middle_route) in [("ProxyJump outer,middle", ""), ("ProxyJump middle", "ProxyJump outer")] {
        let [outer, middle, inner] = [(); 3].map(|()| Sshd::new(""));
        let user = user_of("ssh://inner", "");
        let hops = [("outer", &outer, ""), ("middle", &middle, middle_route), ("inner", &inner, inner_route)];
        ssh_config(&user, &hops.map(|(alias, sshd, route)| entry(alias, sshd, route)).concat());
        run(&mut user.serve(&[]), "echo $SSH_CONNECTION").ok().has(&inner.port.to_string());
        assert!(
            outer.logged(&format!("port {}", middle.port)) > 0 && middle.logged(&format!("port {}", inner.port)) > 0
        );

        new_key(&middle.path("ed25519"), "ed25519", "");
        whoami(&user).fails("host_key_changed").has("jump host middle");
        assert_eq!(inner.connections(), 1);
    }
}

#[test]
fn a_jump_host_is_not_given_the_password() {
    let outer = Sshd::new("");
    let user = user_of("ssh://inner", "ssh_password = 'plum-Otter-4471'");
    ssh_config(&user, &format!("Host inner\nProxyJump absent@127.0.0.1:{}", outer.port));
    whoami(&user).fails("auth_failed").has("jump host");
    assert_eq!(outer.logged("Failed password"), 0);
}

#[test]
fn a_proxy_command_carries_the_connection() {
    let sshd = Sshd::new("");
    let user = keyed("ssh://root@behind:2022", "");
    let folder = sshd.path("").display().to_string();
    ssh_config(&user, &format!("ProxyCommand /usr/sbin/sshd -i -f {folder}config -E {folder}%r-%h-%p"));
    whoami(&user).ok().has("root");
    assert!(sshd.path("root-behind-2022").exists());
    ssh_config(&user, "ProxyCommand false");
    whoami(&user).fails("host_unreachable").has("ProxyCommand");
}

#[test]
fn a_bad_config_is_named() {
    let user = keyed("ssh://a", "");
    ssh_config(&user, "Prot 22");
    whoami(&user).fails("invalid_settings").has("line 1");
    ssh_config(&user, "Host a\nProxyJump b\nHost b\nProxyJump a");
    whoami(&user).fails("invalid_settings").has("circle");
}

#[test]
fn no_ssh_program_is_needed() {
    let sshd = Sshd::new("");
    let user = User::new().with("PATH", "/absent").with("QUAYMASTER_HOST", &format!("box={}", sshd.address()));
    user.write(".ssh/id_ed25519", std::fs::read(lab_key()).unwrap());
    user.write(".ssh/known_hosts", sshd.known_as("ecdsa"));
    whoami(&user.with("QUAYMASTER_SSH_STRICT", "1").with("QUAYMASTER_APPROVAL", "off")).ok().has("root");
}
