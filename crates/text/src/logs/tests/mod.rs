mod budget;
mod folding;
mod levels;
mod properties;
mod secrets;
mod streams;
mod traces;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::*;
use crate::mask::{Masker, Secret, TagKey};

const SECRET: &str = "plum-Otter-4471";
const BUDGET: usize = 10_000;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;

fn masker() -> Arc<Masker> {
    Arc::new(Masker::new(&TagKey::new([0; 32]), &[Secret::new(SECRET).unwrap()]))
}

/// So many milliseconds after 10:00.
fn time(millis: usize) -> Timestamp {
    let start: Timestamp = "2026-03-09T10:00:00Z".parse().unwrap();
    start + SignedDuration::from_millis(millis as i64)
}

fn stamped(millis: usize, text: &str) -> String {
    format!("{:.9} {text}", time(millis))
}

fn frame(stream: u8, payload: impl AsRef<[u8]>) -> Vec<u8> {
    let payload = payload.as_ref();
    [&[stream, 0, 0, 0], &(payload.len() as u32).to_be_bytes(), payload].concat()
}

fn line(stream: u8, millis: usize, text: &str) -> Vec<u8> {
    frame(stream, stamped(millis, &format!("{text}\n")))
}

/// Lines on stdout, a millisecond apart.
fn log(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let frames = lines.into_iter().enumerate().map(|(at, text)| line(STDOUT, at, text.as_ref()));
    frames.collect::<Vec<_>>().concat()
}

/// One line as the daemon sends it when it is long: in messages of 16 KB.
fn partial_messages(text: &str, framing: Framing) -> Vec<u8> {
    let messages = text.as_bytes().chunks(16 * 1024).map(|piece| {
        let message = [stamped(0, "").as_bytes(), piece].concat();
        if framing == Framing::Raw { message } else { frame(STDOUT, message) }
    });
    messages.collect::<Vec<_>>().concat()
}

fn reader(source: &str, framing: Framing, query: &Query, bytes: &[u8]) -> Reader {
    let mut reader = Reader::new(source, framing, query, masker());
    reader.feed(bytes);
    reader
}

fn read_within(bytes: &[u8], query: &Query, budget: usize) -> Report {
    report(vec![reader("app", Framing::Multiplexed, query, bytes)], query, budget)
}

fn read(bytes: &[u8], query: &Query) -> Report {
    read_within(bytes, query, BUDGET)
}

fn read_tty(bytes: &[u8], query: &Query) -> Report {
    report(vec![reader("app", Framing::Raw, query, bytes)], query, BUDGET)
}

fn folded() -> Query {
    Query::default()
}

fn raw() -> Query {
    Query { raw: true, ..folded() }
}

fn errors() -> Query {
    Query { level: Some(Level::Error), ..folded() }
}

fn grep(pattern: &str) -> Query {
    Query { grep: Some(Regex::new(pattern).unwrap()), ..folded() }
}

/// The report's lines below its date line.
fn body(report: &Report) -> Vec<&str> {
    report.text.lines().skip(1).collect()
}

/// A different word for every number, with no digit in it.
fn word(mut number: usize) -> String {
    let mut word = String::from("w");
    while number > 0 {
        word.push(char::from(b'g' + (number % 20) as u8));
        number /= 20;
    }
    word
}
