//! Writing and editing change what was asked, and no other byte.

use super::undo;
use crate::support::json;
use crate::support::places::{Kind, Place};

crate::in_every_place!(edits, writes);

fn edits(place: &Place) {
    let server = &mut place.serve();
    let change = |name: &str, old: &str, new: &str| {
        place.aim(json!({"filePath": place.path(name), "oldString": old, "newString": new}))
    };
    place.sh(r"printf 'x: 1 \ny: 2\ncmd: X' >a; chmod 750 a; printf 'a=1\r\nb=2\r\n' >dos; ln -s dos link; echo mine >dos.backup");
    place.sh(r"printf '\377\376a\0\r\0\n\0' >wide; printf 'a\0' >blob");
    server
        .call("file_edit", change("a", "x: 1\ny: 2", ""))
        .fails("no_match")
        .has("Line 1 has a trailing space")
        .has("2\ty: 2");
    server.call("file_edit", change("a", ": ", "=")).fails("ambiguous").has("3 times, first on lines 1, 2, 3");
    server.call("file_edit", change("blob", "a", "b")).fails("binary_file");
    server.call("file_edit", change("none", "a", "b")).fails("not_found");

    let edited = server.call("file_edit", change("a", "X", "echo $$HOME")).succeeded();
    assert_eq!(place.sh("stat -c %a a; cat a"), "750\nx: 1 \ny: 2\ncmd: echo $$HOME");
    undo(server, &edited).succeeded();
    let mut everywhere = change("a", ": ", "=");
    everywhere["replaceAll"] = json!(true);
    server.call("file_edit", everywhere).succeeded();
    assert_eq!(place.sh("cat a"), "x=1 \ny=2\ncmd=X");

    server.call("file_edit", change("link", "a=1\nb=2", "a=1\nb=3")).succeeded();
    assert_eq!(place.sh("readlink link; cat dos dos.backup"), "dos\na=1\r\nb=3\r\nmine\n");
    server.call("file_edit", change("wide", "a\n", "b\n")).succeeded();
    place.sh(r"printf '\377\376b\0\r\0\n\0' | cmp - wide");
}

fn writes(place: &Place) {
    let server = &mut place.serve();
    let writing = |name: &str, content: &str| place.aim(json!({"file_path": place.path(name), "content": content}));
    let content = "$HOME 'a' \\n %s `é`";
    let created = server.call("file_write", writing("new/it's $x", content)).succeeded();
    assert_eq!(place.sh(r#"cat "new/it's \$x""#), content);
    undo(server, &created).succeeded();
    server.call("file_write", writing("empty", "")).succeeded();
    assert_eq!(place.sh("ls -A; cat empty"), "empty\n");

    place.sh(r"printf '\357\273\277caf\351\r\nb\n' >old");
    server.call("file_write", writing("old", "caf\u{fffd}\nb\n")).ok().has("nothing to change");
    server.call("file_write", writing("old", "th\u{fffd}\nb\n")).fails("invalid_argument");
    server.call("file_write", writing("old", "caf\u{fffd} noir\nc\n")).succeeded();
    place.sh(r"printf '\357\273\277caf\351 noir\r\nc\n' | cmp - old");
}

#[test]
fn a_file_that_only_root_can_read_is_not_shown_by_a_miss_or_a_preview() {
    let place = Place::new(Kind::Ssh);
    place.sh(r"printf 'walnut grove\nport 1\n' >conf; chmod 600 conf; sudo chown root conf");
    let server = &mut place.user.serve(&[]);
    let change =
        |old: &str| json!({"file_path": place.path("conf"), "old_string": old, "new_string": "x", "as_root": true});
    server.call("file_edit", change("walnut grave")).fails("no_match").lacks("grove");
    server.call("file_edit", change("port 1")).previews().lacks("walnut");
    server
        .call("file_write", json!({"file_path": place.path("conf"), "content": "x", "as_root": true}))
        .previews()
        .lacks("walnut");
}
