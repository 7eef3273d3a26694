//! Moving, deleting, making folders and changing modes, and taking each back.

use super::undo;
use crate::support::json;
use crate::support::places::{Kind, Place};
use crate::support::{Engine, User, lab};

crate::in_every_place!(moves, deletes, folders_and_modes);

const ODD: &str = "-it's \"$HOME\" \\t*\né";
const ODD_IN_SHELL: &str = "'./-it'\\''s \"$HOME\" \\t*\né'";

fn moves(place: &Place) {
    let server = &mut place.serve();
    let moving = |from: &str, to: &str, overwrite: bool| {
        place.aim(json!({"source": place.path(from), "destination": place.path(to), "overwrite": overwrite}))
    };
    place.sh("printf 1 >a; printf 2 >b; chmod 600 b; mkdir d");
    server.call("file_move", moving("a", "b", false)).fails("conflict").has("overwrite=true");
    server.call("file_move", moving("a", "d", true)).fails("conflict").has("d/a");
    server.call("file_move", moving("d", "d/e", false)).fails("invalid_argument");
    server.call("file_move", moving("none", "c", false)).fails("not_found");
    assert_eq!(place.sh("cat a b"), "12");

    let replaced = server.call("file_move", moving("a", "b", true));
    assert_eq!(place.sh("cat b; ls -A"), "1b\nd\n", "{}", replaced.text);
    let undone = undo(server, &replaced);
    assert_eq!(place.sh("cat a b; stat -c %a b; ls -A"), "12600\na\nb\nd\n", "{}", undone.text);
    let redone = undo(server, &undone);
    assert_eq!(place.sh("cat b; ls -A"), "1b\nd\n", "{}", redone.text);

    let moved = server.call("file_move", moving("b", &format!("new/deep/{ODD}"), false));
    assert_eq!(place.sh(&format!("cd new/deep; cat {ODD_IN_SHELL}")), "1");
    undo(server, &moved).succeeded();
    assert_eq!(place.sh("ls -A"), "b\nd\n");

    let moved = server.call("file_move", moving("b", "d/", false));
    place.sh("printf 3 >d/b");
    undo(server, &moved).fails("changed_since");
}

fn deletes(place: &Place) {
    let server = &mut place.serve();
    let deleting = |path: &str, recursive: bool| place.aim(json!({"path": place.path(path), "recursive": recursive}));
    place.sh(&format!(
        "mkdir -p d/empty kept; echo k >kept/k; ln -s kept link; cd d; printf 'a\\0\\377' >{ODD_IN_SHELL}; echo x >x; \
         chmod 751 x; touch -t 200102030405 x; ln x hard; ln -s ../kept out; ln -s /nowhere dangling"
    ));
    let survey = "find . -exec stat -c '%n %f %u %h' {} + | sort; stat -c %Y d/x; cat d/-* d/hard | od -c";
    let before = place.sh(survey);
    server.call("file_delete", deleting("d", false)).fails("conflict").has("recursive=true");
    let deleted = server.call("file_delete", deleting("d", true));
    assert_eq!(place.sh("ls -A . kept"), ".:\nkept\nlink\n\nkept:\nk\n", "{}", deleted.text);
    let undone = undo(server, &deleted).succeeded();
    assert_eq!(place.sh(survey), before);
    let redone = undo(server, &undone).succeeded();
    place.sh("mkdir d");
    undo(server, &redone).fails("changed_since").has("now exists");

    let unlinked = server.call("file_delete", deleting("link/", true));
    assert_eq!(place.sh("ls -A . kept"), ".:\nd\nkept\n\nkept:\nk\n");
    undo(server, &unlinked).succeeded();
    assert_eq!(place.sh("readlink link"), "kept\n");

    place.sh(&format!("echo odd >{ODD_IN_SHELL}"));
    let deleted = server.call("file_delete", deleting(ODD, false));
    undo(server, &deleted).succeeded();
    assert_eq!(place.sh("cat ./-*"), "odd\n");
}

fn folders_and_modes(place: &Place) {
    let server = &mut place.serve();
    let made = place.call(server, "file_mkdir", json!({"path": place.path("a/b/c")}));
    place.call(server, "file_mkdir", json!({"path": place.path("a/b")})).ok().has("exists already");
    place.sh("touch a/b/c/new");
    undo(server, &made).fails("changed_since").has("now holds new");
    place.sh("mv a/b/c/new a");
    undo(server, &made).succeeded();
    assert_eq!(place.sh("find ."), ".\n./a\n./a/new\n");
    place.call(server, "file_mkdir", json!({"path": place.path("a/new/x")})).fails("invalid_argument");

    place.sh("chmod 640 a/new; ln -s a/new link; chmod 2775 a; ln -s loop loop");
    let mode = |path: &str, mode: &str| place.aim(json!({"path": place.path(path), "mode": mode}));
    let changed = server.call("file_chmod", mode("link", "u+x,g-r"));
    assert_eq!(place.sh("stat -c %a a/new"), "700\n");
    undo(server, &changed).succeeded();
    let changed = place.call(server, "file_chmod", json!({"path": place.path("a"), "mode": 750})).succeeded();
    assert_eq!(place.sh("stat -c %a a/new a; chmod 700 a"), "640\n750\n");
    undo(server, &changed).fails("changed_since").has("is now 0700");
    server.call("file_chmod", mode("a", "rwx")).fails("invalid_argument");
    server.call("file_chmod", mode("loop", "600")).fails("invalid_argument").has("loop of links");
}

#[test]
fn a_delete_that_cannot_be_kept_needs_a_person() {
    let place = Place::new(Kind::BusyBox);
    let server = &mut place.user.serve(&["--approval", "auto"]);
    place.sh("mkdir big app; dd if=/dev/zero of=big/data bs=1M count=17; echo A=1 >app/.env; echo x >small");
    let mut delete = |path| place.call(server, "file_delete", json!({"path": place.path(path), "recursive": true}));
    delete("big").previews().has("risk: destructive").has("1 entry, 17").has("undo: not possible");
    delete("app").previews().has("risk: destructive").has("protected files");
    delete("small").succeeded();
    assert_eq!(place.sh("ls"), "app\nbig\n");
}

#[test]
fn a_preview_does_not_confirm_a_delete_of_something_else() {
    let place = Place::new(Kind::BusyBox);
    let server = &mut place.user.serve(&[]);
    place.sh("mkdir d; echo 1 >d/a; touch -t 200102030405 d/a");
    let arguments = json!({"path": place.path("d"), "recursive": true, "confirm": true});
    place.call(server, "file_delete", arguments.clone()).previews();
    place.sh("echo 2 >d/a; touch -t 200102030405 d/a");
    place.call(server, "file_delete", arguments.clone()).previews();
    place.call(server, "file_delete", arguments).succeeded();
}

#[test]
fn a_delete_that_fails_halfway_puts_back_what_it_took() {
    let place = Place::new(Kind::Ssh);
    place.sh("mkdir -p d/locked; echo 1 >d/a; echo 2 >d/locked/b; chmod 755 d/locked; sudo chown -R root d/locked");
    let arguments = json!({"path": place.path("d"), "recursive": true});
    place.serve().call("file_delete", arguments).fails("permission_denied").has("changed: no");
    assert_eq!(place.sh("cat d/a d/locked/b"), "1\n2\n");
}

#[test]
fn what_this_user_cannot_write_is_refused_before_anyone_is_asked() {
    let place = Place::new(Kind::Ssh);
    place.sh("mkdir -m 755 locked; echo 1 >locked/a; chmod 644 locked/a; sudo chown -R root locked");
    let server = &mut place.user.serve(&["--approval", "strict"]);
    for (tool, arguments) in [
        ("file_edit", json!({"file_path": place.path("locked/a"), "old_string": "1", "new_string": "2"})),
        ("file_write", json!({"file_path": place.path("locked/new/b"), "content": "2"})),
        ("file_delete", json!({"file_path": place.path("locked/a")})),
        ("file_move", json!({"source": place.path("locked/a"), "destination": place.path("a")})),
        ("file_chmod", json!({"path": place.path("locked/a"), "mode": "600"})),
    ] {
        place.call(server, tool, arguments).fails("permission_denied").has("locked").has("as_root");
    }
    server.call("list_operations", json!({})).lacks("op_");
}

#[test]
fn a_read_only_file_system_is_named_and_root_is_not_offered() {
    for image in ["lab/debian", "lab/busybox"] {
        let container = Engine::Local.run_image(&["--read-only", image, "sh", "-c", lab::IDLE]);
        let write = json!({"container": container.name, "file_path": "/etc/x", "content": "x"});
        let refusal = User::new().serve(&["--approval", "off"]).call("file_write", write);
        refusal.fails("file_error").has("read-only").has("changed: no").lacks("as_root").lacks("line ");
    }
}

#[test]
fn a_move_over_a_file_is_previewed() {
    let place = Place::new(Kind::Local);
    place.sh("printf 1 >a; printf 2 >b");
    let server = &mut place.user.serve(&[]);
    let call = json!({"source": place.path("a"), "destination": place.path("b"), "overwrite": true, "confirm": true});
    server.call("file_move", call.clone()).previews().has(&place.path("b"));
    assert_eq!(place.sh("cat a b"), "12");
    server.call("file_move", call).succeeded();
    assert_eq!(place.sh("cat b; ls -A"), "1b\n");
}
