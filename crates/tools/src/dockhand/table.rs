//! Reads the table. A line is `name | kind | request | description | what to show`; a `*` before the name lists it by default.
//!
//! The kind is `read`, `save` (to a file), `change`, `may destroy` (code judges each call), or the harms of a destructive
//! change, joined by ` + `: `removes KIND`, `prunes KIND` or `risks WORDS`.
//!
//! The request is a method, a route below `/api`, and a word for each argument that is not a `{segment}` of the route:
//! `[PLACE][SENT_AS>]NAME[?][:TYPE][=DEFAULT]`. With no place it is a field of the JSON body. `?` puts it in the query,
//! `...` spreads it over the body, `~` leaves it to code, and `!` is a constant field. `?env` is short for
//! `?env>environmentId`. A `?` after the name makes it optional, and `+null` after the type lets null through.

use std::sync::LazyLock;

use quaymaster_model::dockhand::Verb;
use quaymaster_model::plan::ResourceKind;

use crate::prelude::*;

pub const ENVIRONMENT: &str = "environmentId";
const AREAS: [&str; 8] = [
    include_str!("table/containers.txt"),
    include_str!("table/stacks.txt"),
    include_str!("table/images.txt"),
    include_str!("table/storage.txt"),
    include_str!("table/environments.txt"),
    include_str!("table/git.txt"),
    include_str!("table/access.txt"),
    include_str!("table/system.txt"),
];

pub struct Row {
    pub name: &'static str,
    pub is_common: bool,
    pub kind: Kind,
    pub harms: Vec<Harm>,
    pub verb: Verb,
    /// With `/api`, and with each value as `{name}`.
    pub template: String,
    pub fields: Vec<Field>,
    description: &'static str,
    pub show: Show,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Save,
    Change,
    Destructive,
}

#[derive(Clone, Copy)]
pub enum Harm {
    /// What the route's first value names.
    Removes(ResourceKind),
    Prunes(ResourceKind),
    Risks(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    Trimmed,
    /// These fields, separated by spaces.
    Columns(&'static str),
    Log,
    Container,
    /// A text file, in `content`.
    File,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Route,
    Query,
    Body,
    Spread,
    Code,
    Constant,
}

pub struct Field {
    pub name: &'static str,
    pub sent_as: &'static str,
    pub place: Place,
    pub is_required: bool,
    pub takes_null: bool,
    kind: &'static str,
    pub default: Option<Value>,
}

fn lines() -> impl Iterator<Item = &'static str> {
    AREAS.iter().flat_map(|area| area.lines()).filter(|line| !line.is_empty())
}

pub fn rows() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| lines().filter_map(Row::parse).collect());
    &ROWS
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split(" | ");
        let (name, kind, mut words, description) =
            (cells.next()?, cells.next()?, cells.next()?.split(' '), cells.next()?);
        let (verb, route) = (words.next()?.parse().ok()?, words.next()?);
        let in_route = route.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let fields = in_route
            .map(|word| Field { place: Place::Route, ..Field::parse(word) })
            .chain(words.map(Field::parse))
            .collect();
        let (kind, harms) = match kind {
            "read" => (Kind::Read, Vec::new()),
            "save" => (Kind::Save, Vec::new()),
            "change" => (Kind::Change, Vec::new()),
            "may destroy" => (Kind::Destructive, Vec::new()),
            harms => (Kind::Destructive, harms.split(" + ").map(Harm::parse).collect::<Option<_>>()?),
        };
        let show = match cells.next() {
            None => Show::Trimmed,
            Some("log") => Show::Log,
            Some("container") => Show::Container,
            Some("file") => Show::File,
            Some(columns) => Show::Columns(columns),
        };
        let template = format!("/api{}", route.replace(":int", "")).replace("/api/../", "/");
        Some(Self {
            name: name.trim_start_matches('*'),
            is_common: name.starts_with('*'),
            kind,
            harms,
            verb,
            template,
            fields,
            description,
            show,
        })
    }

    pub fn effect(&self) -> Effect {
        match self.kind {
            Kind::Read | Kind::Save => Effect::Read,
            Kind::Change => Effect::Change,
            Kind::Destructive => Effect::Destructive,
        }
    }

    /// The row that reads what this one changes or removes.
    pub fn twin(&self) -> Option<&'static Self> {
        let is_edit = ["update_", "set_", "delete_", "remove_", "write_container_"]
            .iter()
            .any(|verb| self.name.starts_with(verb));
        rows().iter().find(|other| {
            is_edit && other.kind == Kind::Read && other.verb == Verb::Get && other.template == self.template
        })
    }

    pub fn schema(&self) -> Value {
        let own = || self.fields.iter().filter(|field| field.place != Place::Constant);
        let mut properties: Value = own().map(|field| (field.name.to_owned(), field.schema())).collect();
        if self.kind == Kind::Read {
            properties["full"] = json!({ "type": "boolean" });
        }
        let required: Vec<&str> = own().filter(|field| field.is_required).map(|field| field.name).collect();
        json!({ "type": "object", "description": self.description, "properties": properties, "required": required })
    }
}

impl Harm {
    fn parse(words: &'static str) -> Option<Self> {
        let resource = |word| ResourceKind::deserialize(json!(word)).ok();
        match words.split_once(' ')? {
            ("removes", what) => resource(what).map(Self::Removes),
            ("prunes", what) => resource(what).map(Self::Prunes),
            ("risks", what) => Some(Self::Risks(what)),
            _ => None,
        }
    }
}

impl Field {
    fn parse(word: &'static str) -> Self {
        let word = match word {
            "?env" => "?env>environmentId",
            "?env?" => "?env>environmentId?",
            word => word,
        };
        let places = [("?", Place::Query), ("...", Place::Spread), ("~", Place::Code), ("!", Place::Constant)];
        let (word, place) = places
            .into_iter()
            .find_map(|(sign, place)| Some((word.strip_prefix(sign)?, place)))
            .unwrap_or((word, Place::Body));
        let (word, default) = word
            .split_once('=')
            .map_or((word, None), |(word, it)| (word, Some(serde_json::from_str(it).unwrap_or(json!(it)))));
        let (word, kind) =
            word.split_once(':').unwrap_or((word, if place == Place::Spread { "object" } else { "string" }));
        let (names, is_required) = word.strip_suffix('?').map_or((word, default.is_none()), |names| (names, false));
        let (sent_as, name) = names.split_once('>').unwrap_or((names, names));
        Self {
            name,
            sent_as,
            place,
            is_required,
            takes_null: kind.ends_with("+null"),
            kind: kind.trim_end_matches("+null"),
            default,
        }
    }

    fn schema(&self) -> Value {
        let mut schema = schema_of(self.kind);
        schema["default"] = json!(self.default);
        schema["description"] = json!(self.takes_null.then_some("null clears it."));
        schema
    }
}

fn schema_of(kind: &str) -> Value {
    let record = |fields: &[(&str, &str)], required: &[&str]| {
        let properties: Value = fields.iter().map(|(name, kind)| (*name, schema_of(kind))).collect();
        json!({ "type": "object", "properties": properties, "required": required })
    };
    match kind {
        _ if let Some(item) = kind.strip_suffix("[]") => json!({ "type": "array", "items": schema_of(item) }),
        _ if kind.contains('/') => json!({ "type": "string", "enum": kind.split('/').collect::<Vec<_>>() }),
        "int" => json!({ "type": "integer" }),
        "bool" => json!({ "type": "boolean" }),
        "variable" => record(&[("key", "string"), ("value", "string"), ("isSecret", "bool")], &["key", "value"]),
        "item" => record(&[("id", "string"), ("name", "string")], &["id", "name"]),
        "removal" => record(&[("force", "bool"), ("removeVolumes", "bool")], &[]),
        "message" => record(&[("title", "string"), ("message", "string"), ("type", "string")], &["title", "message"]),
        other => json!({ "type": other }),
    }
}

#[cfg(test)]
mod tests {
    use quaymaster_model::dockhand::Request;

    use super::*;

    #[test]
    fn every_line_is_a_row_and_no_read_acts() {
        for line in lines() {
            let row = Row::parse(line).unwrap_or_else(|| panic!("{line}"));
            assert!(row.effect() != Effect::Read || Request::new(row.verb, &row.template, &[]).only_reads(), "{line}");
        }
    }
}
