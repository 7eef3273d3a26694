//! The one exit. Whatever a model, a person or a log gets to see is masked here, then cut.

use std::sync::Arc;

use quaymaster_hosts::Vault;
use quaymaster_model::{Answer, Changed, Error, Result};
use quaymaster_text::fit::{fit, shorten};
use quaymaster_text::mask::Masker;
use quaymaster_text::render::{Columns, render};
use quaymaster_text::terminal::reveal_hidden;
use serde_json::{Map, Value, json};

use crate::state::Keys;

const LONGEST_LINE: usize = 2_000;
const LONGEST_HEADLINE: usize = 40;

#[derive(Clone)]
pub struct Exit {
    vault: Arc<Vault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Answer,
    Preview,
    Failure,
}

/// Only `Exit` can make one, so a transport has nothing unmasked to send.
#[derive(Clone)]
pub struct Reply {
    kind: Kind,
    data: Map<String, Value>,
    text: String,
}

impl Exit {
    pub(crate) fn new(vault: Arc<Vault>) -> Self {
        Self { vault }
    }

    /// For errors in the settings, when there is no engine yet.
    pub fn before_start() -> Self {
        Self::new(Arc::new(Vault::new(Keys::temporary().tag_key())))
    }

    pub(crate) fn masker(&self) -> Arc<Masker> {
        self.vault.masker()
    }

    pub fn reply(&self, result: Result<Answer>) -> Reply {
        match result {
            Ok(answer) => self.leave(Kind::Answer, answer),
            Err(error) => self.leave(Kind::Failure, failure(error)),
        }
    }

    pub(crate) fn preview(&self, preview: Answer) -> Reply {
        self.leave(Kind::Preview, preview)
    }

    /// For progress, log lines and the text of stored records.
    pub fn line(&self, text: &str) -> String {
        shorten(&self.masker().mask(text), LONGEST_LINE)
    }

    /// For a stored record, which a process that knows fewer secrets may show.
    pub(crate) fn data(&self, data: Map<String, Value>) -> Map<String, Value> {
        let mut value = Value::Object(data);
        self.masker().mask_json(&mut value);
        match value {
            Value::Object(data) => data,
            _ => Map::new(),
        }
    }

    pub(crate) fn error(&self, error: Error) -> Error {
        let details = Box::new(self.data(*error.details));
        Error { message: self.line(&error.message), next: self.line(&error.next), details, ..error }
    }

    fn leave(&self, kind: Kind, answer: Answer) -> Reply {
        let mut data = self.data(answer.data);
        let text = fit(&mut data, answer.budget - LONGEST_HEADLINE, answer.rest);
        Reply { kind, data, text }
    }
}

fn failure(error: Error) -> Answer {
    let mut answer = Answer::new(json!({ "error": error.code, "message": error.message, "changed": error.changed }));
    answer.data.extend(*error.details);
    let next = if error.changed == Changed::Unknown {
        format!("Look at the host before you retry. {}", error.next)
    } else {
        error.next
    };
    answer.with("next", next).rest("")
}

impl Reply {
    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn data(&self) -> &Map<String, Value> {
        &self.data
    }

    pub fn without(mut self, field: &str) -> Self {
        self.data.shift_remove(field);
        Self { text: render(&self.data, Columns::Tabbed), ..self }
    }

    pub fn into_text(self) -> String {
        self.kind.headed(self.text)
    }

    /// Aligned, and with nothing in it that a terminal would act on or hide.
    pub fn text_for_person(&self) -> String {
        reveal_hidden(&self.kind.headed(render(&self.data, Columns::Aligned))).into_owned()
    }
}

impl Kind {
    fn headed(self, text: String) -> String {
        match self {
            Self::Preview => format!("PREVIEW (nothing has changed)\n{text}"),
            Self::Answer | Self::Failure => text,
        }
    }
}
