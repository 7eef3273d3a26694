//! Secrets in files are never shown, found, lost or moved.

use crate::support::places::{Kind, Place};
use crate::support::{Reply, Server, json};

crate::in_every_place!(round_trips);

const PLUM: &str = "plum-Otter-4471";
const KEY_LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";

fn without_numbers(page: &Reply) -> String {
    page.text.lines().filter_map(|line| Some(format!("{}\n", line.split_once('\t')?.1))).collect()
}

fn write(place: &Place, server: &mut Server, name: &str, content: &str) -> Reply {
    place.call(server, "file_write", json!({"file_path": place.path(name), "content": content})).lacks(PLUM)
}

fn round_trips(place: &Place) {
    let server = &mut place.serve();
    place.sh(&format!("printf 'A=1\\nDB_PASSWORD={PLUM}\\n' >conf"));
    let shown = without_numbers(&place.call(server, "file_read", json!({"file_path": place.path("conf")})).lacks(PLUM));
    write(place, server, "conf", &shown.replace("A=1", "A=2")).succeeded();
    assert_eq!(place.sh("cat conf"), format!("A=2\nDB_PASSWORD={PLUM}\n"));

    write(place, server, "other", &shown).fails("mask_misplaced");
    write(place, server, "conf", &shown.replace("DB_PASSWORD", "API_TOKEN")).fails("mask_misplaced");
    for (old, code) in [("plum-Ott", "no_match"), ("=<sec", "mask_misplaced"), ("PASSWORD", "mask_misplaced")] {
        let change = json!({"file_path": place.path("conf"), "old_string": old, "new_string": "X"});
        place.call(server, "file_edit", change).fails(code).lacks(PLUM);
    }
    let mut grep = |pattern: &str| place.call(server, "file_grep", json!({"path": place.folder, "pattern": pattern}));
    assert_eq!(grep("plum-Ott").has("No matches.").text, grep("pear-Ott").text);
    grep("PASSWORD").has("conf:2:DB_PASSWORD=<secret:");
    grep("<secret:").has("conf:2:");

    place.sh("echo DB_PASSWORD=quince-Heron-9034 >conf");
    write(place, server, "conf", &shown).fails("mask_stale");
    write(place, server, "conf", "A=1\n").succeeded().has("Removes the secret in `DB_PASSWORD`").lacks("quince");
    assert_eq!(place.sh("ls"), "conf\n");
}

#[test]
fn line_numbers_change_no_mask() {
    let place = Place::new(Kind::Local);
    let key = format!("-----BEGIN PRIVATE KEY-----\n\n{KEY_LINE}\n-----END PRIVATE KEY-----\n");
    place.user.write("scratch/conf", format!("passwd: files\nPASS: TestLogin\npassword: |\n  {PLUM}\nnext: 1\n{key}"));
    let server = &mut place.serve();
    let page = server.call("file_read", json!({"file_path": place.path("conf")})).lacks(PLUM).lacks("MIIE");
    write(&place, server, "conf", &without_numbers(&page.has("     7\t\n"))).has("nothing to change");
}

#[test]
fn a_page_that_starts_inside_a_key_is_masked() {
    let place = Place::new(Kind::Local);
    place.sh(&format!("{{ seq 300000; echo -----BEGIN PRIVATE KEY-----; echo {KEY_LINE}; echo {KEY_LINE}; }} >log"));
    let page = json!({"file_path": place.path("log"), "offset": 300_002, "limit": 1});
    place.serve().call("file_read", page).has(" 300003\t<secret:").lacks("MIIE");
}
