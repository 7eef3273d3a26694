use super::*;

const PYTHON: &str = r#"Traceback (most recent call last):
  File "app.py", line 3, in <module>
    main()
KeyError: 'port'"#;

/// Between info lines and among stdout's, the trace is one error event, selected whole.
fn assert_one_error(trace: &str) {
    let mut bytes = line(STDERR, 0, "INFO ok");
    for (at, text) in trace.split('\n').enumerate() {
        bytes.extend(line(STDERR, at, text));
        bytes.extend(line(STDOUT, at, "tick"));
    }
    bytes.extend([line(STDERR, 100, "listening"), line(STDERR, 101, "INFO ok")].concat());
    let last_line = format!("^{}$", regex::escape(trace.lines().last().unwrap()));
    for query in [errors(), grep(&last_line), Query { tail: Some(1), ..errors() }] {
        assert_eq!(read(&bytes, &query).text, format!("2026-03-09 (UTC)\n10:00:00 {trace}\n"));
    }
}

#[test]
fn python() {
    assert_one_error(PYTHON);
    assert_one_error(&format!("ERROR:shop:request died\n{PYTHON}"));
    assert_one_error(&PYTHON.replace("KeyError: 'port'", "shop.NotFound: 7"));
    assert_one_error(&format!(
        "{PYTHON}\n\nDuring handling of the above exception, another exception occurred:\n\n{PYTHON}"
    ));
}

#[test]
fn java() {
    let trace = "java.lang.IllegalStateException: no pool
Detail on a second line
\tat com.shop.Db.open(Db.java:12)
Caused by: java.net.ConnectException: Connection refused
\tat java.base/sun.nio.ch.Net.connect(Native Method)
\t... 3 more";
    assert_one_error(trace);
    assert_one_error(&format!("Exception in thread \"main\" {trace}"));
    assert_one_error(&format!("WARN [main] retrying\n\n{trace}"));
}

#[test]
fn go() {
    let stack = "goroutine 1 [running]:
main.load(0x0)
\t/src/main.go:12 +0x1d
created by main.main in goroutine 1
\t/src/main.go:5 +0x25";
    assert_one_error(&format!(
        "panic: runtime error: nil pointer\n[signal SIGSEGV: code=0x1]\n\n{stack}\n\n{stack}\nexit status 2"
    ));
    assert_one_error(&format!("http: panic serving 10.0.0.1:5000: boom\n{stack}"));
}

#[test]
fn node() {
    assert_one_error("TypeError: x is not a function\n    at run (/app/a.js:3:9)");
    assert_one_error("Oops, no config\n    at run (/app/a.js:3:9)");
    assert_one_error(
        "/app/a.js:3
    throw problem;
    ^

Error: boom
    at run (/app/a.js:3:9)
    at node:internal/main:28:49 {
  code: 'E_BOOM'
}

Node.js v22.1.0",
    );
}

#[test]
fn dotnet() {
    assert_one_error(
        "Unhandled exception. System.InvalidOperationException: no pool
 ---> System.Net.Sockets.SocketException (111): Connection refused
   at Shop.Db.Open() in /src/Db.cs:line 12
   --- End of inner exception stack trace ---
--- End of stack trace from previous location ---
   at Program.Main()",
    );
    assert_one_error("fail: Shop.Db[0]\n      No pool\n      System.Exception: x\n         at Db.Open()");
}

#[test]
fn ruby() {
    assert_one_error("app.rb:3:in 'Shop#run': no pool (Shop::Down)\n\tfrom app.rb:7:in '<main>'");
    assert_one_error("NoMethodError (undefined method):\n\napp/models/order.rb:3:in `total'");
}

#[test]
fn rust() {
    assert_one_error(
        "thread 'main' (1) panicked at src/main.rs:2:5:
no pool
stack backtrace:
   0: shop::main
             at ./src/main.rs:2:5
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.",
    );
    assert_one_error("Error: no pool\n\nCaused by:\n    host is down");
}

#[test]
fn php() {
    assert_one_error(
        "PHP Fatal error:  Uncaught Exception: no pool in /app/a.php:3
Stack trace:
#0 /app/a.php(7): run()
#1 {main}
  thrown in /app/a.php on line 3",
    );
}

#[test]
fn postgres_details() {
    assert_one_error("[27] ERROR:  no such table\n[27] STATEMENT:  SELECT 1\n\tFROM orders");
}

#[test]
fn frames_are_not_attached_to_an_info_line() {
    let report = read(&log(["INFO ok", "\tat com.shop.Db.open(Db.java:12)"]), &errors());
    assert_eq!(body(&report), ["10:00:00 \tat com.shop.Db.open(Db.java:12)"]);
}

#[test]
fn what_follows_an_error_is_not_swallowed() {
    let bytes = [log(["ERROR one", "plain", "ERROR two"]), line(STDOUT, 9000, "  later")].concat();
    assert_eq!(body(&read(&bytes, &errors())), ["10:00:00 ERROR one", "10:00:00 ERROR two"]);
    assert_eq!(body(&read(&bytes, &folded())).len(), 4);
}

#[test]
fn repeated_traces_fold() {
    let report = read(&log(PYTHON.lines().cycle().take(40)), &folded());
    assert_eq!(body(&report).join("\n"), format!("10:00:00 (10x, last 10:00:00) {PYTHON}"));
}
