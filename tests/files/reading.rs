//! Reading files and listing folders.

use crate::support::json;
use crate::support::places::{Kind, Place};

crate::in_every_place!(pages, large_files, listings);

fn pages(place: &Place) {
    let server = &mut place.serve();
    place.sh(r"seq 5 >five; : >empty; printf '\211PNG\r\n\0\0' >logo; printf 'caf\351\r\nb' >old");
    place.sh(r"printf '%01023d\303\251\n%01999d\303\251z\n' 0 0 >edge");
    let mut read = |name: &str, offset: u32, limit: u32| {
        place.call(server, "file_read", json!({"filePath": place.path(name), "offset": offset, "limit": limit}))
    };
    assert_eq!(read("five", 3, 9).text, "     4\t4\n     5\t5");
    assert_eq!(read("five", 1, 1).text, "     2\t2\nnote: Lines 2 to 2 of 5.\nnext_offset: 2");
    read("five", 5, 1).ok().has("ends at line 5");
    read("empty", 0, 1).ok().has("is empty");
    read("logo", 0, 1).fails("binary_file").has("PNG image, 8B");
    read("none", 0, 1).fails("not_found");
    read("", 0, 1).fails("invalid_argument").has("is a folder");
    read("old", 0, 9).has("caf\u{fffd}\n").has("CRLF").has("no final newline");
    read("edge", 0, 9).has("0é\n").has("0[... 3 bytes cut ...]").lacks("\u{fffd}");
}

fn large_files(place: &Place) {
    let server = &mut place.serve();
    place.sh("seq 400000 >log; { head -c 3000000 /dev/zero | tr '\\0' x; echo; echo after; } >wide");
    let mut read = |name: &str, offset: u32| {
        place.call(server, "file_read", json!({"file_path": place.path(name), "offset": offset, "limit": 100_000}))
    };
    let page = read("log", 300_000).ok().has(" 300001\t300001\n").lacks("cut");
    let next = page.field("next_offset");
    assert!(page.text.len() <= 40_000 && page.text.contains(&format!("\t{next}\nnote: ")));
    assert_eq!(read("log", 399_999).text, " 400000\t400000");
    read("log", 900_000).ok().has("ends before that offset");
    assert_eq!(read("wide", 0).has("bytes cut").field("next_offset"), "1");
    assert_eq!(read("wide", 1).text, "     2\tafter");
}

fn listings(place: &Place) {
    let server = &mut place.serve();
    place.sh("mkdir node_modules src many; printf abc >run; chmod 750 run; : >a.log; ln -s run link; cd many; touch $(seq 130)");
    let mut list = |name: &str| place.call(server, "file_ls", json!({"path": place.path(name), "ignore": ["*.log"]}));
    let listed = list("").ok().has("src/\td").has("ignored: 2, with node_modules").lacks("a.log");
    assert_eq!(
        [("run", "mode"), ("run", "size"), ("link", "link_to")].map(|(row, column)| listed.cell(row, column)),
        ["-rwxr-x---", "3B", "run"]
    );
    list("many").has("entries (100)").has("30 more entries");
    list("src").has("entries: none");
    list("run").has("entries (1)");
    list("none").fails("not_found");
}

#[test]
fn the_end_of_a_hundred_megabytes_is_read() {
    let place = Place::new(Kind::Local);
    place.sh("yes $(printf %099d 0) | head -n 1000000 >log; echo last >>log");
    let page = place.serve().call("file_read", json!({"file_path": place.path("log"), "offset": 1_000_000}));
    assert_eq!(page.text, " 1000001\tlast");
}
