use crate::support::systemd::Systemd;
use crate::support::*;

const SECRET: &str = "Zq7vKp2mXw9LbT4c";
const KEY_LINE: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gt";

#[test]
fn the_journal_is_masked_then_searched_and_folded() {
    let mut host = Systemd::shared();
    let unit = host.service(&format!(
        "Type=oneshot\nRemainAfterExit=yes\nSyslogIdentifier=shop\nExecStart=/bin/sh -c 'echo DB_PASSWORD={SECRET}; \
         echo -----BEGIN OPENSSH PRIVATE KEY-----; echo {KEY_LINE}; echo -----END OPENSSH PRIVATE KEY-----; \
         echo ERROR disk on fire; seq -f \"served request %%g\" 500; sleep 1'"
    ));
    host.sh(&format!("systemctl start {unit} && journalctl --sync"));
    let (_user, mut server) = host.serve("root", "ask");
    let mut read = |mut arguments: Value| {
        arguments["unit"] = json!(unit);
        server.call("server_journal", arguments)
    };
    let all = read(json!({"since": "1h"})).ok().has("disk on fire").has("<secret:").lacks(SECRET).lacks(KEY_LINE);
    assert!(all.text.len() < 2_000, "{}", all.text);
    read(json!({"grep": &SECRET[..6]})).ok().has("No line matches");
    read(json!({"grep": "FIRE", "lines": 1})).ok().has("disk on fire").lacks("served");
    read(json!({"lines": 5, "raw": true})).ok().has("request 500").lacks("request 490");
    read(json!({"level": "error"})).ok().has("disk on fire").lacks("served");
    let newest = read(json!({"lines": 5, "raw": true})).text;
    let until = newest.split("until=").nth(1).unwrap().split_whitespace().next().unwrap();
    read(json!({"lines": 5, "raw": true, "until": until})).ok().has("served request");
    read(json!({"until": "2001-01-01"})).ok().lacks("served");
    read(json!({"since": "2999-01-01"})).ok().has("No entries");
    read(json!({"since": "1h", "until": "2h"})).fails("invalid_argument").has("Swap");
    read(json!({"grep": "("})).fails("invalid_argument");
}

#[test]
fn a_withheld_journal_is_not_an_empty_one() {
    let host = Systemd::shared();
    let (_user, mut server) = host.serve("ops", "ask");
    let unit = "systemd-journald";
    server.call("server_journal", json!({"unit": unit})).fails("permission_denied").has("as_root");
    server.confirm("server_journal", json!({"unit": unit, "as_root": true})).ok().has("Journal started");
}
