//! Turns what a program complained of into an error with a next step.

use quaymaster_model::{Code, Error};
use quaymaster_text::fit::shorten;

/// `deed` is a clause such as `write /etc/hosts`.
pub fn denied(deed: &str) -> Error {
    Error::new(Code::PermissionDenied, format!("This user may not {deed}."), "Repeat the call with as_root=true.")
}

pub fn failed(deed: &str, output: &[u8]) -> Error {
    let output = String::from_utf8_lossy(output);
    let said = output.lines().find(|line| !line.trim().is_empty()).unwrap_or("it failed");
    let said = said.split_once(": eval: ").map_or(said, |(_, cause)| cause);
    // BusyBox and bash count the script's lines.
    let said = said.strip_prefix("line ").and_then(|rest| rest.split_once(": ")).map_or(said, |(_, cause)| cause);
    let has = |parts: &[&str]| parts.iter().any(|part| output.contains(part));
    let (code, next) = if has(&["Permission denied", "Operation not permitted"]) {
        (Code::PermissionDenied, "Check its owner, or repeat the call with as_root=true.")
    // dash's printf gives no reason for a failed write, and GNU tar only a count.
    } else if has(&["No space left", "uota exceeded", "I/O error", "Wrote only", "short write"]) {
        (Code::DiskFull, "The disk seems to be full. Free some space, then repeat the call.")
    } else if has(&["Read-only file system"]) {
        (Code::FileError, "It is mounted read-only: change it where the mount comes from.")
    } else if has(&["busy"]) {
        (Code::FileError, "It is a mount point or a running program.")
    } else if has(&["not found"]) {
        (Code::FileError, "File tools need the basic programs of coreutils or BusyBox, and find, grep and tar.")
    } else {
        (Code::FileError, "file_ls shows what is there.")
    };
    Error::new(code, format!("Could not {deed}: {}.", shorten(said.trim(), 300)), next)
}
