//! `quaymaster call`.

use std::process::ExitCode;
use std::sync::Arc;

use quaymaster_engine::{Call, Engine, Kind, Reply};
use quaymaster_model::{Caller, Error, Result, tool};
use serde_json::Value;

use super::terminal::{self, Format, Shell};

#[derive(clap::Args)]
pub struct Arguments {
    tool: String,
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Confirm the preview. It does not stand in for a person where one is needed
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: Format,
}

pub async fn run(engine: &Arc<Engine>, given: Arguments) -> ExitCode {
    let reply = call_and_confirm(engine, &given).await;
    given.format.show(&reply.unwrap_or_else(|error| engine.exit().reply(Err(error))))
}

async fn call_and_confirm(engine: &Arc<Engine>, given: &Arguments) -> Result<Reply> {
    let mut arguments = pairs(&given.arguments)?;
    let mut reply = call(engine, &given.tool, arguments.clone(), !given.yes).await;
    if given.yes && reply.kind() == Kind::Preview {
        let preview = reply;
        arguments.insert("confirm".to_owned(), true.into());
        reply = call(engine, &given.tool, arguments.clone(), false).await;
        if reply.kind() != Kind::Preview {
            terminal::say(&preview.without("next").text_for_person());
        } else if terminal::has_person() {
            reply = call(engine, &given.tool, arguments, true).await;
        }
    }
    // Unless it is a lone command, the operation lives in this process and cannot be left alone.
    while let Some(id) = engine.still_running(&reply) {
        let arguments = tool::Arguments::from_iter([
            ("id".to_owned(), id.as_str().into()),
            ("wait_seconds".to_owned(), 600.into()),
        ]);
        reply = call(engine, "get_operation", arguments, false).await;
    }
    Ok(reply)
}

pub async fn call(engine: &Arc<Engine>, tool: &str, arguments: tool::Arguments, may_ask: bool) -> Reply {
    let call =
        Call { identity: Caller::Shell(terminal::user()).into(), tool: tool.to_owned(), arguments, answer: None };
    engine.call_unasked(call, &Shell::new(may_ask)).await
}

/// Every value is text, which the engine reads by the tool's schema. A repeated name makes a list.
fn pairs(words: &[String]) -> Result<tool::Arguments> {
    let mut arguments = tool::Arguments::new();
    for word in words {
        let (name, value) = word
            .split_once('=')
            .ok_or_else(|| Error::argument(format!("`{word}` has no name."), "Write it as NAME=VALUE."))?;
        match arguments.entry(name).or_insert(Value::Null) {
            slot @ Value::Null => *slot = value.into(),
            Value::Array(values) => values.push(value.into()),
            first => *first = vec![first.take(), value.into()].into(),
        }
    }
    Ok(arguments)
}
