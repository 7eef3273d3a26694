//! Derived schemas, reduced to the subset that every model provider accepts.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::tool::{Definition, PlaceArguments, Reach, Signature};

pub fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator()
}

/// The arguments that the engine handles beneath the tool. The server's instructions describe
/// them once, so that each schema need not.
pub fn shared_arguments(tool: &Definition) -> impl Iterator<Item = (&'static str, &'static str)> {
    [
        ("host", "string", tool.reach != Reach::Server && !tool.is_sandboxed),
        ("container", "string", tool.place == PlaceArguments::HostOrContainer && !tool.is_sandboxed),
        ("as_root", "boolean", tool.place != PlaceArguments::None),
        ("rationale", "string", true),
        ("confirm", "boolean", tool.can_plan()),
        ("wait_seconds", "integer", tool.can_plan()),
    ]
    .into_iter()
    .filter_map(|(name, kind, applies)| applies.then_some((name, kind)))
}

pub fn signature(derived: &Value, tool: &Definition) -> Signature {
    let mut schema = flatten(derived);
    let description = schema.shift_remove("description");
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for (name, kind) in shared_arguments(tool) {
            properties.insert(name.to_owned(), json!({ "type": kind }));
        }
    }
    Signature { description: description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(), schema }
}

fn flatten(derived: &Value) -> Map<String, Value> {
    // An optional value is derived as a union with null, but here it is simply not required.
    let mut flat = match derived["anyOf"].get(0) {
        Some(value) => flatten(value),
        None => Map::new(),
    };
    match &derived["type"] {
        Value::Null => None,
        Value::Array(kinds) => flat.insert("type".into(), kinds[0].clone()),
        kind => flat.insert("type".into(), kind.clone()),
    };
    if let Some(choices) = derived["enum"].as_array() {
        flat.insert("enum".into(), choices.iter().filter(|choice| !choice.is_null()).cloned().collect());
    }
    if derived["items"].is_object() {
        flat.insert("items".into(), flatten(&derived["items"]).into());
    }
    if flat.get("type").is_some_and(|kind| kind == "object") {
        let properties = derived["properties"].as_object().into_iter().flatten();
        let properties = properties.map(|(name, value)| (name.clone(), Value::from(flatten(value))));
        flat.insert("properties".into(), properties.collect());
    }
    for key in ["required", "maximum", "default"] {
        let says_nothing = [Value::Null, json!(false), json!([]), json!({})].contains(&derived[key]);
        if !says_nothing {
            flat.insert(key.into(), derived[key].clone());
        }
    }
    if let Some(description) = derived["description"].as_str().filter(|text| !text.is_empty()) {
        flat.insert("description".into(), description.replace('\n', " ").into());
    }
    flat
}
