//! Turns Compose's refusal of a stack's files into an error that is safe to show.

use std::sync::LazyLock;

use quaymaster_model::stacks::{Project, Survey, failure};
use quaymaster_text::{compose, dotenv, mask};
use regex::Regex;

use super::project;
use crate::prelude::*;

static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(?:line |at L)([0-9]+)"));
static PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\b(?:services|volumes|networks|secrets|configs)[.\[][^ :']+"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#"["']([A-Za-z0-9_./:-]+)["']|[Pp]roperty ([^ ]+) is"#));

/// Names the file and the line, and repeats nothing that Compose quotes from an env file.
pub fn explain(remarks: &str, project: &Project, files: &Survey) -> Error {
    for file in project.env_files() {
        if let Some(Err(problem)) = project::text(files, &file).map(|text| dotenv::parse(&text, &|_| None)) {
            return Error::new(Code::ComposeInvalid, format!("{} {problem}.", project.short(&file)), "Mend that line.");
        }
    }
    let mut error = failure::classify(remarks, Code::ComposeInvalid);
    let texts: Vec<(&str, String)> =
        project.files.iter().filter_map(|file| Some((project.short(file), project::text(files, file)?))).collect();
    error.message =
        without_quotations(&error.message.replace(&format!("{}/", project.folder), ""), project, files, &texts);
    if let Some((name, problem)) = texts.iter().find_map(|(name, text)| Some((name, compose::outline(text).err()?))) {
        let message = format!("{name} line {}: {}.", problem.line, problem.problem);
        return Error::new(Code::ComposeYaml, message, "Mend the YAML there.").with("line", problem.line);
    }
    let named = texts.iter().filter(|(name, _)| error.message.contains(name)).chain(&texts);
    match named.into_iter().find_map(|(name, text)| Some((name, line_in(&error.message, text)?))) {
        Some((name, line)) => {
            let cause = error.message.trim_start_matches(&format!("validating {name}: "));
            Error { message: format!("{name} line {line}: {cause}"), ..error }.with("line", line)
        }
        None => error,
    }
}

fn is_about_yaml(message: &str) -> bool {
    failure::classify(message, Code::ComposeInvalid).code == Code::ComposeYaml
}

/// Compose gives a line, or a path of keys, or only the value that it stumbled on.
fn line_in(message: &str, text: &str) -> Option<usize> {
    if let Some(line) = LINE.captures(message) {
        return line[1].parse().ok().filter(|_| is_about_yaml(message));
    }
    let quoted: Vec<&str> =
        QUOTED.captures_iter(message).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())).collect();
    if let Some(path) = PATH.find(message) {
        let path = path.as_str().split(['.', '[', ']']).filter(|part| !part.is_empty());
        return compose::line_of(text, &path.chain(quoted.first().copied()).collect::<Vec<_>>());
    }
    let service =
        message.starts_with("service ").then(|| compose::line_of(text, &["services", quoted.first()?])).flatten();
    let words = message.trim_end_matches('.').trim_end_matches(": invalid compose project");
    let value = match words.split_once(" not found") {
        Some((file, _)) => file.rsplit(' ').next(),
        None => quoted.iter().skip(usize::from(service.is_some())).next_back().copied().or(words.rsplit(' ').next()),
    }?;
    let is_part = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let holds = |line: &str| line.split(|c| !is_part(c)).any(|word| word.trim_start_matches("./") == value);
    let mut lines = (1..).zip(text.lines()).skip(service.unwrap_or(1) - 1);
    lines.find(|(_, line)| !line.trim_start().starts_with('#') && holds(line)).map(|(number, _)| number).or(service)
}

/// Compose quotes the lines of any file that it is pointed at, and pieces of values, which no mask can match.
fn without_quotations(message: &str, project: &Project, files: &Survey, texts: &[(&str, String)]) -> String {
    if let Some(line) = LINE.find(message).filter(|_| !is_about_yaml(message)) {
        return format!("An env_file is not valid: {}.", &message[..line.end()]);
    }
    let variables = project::variables(project, files);
    let secrets = variables.iter().filter(|(name, value)| mask::is_secret_variable(name, value));
    let secrets: Vec<String> = secrets.map(|(_, value)| value.to_lowercase()).collect();
    let is_shown = |word: &str| texts.iter().any(|(_, text)| text.contains(word));
    // Included files have env files of their own, whose secrets are not known. So only prose is let through.
    let reads_others = variables.contains_key("COMPOSE_FILE") || is_shown("include");
    let is_boundary = |c: char| c.is_whitespace() || "\"'`:,".contains(c);
    let (mut in_excerpt, mut read) = (false, 0);
    let pieces = message.split_inclusive(is_boundary).map(|piece| {
        let word = piece.trim_end_matches(is_boundary).trim_end_matches('.');
        let is_value =
            message[..read].ends_with(['"', '\'']) || (message[..read].ends_with(": ") && !piece.ends_with(' '));
        let is_prose =
            (word.chars().all(char::is_alphabetic) && !is_value) || word.ends_with(".yaml") || word.ends_with(".yml");
        let is_piece = word.len() > 2 && secrets.iter().any(|secret| secret.contains(&word.to_lowercase()));
        let is_hidden = (in_excerpt || is_piece || (reads_others && !is_prose)) && !word.split('.').all(is_shown);
        (in_excerpt, read) = (in_excerpt ^ piece.ends_with('`'), read + piece.len());
        if is_hidden { format!("…{}", &piece[word.len()..]) } else { piece.to_owned() }
    });
    pieces.collect()
}
