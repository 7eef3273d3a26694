//! A write keeps the file itself, and ends with the old content or the new whatever goes wrong.
//!
//! Copying one file over another is such a write, of any bytes.

use std::os::unix::fs::PermissionsExt;

use super::undo;
use crate::support::lab::{self, IDLE};
use crate::support::places::{Kind, Place};
use crate::support::{Engine, Reply, Server, User, Value, eventually, json};

crate::in_every_place!(only_the_content_changes);

fn over(place: &Place, new: &str, old: &str) -> Value {
    place.aim(json!({"source": place.path(new), "destination": place.path(old), "overwrite": true}))
}

fn only_the_content_changes(place: &Place) {
    let server = &mut place.serve();
    place.sh("echo first >file; chmod 4750 file; ln file hard; ln -s file link");
    let identity = "stat -c '%i %a %u %h' file; readlink link";
    let before = place.sh(identity);
    for size in [3000, 40, 0, 200_000, 300_000, 100_000] {
        place.sh(&format!("cp file old; head -c {size} /dev/urandom >new"));
        let written = server.call("file_copy", over(place, "new", "link")).succeeded();
        place.sh("cmp new hard");
        let undone = undo(server, &written).succeeded();
        place.sh("cmp old hard");
        undo(server, &undone).succeeded();
    }
    assert_eq!(place.sh(identity), before);
    assert_eq!(place.sh("cmp new file && ls -A"), "file\nhard\nlink\nnew\nold\n");
}

#[test]
fn diffs_are_shown_before_after_and_when_undo_is_too_late() {
    let place = Place::new(Kind::Local);
    place.sh("printf 'a\\nDB_PASSWORD=plum-Otter-4471\\n' >old; printf 'b\\nDB_PASSWORD=plum-Otter-4471\\n' >new");
    place
        .user
        .serve(&[])
        .call("file_copy", over(&place, "new", "old"))
        .previews()
        .has("-a\n")
        .has("+b\n")
        .lacks("plum");
    let server = &mut place.serve();
    let written = server.call("file_copy", over(&place, "new", "old")).has("+b\n").lacks("plum");
    place.sh("echo later >>old");
    undo(server, &written).fails("changed_since").has("+later").lacks("plum");
}

#[test]
fn a_bind_mounted_file_changes_on_both_sides() {
    let place = Place::new(Kind::Local);
    place.sh("echo one >conf; echo second >two");
    let container = Engine::Local.run(&["--volume", &format!("{}:/conf", place.path("conf"))], IDLE);
    let server = &mut place.serve();
    server.call("file_copy", over(&place, "two", "conf")).succeeded();
    assert_eq!(Engine::Local.docker(&["exec", &container.name, "cat", "/conf"]), "second");
    place.sh("echo 3 >three");
    let inward = json!({"source": place.path("three"), "to_container": container.name, "destination": "/conf", "overwrite": true});
    server.call("file_copy", inward).succeeded();
    assert_eq!(place.sh("cat conf"), "3\n");
}

#[test]
fn a_full_disk_loses_nothing() {
    for image in ["lab/busybox", "lab/debian"] {
        let container = Engine::Local.run_image(&["--tmpfs", "/small:size=16k", image, "sh", "-c", IDLE]);
        let sh = |script: &str| Engine::Local.docker(&["exec", &container.name, "sh", "-c", script]);
        let user = User::new();
        let server = &mut user.serve(&["--approval", "off"]);
        for size in [40_000, 400_000] {
            sh(&format!("echo precious >/small/file; head -c {size} /dev/urandom >/tmp/new"));
            let arguments = json!({"container": container.name, "source": "/tmp/new", "destination": "/small/file", "overwrite": true});
            server.call("file_copy", arguments).fails("disk_full").has("changed: no");
            assert_eq!(
                sh("cat /small/file; find /tmp /var/tmp /dev/shm -name '.quaymaster-????????????????????????' | cat"),
                "precious"
            );
        }
    }
}

/// A server on whose host `program` makes the file `reached`, waits until that is gone, and then does `rest`.
fn stalling(place: &Place, program: &str, rest: &str) -> Server {
    let stall =
        format!("#!/bin/sh\ncd {}; touch reached; while [ -e reached ]; do sleep 0.05; done\n{rest}", place.folder);
    let shim = place.user.write(&format!("bin/{program}"), stall);
    std::fs::set_permissions(&shim, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = place.user.command(&["--approval", "off"]);
    command.env("PATH", format!("{}:{}", place.user.path("bin").display(), lab::variable("PATH")));
    Server::legacy(command, None)
}

#[test]
fn a_staged_copy_goes_even_if_no_quaymaster_comes_back() {
    let place = Place::new(Kind::Local);
    place.sh("echo old >file");
    // It counts the staged bytes, which are its input.
    let mut server = stalling(&place, "wc", "readlink /proc/$$/fd/0 >staged; exec /usr/bin/wc \"$@\"");
    let content = "new\n".repeat(50_000);
    server.call("file_write", json!({"file_path": place.path("file"), "content": content, "wait_seconds": 0})).ok();
    eventually("the bytes to arrive", || std::path::Path::new(&place.path("reached")).exists());
    server.kill();
    place.sh("rm reached");
    eventually("the copy to go", || {
        place.sh("[ -s staged ] && [ ! -e \"$(cat staged)\" ] && echo gone; :") == "gone\n"
    });
    assert_eq!(place.sh("cat file"), content);
}

/// Kills the server in the middle of a write, leaves `left` in the file, and lets a new server take over.
fn interrupted(left: &str) -> (Reply, String) {
    let place = Place::new(Kind::Local);
    place.sh("printf 'old old old' >file; printf NEW >new");
    // A shrinking write ends with dd.
    let mut server = stalling(&place, "dd", "");
    let mut arguments = over(&place, "new", "file");
    arguments["wait_seconds"] = 0.into();
    let id = server.call("file_copy", arguments).operation();
    eventually("the write to stall", || std::path::Path::new(&place.path("reached")).exists());
    server.kill();
    assert_eq!(place.sh(&format!("cat file; printf '{left}' >file; rm reached")), "NEW old old");
    let reply = place.serve().call("get_operation", json!({"id": id, "wait_seconds": 60}));
    (reply, place.sh("cat file"))
}

#[test]
fn an_interrupted_write_ends_with_the_old_content_or_the_new() {
    for left in ["NEW old old", "old old old"] {
        let (reply, content) = interrupted(left);
        reply.fails("interrupted").has("changed: no");
        assert_eq!(content, "old old old");
    }
    let (reply, content) = interrupted("NEW");
    reply.succeeded();
    assert_eq!(content, "NEW");

    let (reply, content) = interrupted("somebody else");
    reply.fails("interrupted").has("changed: unknown");
    assert_eq!(content, "somebody else");
}

#[test]
fn an_edit_as_root_shows_nothing_of_a_private_file_and_keeps_it_private() {
    let place = Place::new(Kind::Ssh);
    place.sh("printf 'for root only\\nport=1\\n' >conf; sudo chown root conf; sudo chmod 600 conf");
    let mut server = place.user.serve(&[]);
    let edit = |old: &str| json!({"file_path": place.path("conf"), "old_string": old, "new_string": "port=2", "as_root": true});
    server.call("file_edit", edit("for root onlx")).fails("no_match").lacks("for root");
    server.call("file_edit", edit("port=1")).previews().has("as_root: true").lacks("for root");
    server.confirm("file_edit", edit("port=1")).succeeded().lacks("for root");
    assert_eq!(place.sh("sudo cat conf; stat -c '%a %U' conf"), "for root only\nport=2\n600 root\n");
}
