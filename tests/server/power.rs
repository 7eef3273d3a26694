use crate::support::systemd::Systemd;
use crate::support::*;

const BOOT_ID: &str = "cat /proc/sys/kernel/random/boot_id";

#[test]
fn a_reboot_needs_a_person_and_is_seen_to_come_back() {
    let host = Systemd::alone();
    let (before, reboot) = (host.sh(BOOT_ID), json!({"action": "reboot", "wait_seconds": 1}));
    let (_user, mut server) = host.serve("ops", "auto");
    server.call("server_power", reboot.clone()).previews().has("risk: destructive").has("A person must approve");

    let (_user, mut server) = host.serve("plain", "off");
    server.call("server_power", json!({"action": "reboot"})).fails("sudo_failed").has("changed: no");
    assert_eq!(host.sh(BOOT_ID), before);

    let (_user, mut server) = host.serve("ops", "off");
    let id = server.call("server_power", reboot).ok().operation();
    let mut look = || server.call("get_operation", json!({"id": id, "wait_seconds": 5})).ok();
    eventually("the host to come back", || look().field("state") == "succeeded");
    look().has("is back");
    assert_ne!(host.sh(BOOT_ID), before);
    host.sh("systemctl is-system-running --wait || :");
}
