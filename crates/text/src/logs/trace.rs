//! The part that a single line could play in a stack trace.

use super::failure::is_exception_name;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Blank,
    /// Opens a trace.
    Header(Header),
    /// A call in a trace. Proves that the lines above it are one.
    Frame,
    /// A Go frame's second line. Its first, the function, looks like any text.
    GoFrame,
    /// Opens one goroutine's stack.
    Goroutine,
    /// Joins two of Python's chained tracebacks.
    Chain,
    /// Only ever continues an error.
    Sequel,
    Indented,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Header {
    /// Frames follow, then the exception.
    Python,
    /// The message follows on a line of its own.
    Rust,
    /// `file.js:12`, above the source line that threw. No error until frames follow.
    NodeSource,
    Exception,
}

const SEQUELS: &[&str] = &[
    "Caused by",
    "--- End of ",
    "---> ",
    "Stack trace:",
    "Stack backtrace:",
    "stack backtrace:",
    "[stacktrace]",
    "PHP Stack trace:",
    "PHP  ",
    "note: run with ",
    "note: Some details ",
    "[signal ",
    "runtime stack:",
    "exit status ",
    "...additional frames",
    "Node.js v",
    "Require stack:",
    "[SQL: ",
    "[parameters: ",
    "(Background on this error",
];

const POSTGRES_SEQUELS: &[&str] = &["DETAIL", "HINT", "STATEMENT", "CONTEXT", "QUERY"];

pub fn role(line: &str) -> Role {
    let text = line.trim_ascii_start();
    if text.is_empty() {
        return Role::Blank;
    }
    // One space is no indent: loggers pad levels with it, and one log driver adds it to each line.
    let indent = &line[..line.len() - text.len()];
    if !indent.is_empty() {
        if is_frame(text) {
            return Role::Frame;
        }
        if indent.ends_with('\t') && text.contains(".go:") {
            return Role::GoFrame;
        }
        if text.starts_with("+ Exception Group Traceback") {
            return Role::Header(Header::Exception);
        }
        if indent != " " {
            return Role::Indented;
        }
    }
    // Most lines start with a time or a JSON object.
    if text.starts_with(|c: char| c.is_ascii_digit() || c == '{') {
        return Role::Other;
    }
    unindented_role(text)
}

/// Whether a line continues the error above it, for forms too costly to look for in every line.
pub fn continues_error(line: &str) -> bool {
    let text = line.trim_ascii_start();
    let php_frame = text.strip_prefix('#').and_then(|rest| rest.split_once(' '));
    SEQUELS.iter().any(|sequel| text.starts_with(sequel))
        || matches!(text, "}" | "]" | "\"}")
        || php_frame.is_some_and(|(depth, _)| is_number(depth))
        || text.strip_prefix("Next ").is_some_and(starts_with_exception)
        || text
            .split_once(":  ")
            .is_some_and(|(prefix, _)| POSTGRES_SEQUELS.iter().any(|sequel| prefix.ends_with(sequel)))
}

fn unindented_role(text: &str) -> Role {
    let starts = |prefix| text.starts_with(prefix);
    if starts("Traceback (most recent call last)") {
        Role::Header(Header::Python)
    } else if starts("During handling of the above") || starts("The above exception was") {
        Role::Chain
    } else if starts("goroutine ") && text.ends_with("]:") {
        Role::Goroutine
    } else if starts("thread '") && text.contains(" panicked at ") {
        Role::Header(if text.ends_with(':') { Header::Rust } else { Header::Exception })
    } else if starts("Caused by: ") {
        Role::Sequel
    } else if starts("panic: ")
        || starts("fatal error: ")
        || starts("Exception in thread ")
        || starts("Unhandled exception")
        || starts_with_exception(text)
    {
        Role::Header(Header::Exception)
    } else {
        role_by_location(text)
    }
}

/// Ruby and Node lines that start with `file:line`.
fn role_by_location(text: &str) -> Role {
    let (first_word, rest) = text.split_at(text.bytes().take_while(|&byte| byte != b' ').count());
    let has_line = |place: &str| place.rsplit_once(':').is_some_and(|(_, line)| is_number(line));
    if first_word.strip_suffix(":in").is_some_and(has_line) {
        if rest.contains("': ") { Role::Header(Header::Exception) } else { Role::Frame }
    } else if rest.is_empty() && has_line(text) && (text.starts_with("node:") || text.contains("js:")) {
        Role::Header(Header::NodeSource)
    } else {
        Role::Other
    }
}

fn is_frame(text: &str) -> bool {
    if let Some(call) = text.strip_prefix("at ") {
        return call.contains(['(', ':', '<']);
    }
    text.starts_with("File \"") || (text.starts_with("from ") && text.contains(":in "))
}

/// As in `java.io.IOException: x`, `TypeError [ERR_X]: x` or `Error: x`.
fn starts_with_exception(text: &str) -> bool {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._$\\".contains(byte);
    let (name, rest) = text.as_bytes().split_at(text.bytes().take_while(in_name).count());
    (is_exception_name(name) || name == b"Error" || name == b"Exception")
        && matches!(rest, [] | [b':', ..] | [b' ', b'(' | b'[', ..])
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
