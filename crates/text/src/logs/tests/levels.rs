use super::*;

fn level_of(text: &str) -> Level {
    let passes = |level| !read(&log([text]), &Query { level: Some(level), ..raw() }).text.is_empty();
    [Level::Error, Level::Warn, Level::Info].into_iter().find(|&l| passes(l)).unwrap_or(Level::Debug)
}

fn assert_levels(expected: Level, lines: &str) {
    let wrong: Vec<_> = lines.lines().filter(|line| level_of(line) != expected).collect();
    assert!(wrong.is_empty(), "not {expected:?}: {wrong:#?}");
}

#[test]
fn colour_codes_do_not_hide_a_level() {
    assert_eq!(level_of("\x1b[31mERROR\x1b[0m x"), Level::Error);
}

#[test]
fn stated_errors() {
    assert_levels(
        Level::Error,
        r#"ERROR x
FATAL: x
ERRO[0003] x
CRITICAL:root:x
fail: Shop.Orders[0]
npm ERR! x
2026-03-09 10:00:00,123 - shop.orders - ERROR - x
2026-03-09 10:00:00,123 - shop - CRITICAL - x
10:00:00.123 [main thread] SEVERE c.e.Shop - x
[2026-03-09 10:00:00] production.CRITICAL: x
[10:00:00] [Server thread/SEVERE]: x
[10:00:00 ERR] x
3:04PM ERR x
E0309 10:00:00.000000       1 main.go:12] x
2026/03/09 10:00:00 [crit] 7#7: *1 x
nginx: [emerg] x
[Mon Mar 09 10:00:00.1 2026] [core:crit] [pid 1] x
2026-03-09 10:00:00.000 UTC [27] shop@orders FATAL:  x
2026-03-09T10:00:00.000000Z 0 [ERROR] [MY-010119] [Server] x
1:M 09 Mar 2026 10:00:00.000 # Failed opening the RDB file
Mar  9 10:00:00 nas sshd[12]: crit: x
Mar  9 10:00:00 nas daemon.err x
<11>x
{"msg":"x \"level\":\"info\"","inner":{"level":"info"},"level":"crit"}
{"level":50,"msg":"x"}
{"severity": "CRITICAL"}
{"t":{"$date":"2026"},"s":"F","msg":"x"}
time="2026-03-09 10:00" msg="level=info x" level=crit
10.0.0.1 - - [09/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 502 12 "-" "curl"
INFO:     10.0.0.1:5000 - "GET /a HTTP/1.1" 500 Internal Server Error
[GIN] 2026/03/09 - 10:00:00 | 503 | 1ms | GET "/a"
POST /a 500 3.1 ms - 12"#,
    );
}

#[test]
fn stated_warnings() {
    assert_levels(
        Level::Warn,
        r#" WARN shop: connection refused
[Warn] HttpClient: request failed
2026-03-09 10:00:00.1|Warn|HttpClient|x
2026-03-09T10:00:00Z WRN x error="refused"
2026-03-09T10:00:00.000Z	warn	x
2026-03-09 10:00:00 0 [Warning] Aborted connection
2026-03-09 10:00:00 [warning  ] x
2026-03-09T10:00:00Z W! x
W0309 10:00:00.000000 1 main.go:12] x
1:M 09 Mar 2026 10:00:00.000 # Memory overcommit is off
PHP Warning:  x
{"level":40}
ts=1 lvl=warn err="refused""#,
    );
}

#[test]
fn stated_debug() {
    assert_levels(Level::Debug, "DEBUG error x\n[trace] x\n{\"level\":20}\nlevel=debug failed=1");
}

#[test]
fn words_in_the_message_give_no_level() {
    assert_levels(
        Level::Info,
        r#"INFO no error seen
[info] ERROR counter reset
2026-03-09 10:00:00.000 UTC [1] LOG:  could not receive data
1:M 09 Mar 2026 10:00:00.000 * Error log opened
{"level":"info","msg":"ERROR: connection refused"}
level=info msg="level=error"
10.0.0.1 - - [09/Mar/2026:10:00:00 +0000] "GET /error HTTP/1.1" 200 500
switching to WARN soon
the default is level=debug
debug mode is off
finished with no error
writing to /var/log/error.log
12 passed, 0 failed
ok=3 failed=0 unreachable=0
{"done":true,"error":null}"#,
    );
}

#[test]
fn plain_failures_count_as_errors() {
    assert_levels(
        Level::Error,
        "dial tcp 10.0.0.2:5432: connect: connection refused
mkdir: /data: Permission denied
exec /app: exec format error
caught FooException: x
sh: 1: node: not found
open /etc/app.conf: no such file or directory
bind: address already in use
connect ECONNREFUSED 127.0.0.1:6379
Segmentation fault (core dumped)",
    );
}

#[test]
fn prose_with_a_url_stays_intact() {
    let text = "fetch failed for /p?a=1&b=2 404";
    assert_eq!(body(&read(&log([text]), &folded())), [format!("10:00:00 {text}")]);
}
