use super::rig::*;

#[test]
fn a_new_key_is_trusted_once_and_a_changed_one_is_refused_before_logging_in() {
    let sshd = Sshd::new("");
    let user = sshd.user("");
    whoami(&user).ok().has("root");
    whoami(&user).ok();
    let record = user.path(".local/state/quaymaster/known_hosts");
    assert_eq!(std::fs::read_to_string(&record).unwrap().lines().count(), 1);
    assert!(!user.path(".ssh/known_hosts").exists());

    let (old, requests) = (sshd.fingerprint(), sshd.logged("userauth-request"));
    new_key(&sshd.path("ed25519"), "ed25519", "");
    whoami(&user).fails("host_key_changed").has(&old).has(&sshd.fingerprint()).has("ssh-keygen -R");
    user.run(&["call", "list_containers"]).fails("host_key_changed");
    assert_eq!(sshd.logged("userauth-request"), requests);

    keygen(&["-R", &format!("[127.0.0.1]:{}", sshd.port), "-f", record.to_str().unwrap()]);
    whoami(&user).ok();
}

#[test]
fn strict_checking_refuses_an_unknown_key() {
    let sshd = Sshd::new("");
    let (ours, theirs) = (sshd.user("ssh_strict = true"), sshd.user(""));
    ssh_config(&theirs, "StrictHostKeyChecking yes");
    for user in [ours, theirs] {
        whoami(&user).fails("host_key_unknown").has(&sshd.fingerprint());
        user.write(".ssh/known_hosts", sshd.known_as("ed25519"));
        whoami(&user).ok();
    }
}

#[test]
fn the_recorded_key_type_is_preferred_and_another_type_is_no_first_contact() {
    let sshd = Sshd::new("");
    let user = sshd.user("");
    user.write(".ssh/known_hosts", sshd.known_as("ecdsa"));
    whoami(&user).ok();
    sshd.configure("HostKeyAlgorithms ssh-ed25519");
    whoami(&user).fails("host_key_changed");
}

#[test]
fn hashed_names_wildcards_and_revocations_are_understood() {
    let sshd = Sshd::new("");
    let (user, key) = (sshd.user("ssh_strict = true"), sshd.read("ed25519.pub"));
    let file = user.write(".ssh/known_hosts", sshd.known_as("ed25519"));
    keygen(&["-H", "-f", file.to_str().unwrap()]);
    whoami(&user).ok();
    user.write(".ssh/known_hosts", format!("# mine\nnot a key\nother,[127.0.0.?]:*\t{key}"));
    whoami(&user).ok();
    user.write(".ssh/known_hosts", format!("*,![127.*]:* {key}"));
    whoami(&user).fails("host_key_unknown");
    user.write(".ssh/known_hosts", format!("* {key}@revoked * {key}"));
    whoami(&user).fails("host_key_changed").has("revoked");
}

#[test]
fn an_authority_vouches_only_for_the_names_in_a_current_certificate() {
    let sshd = Sshd::new("HostCertificate DIR/ed25519-cert.pub");
    let authority = new_key(&sshd.path("ca"), "ed25519", "");
    let [ca, key] = ["ca", "ed25519.pub"].map(|name| sshd.path(name).display().to_string());
    for (name, validity, is_good) in
        [("127.0.0.1", "+1d", true), ("other", "+1d", false), ("127.0.0.1", "-2d:-1d", false)]
    {
        keygen(&["-s", &ca, "-h", "-I", "host", "-n", name, "-V", validity, &key]);
        let user = sshd.user("ssh_strict = true");
        user.write(".ssh/known_hosts", format!("@cert-authority * {authority}"));
        let reply = whoami(&user);
        if is_good {
            reply.ok()
        } else {
            reply.fails("host_key_unknown")
        };
    }
}
