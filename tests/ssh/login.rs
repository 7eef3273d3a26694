use std::net::TcpListener;
use std::process::Stdio;

use super::rig::*;
use crate::support::*;

#[test]
fn each_kind_of_key_logs_in() {
    let sshd = Sshd::new("");
    for kind in ["ed25519", "ecdsa", "rsa"] {
        let user = user_of(&sshd.address(), "ssh_key = '~/key'");
        let public = new_key(&user.path("key"), kind, "");
        whoami(&user).fails("auth_failed").has("rejected");
        std::fs::write(sshd.path("authorized"), public).unwrap();
        whoami(&user).ok().has("root");
    }
}

#[test]
fn servers_with_few_algorithms_are_reached() {
    for (exchange, cipher) in
        [("ecdh-sha2-nistp256", "aes256-gcm@openssh.com"), ("diffie-hellman-group14-sha256", "aes128-ctr")]
    {
        let sshd = Sshd::new(&format!("KexAlgorithms {exchange}\nCiphers {cipher}"));
        whoami(&sshd.user("")).ok().has("root");
    }
}

#[test]
fn a_certificate_beside_the_key_logs_in() {
    let sshd = Sshd::new("TrustedUserCAKeys DIR/ca.pub");
    new_key(&sshd.path("ca"), "ed25519", "");
    let user = user_of(&sshd.address(), "ssh_key = '~/key'");
    new_key(&user.path("key"), "ed25519", "");
    keygen(&[
        "-s",
        sshd.path("ca").to_str().unwrap(),
        "-I",
        "me",
        "-n",
        "root",
        user.path("key.pub").to_str().unwrap(),
    ]);
    whoami(&user).ok().has("root");
}

#[test]
fn an_encrypted_key_needs_its_passphrase_or_the_agent() {
    let sshd = Sshd::new("");
    let user = user_of(&sshd.address(), "ssh_key = '~/key'");
    std::fs::write(sshd.path("authorized"), new_key(&user.path("key"), "ed25519", "plum-Otter-4471")).unwrap();
    whoami(&user).fails("auth_failed").has("is encrypted").has("ssh-add");
    whoami(&user.with("QUAYMASTER_SSH_PASSWORD", "plum-Otter-4471")).ok();
}

#[test]
fn the_agents_keys_log_in_unless_identities_are_restricted() {
    let sshd = Sshd::new("");
    let socket = sshd.path("agent").display().to_string();
    let user = user_of(&sshd.address(), "").with("SSH_AUTH_SOCK", &socket);
    let _agent = Started(user.program("ssh-agent").args(["-D", "-a", &socket]).stdout(Stdio::null()).spawn().unwrap());
    eventually("the agent", || user.program("ssh-add").arg(lab_key()).output().unwrap().status.success());
    whoami(&user).ok().has("root");
    ssh_config(&user, "IdentitiesOnly yes");
    whoami(&user).fails("auth_failed");
    let public = user.write("only.pub", sshd.read("authorized"));
    ssh_config(&user, &format!("IdentitiesOnly yes\nIdentityFile {}", public.display()));
    whoami(&user).ok();
}

#[test]
fn a_password_logs_in_and_is_never_shown() {
    let user = user_of(&modern("admin", 22), &format!("ssh_password = '{PASSWORD}'"));
    let mut server = user.serve(&["--log-level", "debug"]);
    run(&mut server, "id -un; echo lab-Heron-$((2290 + 1))").ok().has("admin").lacks(PASSWORD);
    server.close();
    assert!(!server.log().contains(PASSWORD));
}

#[test]
fn a_rejected_password_is_sent_once() {
    for (options, failure) in [
        ("", "Failed password"),
        ("PasswordAuthentication no\nKbdInteractiveAuthentication yes\nUsePAM yes", "Failed keyboard-interactive"),
    ] {
        let sshd = Sshd::new(options);
        let user = user_of(&format!("ssh://absent@127.0.0.1:{}", sshd.port), "ssh_password = 'plum-Otter-4471'");
        let mut server = user.serve(&[]);
        let calls = [(); 4].map(|()| server.begin("execute_command", json!({"command": "id"})));
        for call in calls {
            server.finish(call).fails("auth_failed").has("the password").lacks("plum");
        }
        server.call("list_containers", json!({})).fails("auth_failed");
        assert_eq!((sshd.connections(), sshd.logged(failure)), (1, 1));
    }
}

#[test]
fn banners_and_other_login_shells_make_no_difference() {
    for (login, port) in [("tcsh", 22), ("fish", 22), ("ops", 2222), ("tcsh", 2222), ("fish", 2222)] {
        let user = keyed(&modern(login, port), "");
        let mut server = user.serve(&[]);
        run(&mut server, r#"v=1; echo "<$v>""#).ok().has("<1>").lacks("Welcome");
        server.call("list_containers", json!({})).ok();
    }
}

#[test]
fn a_host_that_refuses_or_never_answers_is_unreachable() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let (mute, silent) = (mute.local_addr().unwrap().to_string(), lab::variable("QM_LAB_SILENT"));
    for (address, cause) in [("127.0.0.1:1", "refused"), (&mute, "no answer"), (&silent, "no answer")] {
        let user = keyed(&format!("ssh://{address}"), "");
        ssh_config(&user, "ConnectTimeout 1");
        user.run(&["call", "list_containers"]).fails("host_unreachable").has(cause);
    }
}
