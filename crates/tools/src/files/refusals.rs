//! Why a file cannot be read or changed as text.

use quaymaster_model::files::{Head, Kind, MOST_BYTES, Original};
use quaymaster_text::edit::{Binary, Nearest, Refusal};
use quaymaster_text::units;

use super::read::numbered;
use crate::prelude::*;

pub fn missing(path: &str) -> Error {
    Error::new(Code::NotFound, format!("{path} does not exist."), "file_ls shows what a folder holds.")
}

pub fn require_file(head: &Head) -> Result<()> {
    match head.kind {
        Some(Kind::File) => Ok(()),
        Some(Kind::Folder) => Err(Error::argument(format!("{} is a folder.", head.path), "List it with file_ls.")),
        Some(kind) => Err(Error::argument(format!("{} is a {kind}.", head.path), "Name a regular file.")),
        None => Err(missing(&head.path)),
    }
}

pub fn binary(path: &str, Binary(kind): Binary, size: u64) -> Error {
    let message = format!("{path} is a binary file ({kind}, {}).", units::bytes(size));
    Error::new(Code::BinaryFile, message, "Use a program that knows the type, through execute_command.")
}

pub fn too_large(path: &str) -> Error {
    Error::new(Code::TooLarge, format!("{path} is over {} MiB.", MOST_BYTES >> 20), "Use execute_command on it.")
}

/// One answer for every cause, since the cause would tell of the content.
pub fn discreet(path: &str) -> Error {
    let message = format!("The change does not fit {path}, which only root can read.");
    Error::new(Code::NoMatch, message, "Read it with file_read and as_root, then try again.")
}

pub fn explain(file: &Original, refusal: Refusal) -> Error {
    if file.is_discreet && refusal != Refusal::NothingToFind {
        discreet(&file.path)
    } else {
        explain_for(&file.path, refusal)
    }
}

pub fn explain_for(path: &str, refusal: Refusal) -> Error {
    let (code, message, next) = match refusal {
        Refusal::NothingToFind => return Error::argument("`old_string` is empty.", "file_write writes a whole file."),
        Refusal::NoMatch(Some(nearest)) => return near_miss(path, nearest),
        Refusal::NoMatch(None) => (
            Code::NoMatch,
            format!("old_string is not in {path}, nor is anything like it."),
            "Read the file again, and copy the text without its line numbers.",
        ),
        Refusal::Ambiguous { count, lines } => {
            let lines: Vec<String> = lines.iter().map(usize::to_string).collect();
            let message = format!("old_string is in {path} {count} times, first on lines {}.", lines.join(", "));
            (Code::Ambiguous, message, "Add text around it until it is unique, or set replace_all=true.")
        }
        Refusal::SplitsMask { line } => (
            Code::MaskMisplaced,
            format!("old_string splits a mask on line {line} of {path}."),
            "Take in the whole mask, or none of it.",
        ),
        Refusal::Misplaced(tag) => (
            Code::MaskMisplaced,
            format!("{tag} would not be under the file and key that it came from."),
            "Leave it where it was, refer to a variable, or ask the user to move it. file_copy takes a whole file or stack folder along.",
        ),
        Refusal::Stale(tag) => (
            Code::MaskStale,
            format!("{tag} is not what {path} holds there: the value has changed, or the mask is from another file."),
            "Read the file again.",
        ),
        Refusal::Exposes { line } => (
            Code::MaskMisplaced,
            format!("The change would leave the secret on line {line} of {path} unmasked."),
            "Keep its key and quoting as they are, or remove the value too.",
        ),
        Refusal::Lossy { word } => (
            Code::InvalidArgument,
            format!("{path} has bytes that are not UTF-8, and there is no telling which ones `{word}` stands for."),
            "Use file_edit on the text around such words, or write the characters that you mean.",
        ),
        Refusal::TooLarge => (Code::TooLarge, format!("{path} would grow too large."), "Replace less at a time."),
    };
    Error::new(code, message, next)
}

fn near_miss(path: &str, nearest: Nearest) -> Error {
    let lines = nearest.lines.iter().zip(nearest.first_line..).map(|(line, number)| numbered(number, line));
    let message = format!("old_string is not in {path}. {}", nearest.difference);
    Error::new(Code::NoMatch, message, "Copy the nearest text, shown above, without its line numbers.")
        .with("text", lines.collect::<String>())
}
