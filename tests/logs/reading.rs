use super::{logs, messages};
use crate::support::lab::unique;
use crate::support::*;

const TRACE: &str =
    "Traceback (most recent call last):\n  File \"app.py\", line 3, in <module>\n    run()\nValueError: no such order";

#[test]
fn levels_and_traces_are_read_from_every_kind_of_stream() {
    let lines =
        format!("INFO no error seen\n\x1b[31mERROR\x1b[0m x\nfetch failed for /p?a=1&b=2 404\nINFO ok\n{TRACE}\n");
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        for option in ["--log-driver=json-file", "--log-driver=local", "--tty"] {
            let container = engine.finished(&[option], &format!("printf '{lines}' >&2"));
            let name = &container.name;
            let all = logs(&mut server, name, json!({})).ok().lacks("\x1b").lacks("\r");
            all.has(" INFO no error seen\n").has(" fetch failed for /p?a=1&b=2 404\n");
            logs(&mut server, name, json!({"level": "error"})).has("ERROR x").has(TRACE).lacks("INFO");
            logs(&mut server, name, json!({"grep": "APP\\.py"})).has(TRACE).lacks("INFO");
            // The Engine's own tail of one would be the trace's last line.
            logs(&mut server, name, json!({"tail": 1})).has(TRACE).lacks("INFO");
        }
    }
}

#[test]
fn a_log_with_nothing_to_show_says_why() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let unlogged = engine.finished(&["--log-driver=none"], "echo lost");
        logs(&mut server, &unlogged.name, json!({})).fails("docker_error").has("`none`");
        let unstarted = engine.created(&[], "true");
        logs(&mut server, &unstarted.name, json!({})).ok().has("empty");
        let brief = engine.finished(&[], "echo one; printf two >&2");
        let mut ask = |arguments| logs(&mut server, &brief.name, arguments);
        ask(json!({})).ok().has(" one").has(" two");
        ask(json!({"grep": "three"})).ok().has("No line matches, of 2");
        ask(json!({"until": "2d"})).ok().has("No lines in that window");
        ask(json!({"grep": "a("})).fails("invalid_argument").has("backslash");
        ask(json!({"since": "soon"})).fails("invalid_argument").has("30m");
        ask(json!({"since": "1h", "until": "2h"})).fails("invalid_argument").has("Swap");
    }
}

#[test]
fn a_stack_is_merged_in_time_order() {
    for engine in Engine::BOTH {
        let ((_user, mut server), stack) = (engine.served(), unique("shop"));
        let [web, _db] = ["web", "db"].map(|name| {
            let container = engine.service(&stack, name, &[], &format!("echo {name} is up"));
            container.docker("wait");
            container
        });
        let mute = engine.service(&stack, "mute", &["--log-driver=none"], "true");
        web.docker("start");
        web.docker("wait");
        let merged = logs(&mut server, &stack, json!({"raw": true})).ok().has(&mute.name);
        assert_eq!(messages(&merged), ["web | web is up", "db | db is up", "web | web is up"]);
        assert_eq!(messages(&logs(&mut server, &stack, json!({"service": "db"}))), ["db is up"]);
        logs(&mut server, &stack, json!({"service": "wbe"})).fails("not_found").has("`web`");
    }
}

#[test]
fn since_until_and_tail_work_together() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let container =
            engine.finished(&[], "for word in ash birch cedar elm fir oak; do echo $word; sleep 0.05; done");
        let stamped = engine.docker(&["logs", "--timestamps", &container.name]);
        let times: Vec<&str> = stamped.lines().map(|line| line.split_once(' ').unwrap().0).collect();
        let words = ["ash", "birch", "cedar", "elm", "fir", "oak"];
        // Lines that the Engine read at once could share a time.
        let within: Vec<&str> =
            (0..6).filter(|&line| (times[1]..=times[4]).contains(&times[line])).map(|line| words[line]).collect();
        for tail in [0, 2, 50] {
            let reply = logs(&mut server, &container.name, json!({"since": times[1], "until": times[4], "tail": tail}));
            let skipped = if tail == 2 { within.len() - 2 } else { 0 };
            assert_eq!(messages(&reply), within[skipped..], "tail {tail} on {engine:?}");
        }
        assert_eq!(messages(&logs(&mut server, &container.name, json!({"since": "1h"}))), words);
    }
}

#[test]
fn rare_errors_survive_ten_thousand_lines() {
    let script = r#"seq 10000 | awk '
        $1 == 1234 { print "ERROR disk full on /data"; next }
        $1 == 7777 { print "ERROR payment gateway refused"; next }
        { print "INFO GET /items/" $1 " 200 " $1 % 97 "ms" }'"#;
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.finished(&[], script));
        let mut ask = |arguments| logs(&mut server, &container.name, arguments).ok();
        let folded = ask(json!({"tail": 0})).has("disk full").has("gateway refused").has("(9998x");
        assert!(folded.text.len() < 3_000, "{}", folded.text);
        assert_eq!(messages(&ask(json!({"level": "error"}))).len(), 2);
        ask(json!({})).has("(200x").has("cut: ");

        let raw = ask(json!({"raw": true, "tail": 2}));
        assert_eq!(messages(&raw), ["INFO GET /items/9999 200 8ms", "INFO GET /items/10000 200 9ms"]);
        let raw = ask(json!({"raw": true, "tail": 0})).has("/items/10000 ").has("until=");
        assert!(raw.text.len() <= 10_000);
    }
}
