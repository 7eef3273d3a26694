//! The secrets in Dockhand's JSON that no general rule would know.

use quaymaster_text::mask::{Masker, Secret, secrets_in_json};
use serde_json::{Value, json};

/// Dockhand's own stand-in for a value that it does not give out.
pub const STARS: &str = "***";
const SECRET_FIELDS: [&str; 17] = [
    "tlsKey",
    "hawserToken",
    "webhookSecret",
    "webhookUrl",
    "urls",
    "sshKey",
    "sshPrivateKey",
    "sshPassphrase",
    "licenseKey",
    "bindPassword",
    "clientSecret",
    "password",
    "token",
    "secret",
    "backupCodes",
    "qrDataUrl",
    "mfaSecret",
];

/// Visits each secret string.
fn visit(value: &mut Value, is_secret: bool, each: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) if is_secret && !text.is_empty() && !text.starts_with(STARS) => each(text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, is_secret, each)),
        Value::Object(fields) => {
            let is_marked = fields.get("isSecret") == Some(&Value::Bool(true));
            let is_channel = fields.contains_key("eventTypes") || fields.contains_key("enabled");
            for (name, value) in fields {
                // A notification's address is its credential.
                let inner = match name.as_str() {
                    "config" if is_channel => value.get_mut("url"),
                    // A licence.
                    "stored" => value.get_mut("key"),
                    _ => None,
                };
                inner.into_iter().for_each(|inner| visit(inner, true, each));
                visit(
                    value,
                    is_secret || SECRET_FIELDS.contains(&name.as_str()) || (is_marked && name == "value"),
                    each,
                );
            }
        }
        _ => {}
    }
}

pub fn secrets_in(value: &Value) -> Vec<Secret> {
    let mut secrets = secrets_in_json(value);
    visit(&mut value.clone(), false, &mut |text| secrets.extend(Secret::new(text)));
    secrets
}

/// Masked, however short its secrets are.
pub fn concealed(mut value: Value, masker: &Masker) -> Value {
    visit(&mut value, false, &mut |text| {
        let mut field = json!({ "password": text });
        masker.mask_json(&mut field);
        *text = field["password"].as_str().unwrap_or(STARS).to_owned();
    });
    masker.mask_json(&mut value);
    value
}
