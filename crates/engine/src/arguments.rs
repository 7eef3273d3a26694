//! Reads arguments as models really send them, by the tool's own schema.

use std::time::Duration;

use quaymaster_model::tool::{Arguments, Parameter};
use quaymaster_model::{Definition, Error, Result};
use quaymaster_text::nearest::nearest;
use serde_json::{Map, Value};

const DEFAULT_WAIT: u64 = 50;
const PATH_NAMES: [&str; 2] = ["path", "file_path"];

/// The arguments that the engine handles beneath the tool.
#[derive(Clone, Default)]
pub struct Shared {
    pub host: Option<String>,
    pub rationale: Option<String>,
    pub confirm: bool,
    pub wait_seconds: Option<u64>,
}

impl Shared {
    pub fn wait(&self) -> Duration {
        Duration::from_secs(self.wait_seconds.unwrap_or(DEFAULT_WAIT))
    }

    /// What a forwarding tool was given counts for the tool behind it.
    pub fn or(self, outer: Self) -> Self {
        Self {
            host: self.host,
            rationale: self.rationale.or(outer.rationale),
            confirm: self.confirm || outer.confirm,
            wait_seconds: self.wait_seconds.or(outer.wait_seconds),
        }
    }
}

/// Whether two names differ only as snake_case, camelCase and kebab-case do.
pub fn same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.trim().bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// The arguments that approval is bound to, in their one spelling and with defaults filled in, and the rest.
pub fn read(tool: &Definition, given: Arguments) -> Result<(Arguments, Shared)> {
    let reading = Reading { usage: &|| format!("Usage: {}", tool.usage()), is_literal: tool.route.is_some() };
    let mut own = object(&tool.signature().schema, given, reading)?;
    let mut take = |name: &str| {
        if tool.is_shared(name) { own.remove(name).unwrap_or_default() } else { Value::Null }
    };
    let text = |value: Value| value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
    let shared = Shared {
        host: text(take("host")),
        rationale: text(take("rationale")),
        confirm: take("confirm") == true,
        wait_seconds: take("wait_seconds").as_u64(),
    };
    // The order in which they came must make no difference to a plan.
    own.sort_keys();
    Ok((own, shared))
}

#[derive(Clone, Copy)]
struct Reading<'a> {
    usage: &'a dyn Fn() -> String,
    /// The arguments are passed on to another server, to which null, false and nothing all differ.
    is_literal: bool,
}

fn object(schema: &Map<String, Value>, given: Arguments, reading: Reading<'_>) -> Result<Arguments> {
    let Reading { usage, is_literal } = reading;
    let parameters: Vec<Parameter<'_>> = Parameter::all_of(schema).collect();
    let mut read = Map::new();
    for (name, value) in given {
        let called = |name: &str| parameters.iter().find(|known| same_name(known.name, name));
        // Some file tools have the one and some the other, as the tools that they replace do.
        let twin =
            || PATH_NAMES.iter().any(|it| same_name(it, &name)).then(|| PATH_NAMES.into_iter().find_map(called))?;
        let Some(parameter) = called(&name).or_else(|| twin().filter(|_| !is_literal)) else {
            let near = nearest(&name, parameters.iter().map(|known| known.name)).or("");
            return Err(Error::argument(
                format!("There is no argument `{name}`."),
                format!("{near} {}", usage()).trim(),
            ));
        };
        // Models fill in optional arguments that they do not mean with null or nothing.
        let is_free_text = parameter.schema["type"] == "string" && parameter.choices().is_empty();
        if value.is_null() || (value == "" && !is_free_text) {
            read.extend((is_literal && value.is_null()).then(|| (parameter.name.to_owned(), value)));
            continue;
        }
        let value = coerce(parameter.name, parameter.schema, value, reading)?;
        if read.insert(parameter.name.to_owned(), value.clone()).is_some_and(|earlier| earlier != value) {
            return Err(Error::argument(
                format!("`{}` is given twice, in two spellings.", parameter.name),
                "Give it once.",
            ));
        }
    }
    for parameter in parameters.iter().filter(|parameter| !read.contains_key(parameter.name)).collect::<Vec<_>>() {
        if parameter.required {
            return Err(Error::argument(format!("`{}` is missing.", parameter.name), usage()));
        }
        let absent =
            if parameter.schema["type"] == "boolean" && !is_literal { Some(&Value::Bool(false)) } else { None };
        if let Some(default) = parameter.schema.get("default").or(absent) {
            read.insert(parameter.name.to_owned(), default.clone());
        }
    }
    Ok(read)
}

fn coerce(name: &str, schema: &Value, value: Value, reading: Reading<'_>) -> Result<Value> {
    let fields = || schema.as_object().into_iter().flat_map(Parameter::all_of);
    let shape =
        || format!("An object in `{name}` has: {}.", fields().map(|it| it.usage()).collect::<Vec<_>>().join(", "));
    let has_fields = fields().next().is_some();
    let reading = if has_fields { Reading { usage: &shape, ..reading } } else { reading };
    let wrong = |wanted: &str| Error::argument(format!("`{name}` must be {wanted}."), (reading.usage)());
    let kind = schema["type"].as_str().unwrap_or_default();
    let value = match value {
        Value::String(text) if kind != "string" => decode(kind, text),
        value => value,
    };
    match (kind, value) {
        ("string", Value::String(text)) => choose(name, schema, text),
        ("string", plain @ (Value::Number(_) | Value::Bool(_))) => choose(name, schema, plain.to_string()),
        ("string", _) => Err(wrong("text")),
        ("boolean", Value::Bool(flag)) => Ok(flag.into()),
        ("boolean", _) => Err(wrong("true or false")),
        ("integer", value) => {
            let most = schema["maximum"].as_u64().unwrap_or(u32::MAX.into());
            let whole = value.as_f64().filter(|number| number.fract() == 0.0 && (0.0..=most as f64).contains(number));
            whole.map(|number| (number as u64).into()).ok_or_else(|| wrong(&format!("a whole number from 0 to {most}")))
        }
        ("number", number @ Value::Number(_)) => Ok(number),
        // A list of anything.
        ("array", items @ Value::Array(_)) if schema["items"]["properties"].as_object().is_some_and(Map::is_empty) => {
            Ok(items)
        }
        ("array", Value::Array(items)) => {
            items.into_iter().map(|item| coerce(name, &schema["items"], item, reading)).collect()
        }
        ("array", lone) => Ok(vec![coerce(name, &schema["items"], lone, reading)?].into()),
        ("object", Value::Object(given)) => match schema.as_object() {
            Some(schema) if has_fields => object(schema, given, reading).map(Value::from),
            _ => Ok(given.into()),
        },
        ("object", _) => Err(wrong("an object")),
        _ => Err(wrong("a number")),
    }
}

/// The value that a string stands for, or the string if it stands for none.
fn decode(kind: &str, text: String) -> Value {
    match (kind, text.trim().to_ascii_lowercase().as_str()) {
        ("boolean", "true" | "yes" | "on" | "1") => true.into(),
        ("boolean", "false" | "no" | "off" | "0") => false.into(),
        ("array", lone) if !lone.starts_with(['[', '{']) => text.into(),
        _ => serde_json::from_str(&text).unwrap_or(text.into()),
    }
}

fn choose(name: &str, schema: &Value, text: String) -> Result<Value> {
    let parameter = Parameter { name, required: false, schema };
    let choices = parameter.choices();
    if choices.is_empty() {
        return Ok(text.into());
    }
    choices.iter().find(|choice| same_name(choice, &text)).map(|&choice| choice.into()).ok_or_else(|| {
        let next = format!("{} It can be: {}.", nearest(&text, choices.iter().copied()).or(""), choices.join(", "));
        Error::argument(format!("`{name}` cannot be `{text}`."), next.trim())
    })
}
