use super::Rig;
use crate::on_engines;
use crate::support::lab::IDLE;
use crate::support::*;

on_engines!(
    a_removed_volume_comes_back_with_its_bytes_owners_and_modes + podman,
    a_volume_is_made_listed_read_and_cloned + podman,
    a_broken_archive_or_a_running_user_costs_no_data,
    an_archive_inside_its_volume_is_refused,
);

const FILL: &str = "mkdir -p 'a b/empty' .hidden; head -c 300000 /dev/urandom >'a b/data'; echo x >.hidden/suid; ln -s ../nowhere link; \
    ln 'a b/data' hard; mkfifo pipe; chown -R 999:998 'a b'; chown 70:70 .; chmod 700 .; chmod 4751 .hidden/suid; chmod 2770 'a b'";
const DESCRIBE: &str =
    "find . | sort | while read -r it; do stat -c '%N %u:%g %a %F %h' \"$it\"; done; md5sum 'a b/data'";

fn a_removed_volume_comes_back_with_its_bytes_owners_and_modes(rig: &mut Rig) {
    let volume = rig.name("volume");
    rig.in_volume(&volume, FILL);
    let before = rig.in_volume(&volume, DESCRIBE);
    rig.preview("remove_volume", json!({"name": volume})).has("risk: destructive").has("backup=true");
    for file in ["saved.tar", "saved.tar.gz"] {
        let arguments = json!({"name": volume, "path": rig.site.place.path(file)});
        rig.change("backup_volume", arguments.clone()).succeeded();
        assert_eq!(rig.site.place.sh(&format!("test -O {file} && stat -c %a {file}")), "600\n");
        assert!(rig.change("backup_volume", arguments.clone()).has("exists").failed);
        rig.change("remove_volume", json!({"name": volume})).succeeded();
        assert!(!rig.has("volume", &volume));
        rig.change("restore_volume", arguments).succeeded();
        assert_eq!(rig.in_volume(&volume, DESCRIBE), before);
    }
    let removal = rig.change("remove_volume", json!({"name": volume, "backup": true})).succeeded().has("/.backups/");
    rig.undo(&removal).succeeded();
    assert_eq!(rig.in_volume(&volume, DESCRIBE), before);
}

fn a_volume_is_made_listed_read_and_cloned(rig: &mut Rig) {
    let (volume, clone) = (rig.name("volume"), rig.name("volume"));
    rig.change("create_volume", json!({"name": volume, "labels": ["for=test"]})).succeeded();
    rig.change("create_volume", json!({"name": volume})).fails("conflict");
    rig.in_volume(&volume, &format!("{FILL}; printf 'port=1\\nDB_PASSWORD=plum-Otter-4471\\n' >app.conf"));
    let user = rig.start(&["--network=none", "-v", &format!("{volume}:/data"), "lab/busybox", "sh", "-c", IDLE]);
    assert_eq!(rig.read("list_volumes", json!({"name": volume})).ok().cell(&volume, "used_by"), user);
    rig.read("inspect_volume", json!({"name": volume})).ok().has("for: test").has("/data");
    rig.read("browse_volume", json!({"name": volume})).ok().has("app.conf");
    rig.read("read_volume_file", json!({"name": volume, "path": "app.conf"})).ok().has("port=1").lacks("Otter");
    rig.read("read_volume_file", json!({"name": volume, "path": "../etc/passwd"})).fails("not_found");
    rig.change("clone_volume", json!({"name": volume, "new_name": clone})).succeeded();
    assert_eq!(rig.in_volume(&clone, DESCRIBE), rig.in_volume(&volume, DESCRIBE));
    rig.change("remove_volume", json!({"name": volume})).fails("conflict").has(&user);
    rig.engine.docker(&["rm", "--force", &user]);
    assert_eq!(
        rig.engine.docker(&["ps", "--all", "--quiet", &format!("--filter=volume={volume}")]),
        "",
        "no helper stays"
    );
}

fn a_broken_archive_or_a_running_user_costs_no_data(rig: &mut Rig) {
    let (volume, fresh) = (rig.name("volume"), rig.name("volume"));
    rig.in_volume(&volume, FILL);
    let before = rig.in_volume(&volume, DESCRIBE);
    for file in ["whole.tar", "whole.tgz"] {
        rig.change("backup_volume", json!({"name": volume, "path": rig.site.place.path(file)})).succeeded();
    }
    rig.site
        .place
        .sh("head -c 100000 whole.tar >cut.tar; head -c 100000 whole.tgz >cut.tgz; echo hi >text.tar; : >empty.tar; head -c 512 whole.tar >entry.tar; head -c 10240 /dev/zero >zeros.tar");
    for file in ["cut.tar", "cut.tgz", "text.tar", "empty.tar", "entry.tar", "zeros.tar", "absent.tar"] {
        for name in [&volume, &fresh] {
            let reply = rig.change("restore_volume", json!({"name": name, "path": rig.site.place.path(file)}));
            assert!(reply.failed, "{file}: {}", reply.text);
        }
    }
    assert!(!rig.has("volume", &fresh));
    rig.start(&["--network=none", "-v", &format!("{volume}:/data"), "lab/busybox", "sh", "-c", IDLE]);
    rig.change("restore_volume", json!({"name": volume, "path": rig.site.place.path("whole.tar")})).fails("conflict");
    assert_eq!(rig.in_volume(&volume, DESCRIBE), before);
}

fn an_archive_inside_its_volume_is_refused(rig: &mut Rig) {
    let (volume, device) = (rig.name("volume"), format!("--opt=device={}", rig.site.place.folder));
    rig.engine.docker(&["volume", "create", "--opt=type=none", "--opt=o=bind", &device, &volume]);
    rig.site.place.sh("echo data >file; tar -cf own.tar file");
    for (tool, file) in [("backup_volume", "new.tar"), ("restore_volume", "own.tar")] {
        rig.change(tool, json!({"name": volume, "path": rig.site.place.path(file)}))
            .fails("file_error")
            .has("inside the volume");
    }
    assert_eq!(rig.site.place.sh("ls"), "file\nown.tar\n");
}
