use super::finds;
use crate::support::systemd::Systemd;
use crate::support::*;

#[test]
fn a_host_tells_of_a_failed_unit_and_of_a_full_disk_before_it() {
    let mut host = Systemd::alone();
    let (_user, mut server) = host.serve("root", "off");
    let healthy = server.call("diagnose", json!({"name": "*"})).ok().has("healthy: ").has("Not checked: containers");
    assert_eq!(healthy.text.lines().count(), 1);
    let unit = host.service("ExecStart=/bin/sh -c 'echo cannot open the ledger; sleep 0.2; exit 4'");
    host.sh(&format!("systemctl start {unit}"));
    finds(&mut server, "lab", "unit_failed").has(&unit).has("status 4").has("cannot open the ledger");
    host.afterwards("umount /mnt");
    host.sh("mount -t tmpfs -o size=3m tmpfs /mnt; mkdir /mnt/a /mnt/b; head -c 1M /dev/zero >/mnt/a/x; cat /dev/zero >/mnt/b/y; :");
    let reply = finds(&mut server, "lab", "disk_full").has("/mnt/b/y holds 2MiB; /mnt/a/x holds 1MiB");
    assert_eq!(reply.column("cause"), ["disk_full", "unit_failed"]);
}

#[test]
fn a_name_is_looked_for_on_every_host() {
    let (user, container) = (User::new(), Engine::Modern.finished(&[], "echo Segmentation fault; exit 139"));
    let mut server = user.serve(&["--host", "local", "--host", &format!("far={}", Engine::Modern.address())]);
    let reply = finds(&mut server, &container.name, "exited").has("get_logs(host=\"far\"").lacks("unanswered");
    assert_eq!(reply.column("host"), ["far"]);
    server
        .call("diagnose", json!({"name": format!("{}x", container.name), "host": "far"}))
        .fails("not_found")
        .has(&container.name);
    assert!(server.call("diagnose", json!({"host": "far"})).ok().text.len() <= 2500);
}
