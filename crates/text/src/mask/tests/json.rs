use serde_json::{Value, json};

use super::*;

fn config(secret: impl Fn(&str) -> String) -> Value {
    json!({
        "Env": [
            format!("DB_PASSWORD={}", secret("two words\nand a line")),
            format!("DSN=pg://u:{}@db/x", secret("quince-001")),
            "PASSWORD_FILE=/run/secrets/db",
            "PWD=/srv",
        ],
        "Cmd": ["redis-server", "--requirepass", secret("quince 002"), "--port", "1"],
        "Entrypoint": ["sh", "-c", format!("PGPASSWORD={} psql -h db", secret("quince-003"))],
        "Healthcheck": {"Test": ["CMD", "mysqladmin", "ping", format!("-p{}", secret("quince-004"))]},
        "Args": ["/usr/bin/redis-cli", "-a", secret("quince-005"), "ping"],
        "Labels": {"homepage.widget.password": secret("quince-006"), "auth.enabled": "true"},
        "Variables": [{"key": "API_TOKEN", "value": secret("quince-007")}, {"name": "MODE", "value": "blue-green"}],
        "Headers": {"Authorization": [format!("Bearer {}", secret("quince-008"))]},
    })
}

#[test]
fn masks_by_key_and_position() {
    let mut value = config(str::to_owned);
    for _ in 0..2 {
        masker(&[]).mask_json(&mut value);
        assert_eq!(value, config(mask_of));
    }
}

#[test]
fn learns_what_it_would_mask() {
    let secrets = secrets_in_json(&config(str::to_owned));
    assert_eq!(secrets.len(), 9);
    assert!(secrets.contains(&Secret::new("quince 002").unwrap()));
}

#[test]
fn masks_keys_and_numeric_passwords() {
    let mut value = json!({PLUM: [PLUM], "password": 1234, "max_tokens": 4096, "secret": true});
    masker(&[PLUM]).mask_json(&mut value);
    assert_eq!(
        value,
        json!({mask_of(PLUM): [mask_of(PLUM)], "password": mask_of("1234"), "max_tokens": 4096, "secret": true})
    );
}
