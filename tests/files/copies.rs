//! file_copy, within a place and between places.

use super::undo;
use crate::support::lab::{self, IDLE};
use crate::support::places::{Kind, Place};
use crate::support::{Engine, Person, User, json};

crate::in_every_place!(copies);

const TREE: &str = "mkdir -p d/empty; head -c 300000 /dev/urandom >d/noise; echo x >d/run; chmod 750 d/run; \
                    touch -t 200102030405 d/run; ln -s run d/link";
const SURVEY: &str = "stat -c '%n %f' * | sort; stat -c %Y run; md5sum noise";

fn copies(place: &Place) {
    let server = &mut place.serve();
    let copying = |from: &str, to: &str, overwrite: bool| {
        place.aim(json!({"source": place.path(from), "destination": place.path(to), "overwrite": overwrite}))
    };
    place.sh(&format!("{TREE}; mkdir old; echo old >old/only; mkfifo fifo"));
    let copied = server.call("file_copy", copying("d", "new/e", false)).succeeded();
    assert_eq!(place.sh(&format!("cd new/e; {SURVEY}")), place.sh(&format!("cd d; {SURVEY}")));
    assert_eq!(place.sh("ls -A new"), "e\n");
    undo(server, &copied).succeeded();

    server.call("file_copy", copying("fifo", "x", false)).fails("invalid_argument");
    server.call("file_copy", copying("d", "old", false)).fails("conflict");
    let replaced = server.call("file_copy", copying("d", "old", true));
    assert_eq!(place.sh("ls old"), "empty\nlink\nnoise\nrun\n");
    undo(server, &replaced).succeeded();
    assert_eq!(place.sh("ls -A . old"), ".:\nd\nfifo\nold\n\nold:\nonly\n");

    let copied = server.call("file_copy", copying("d/run", "one", false));
    place.sh("echo y >one");
    undo(server, &copied).fails("changed_since");
}

fn with_two_hosts(far_settings: &str) -> User {
    let far = format!("ssh://ops@{}", lab::variable("QM_LAB_MODERN"));
    User::new()
        .with("SERVER_MCP_SSH_KEY", &lab::path("ssh/id_ed25519").display().to_string())
        .with_settings(&format!("[hosts.here]\naddress = 'local'\n[hosts.far]\naddress = '{far}'\n{far_settings}"))
}

#[test]
fn a_folder_travels_through_every_kind_of_place() {
    let stops = [Kind::Local, Kind::Ssh, Kind::BusyBox, Kind::ContainerOverSsh, Kind::Debian].map(Place::new);
    let hosts = ["here", "far", "here", "far", "here"];
    let user = with_two_hosts("");
    let server = &mut user.serve(&["--approval", "off"]);
    stops[0].sh(&format!("{TREE}; head -c 20000000 /dev/zero >>d/noise"));
    for (pair, hosts) in stops.windows(2).zip(hosts.windows(2)) {
        let arguments = json!({
            "host": hosts[0], "source": pair[0].path("d"), "destination": pair[1].path(""),
            "to_host": hosts[1], "to_container": pair[1].container.as_ref().map(|container| &container.name),
        });
        pair[0].call(server, "file_copy", arguments).succeeded();
        assert_eq!(pair[1].sh(&format!("cd d; {SURVEY}")), stops[0].sh(&format!("cd d; {SURVEY}")));
    }
}

#[test]
fn the_destination_host_rules_a_copy() {
    let (here, far) = (Place::new(Kind::Local), Place::new(Kind::Ssh));
    here.sh("echo 1 >a");
    far.sh("echo 2 >b");
    let user = with_two_hosts("approval = 'read-only'");
    let server = &mut user.serve(&["--approval", "off"]);
    let out = json!({"host": "here", "source": here.path("a"), "to_host": "far", "destination": far.path("a")});
    server.call("file_copy", out).fails("read_only");
    let back = json!({"host": "far", "source": far.path("b"), "to_host": "here", "destination": here.path("b")});
    server.call("file_copy", back).succeeded();
}

#[test]
fn a_protected_file_goes_only_to_a_protected_name_unseen_with_a_persons_yes() {
    let place = Place::new(Kind::Local);
    place.sh("echo COLOUR=teal >.env; echo COLOUR=plum >old.env; echo x >plain; mkdir .kube; echo k >.kube/config");
    let copying = |from, to| json!({"source": place.path(from), "destination": place.path(to), "overwrite": true});
    let server = &mut place.user.serve_asking(&["--approval", "auto"], Person::Approves);
    for (from, to) in [(".env", "env.txt"), ("plain", "old.env"), (".kube", "open")] {
        server.call("file_copy", copying(from, to)).fails("protected");
    }
    for to in ["new/.env", "old.env"] {
        let copied = server.call("file_copy", copying(".env", to)).lacks("COLOUR");
        assert_eq!(place.sh(&format!("cat {to}")), "COLOUR=teal\n");
        undo(server, &copied).succeeded().lacks("COLOUR");
    }
    assert_eq!(server.questions.len(), 4);
    assert!(!server.questions.concat().contains("COLOUR"));
    assert_eq!(place.sh("cat old.env"), "COLOUR=plum\n");
}

#[test]
fn a_copy_that_does_not_fit_leaves_nothing() {
    let container = Engine::Local.run(&["--tmpfs", "/small:size=64k"], IDLE);
    let sh = |script| Engine::Local.docker(&["exec", &container.name, "sh", "-c", script]);
    sh("head -c 3000000 /dev/zero >/tmp/big");
    let user = User::new();
    let server = &mut user.serve(&["--approval", "off"]);
    for tool in ["file_copy", "file_move"] {
        let arguments = json!({"container": container.name, "source": "/tmp/big", "destination": "/small/"});
        server.call(tool, arguments).fails("disk_full").has("changed: no");
        assert_eq!(sh("ls -A /small; wc -c </tmp/big"), "3000000");
    }
}

#[test]
fn a_large_file_is_overwritten_in_place() {
    let place = Place::new(Kind::BusyBox);
    place.sh(
        "head -c 17000000 /dev/urandom >large; echo old >target; chown nobody target; chmod 600 target; ln target twin",
    );
    let before = place.sh("stat -c '%i %a %U' target");
    let copy = json!({"source": place.path("large"), "destination": place.path("target"), "overwrite": true});
    place.call(&mut place.serve(), "file_copy", copy).succeeded();
    assert_eq!(place.sh("cmp large twin && stat -c '%i %a %U' target"), before);
    assert_eq!(place.sh("ls -A"), "large\ntarget\ntwin\n");
}

#[test]
fn a_move_that_could_not_remove_its_source_does_not_begin() {
    let script = format!("mkdir -p /m/dst; echo old >/m/dst/a; {}", lab::IDLE);
    let container = Engine::Local.run(&["--user", "nobody", "--tmpfs", "/m:mode=1777"], &script);
    let as_root = |script: &str| Engine::Local.docker(&["exec", "--user", "0", &container.name, "sh", "-c", script]);
    as_root("mkdir -p /w/src; echo new >/w/src/b; chown -R nobody /w/src; until [ -e /m/dst/a ]; do sleep 0.1; done");
    let call = json!({"container": container.name, "source": "/w/src", "destination": "/m/dst", "overwrite": true});
    User::new().serve(&["--approval", "off"]).call("file_move", call).fails("permission_denied").has("changed: no");
    assert_eq!(as_root("cat /w/src/b /m/dst/a; ls -A /m"), "new\nold\ndst");
}
