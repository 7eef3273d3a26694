//! Searching files.

use crate::support::places::Place;
use crate::support::{User, Value, json};

crate::in_every_place!(searches);

fn searches(place: &Place) {
    let server = &mut place.serve();
    place.sh(r"mkdir src node_modules; for f in a.ts src/b.tsx c.js node_modules/d.ts; do printf 'one\r\nlet Total = 1\r\n' >$f; done");
    place.sh(r"printf 'Total\0' >blob; echo Total >.env; seq 300 >numbers");
    let mut grep = |inside: &str, mut arguments: Value| {
        arguments["path"] = json!(place.path(inside));
        let mut reply = place.call(server, "file_grep", arguments);
        reply.text = reply.text.replace(&place.path(""), "");
        reply
    };
    let typed = grep("", json!({"pattern": r"total = \d$", "include": "*.{ts,tsx}", "caseInsensitive": true}));
    assert_eq!(typed.text, "a.ts:2:let Total = 1\nsrc/b.tsx:2:let Total = 1");
    assert_eq!(grep("", json!({"pattern": "one|two", "include": ".js"})).text, "c.js:1:one");
    assert_eq!(grep("", json!({"pattern": "Total"})).text.lines().count(), 3);
    assert_eq!(grep("numbers", json!({"pattern": "^30+$"})).text, "numbers:30:30\nnumbers:300:300");
    grep("", json!({"pattern": r"^\d+$"})).has("numbers:100:").lacks("numbers:101:").has("more matches than these 100");
    grep("", json!({"pattern": r"^\d+$", "maxResults": 300})).lacks("more matches");
    grep("", json!({"pattern": "total"})).ok().has("No matches.");
    grep("", json!({"pattern": "("})).fails("invalid_argument").has("unclosed group");
    grep(".env", json!({"pattern": "T"})).fails("protected");
    grep("none", json!({"pattern": "T"})).fails("not_found");
}

#[test]
fn a_pattern_in_greps_own_dialect_that_misses_says_why() {
    let user = User::new();
    let file = user.write("list", "one\n");
    user.serve(&[]).call("file_grep", json!({"pattern": r"zz\|one", "path": file})).ok().has("write a|b");
}
