//! Recognises a failure in a line that states no level.

use super::tokens::lowercase;

/// A line says that it failed near its start; further on it is quoting data.
const SEARCHED_BYTES: usize = 1024;

pub fn reads_as_failure(line: &[u8]) -> bool {
    let line = &line[..line.len().min(SEARCHED_BYTES)];
    let (mut at, mut previous): (usize, &[u8]) = (0, &[]);
    while at < line.len() {
        let len = line[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if len > 0 {
            let (before, word, after) = (&line[..at], &line[at..at + len], &line[at + len..]);
            if len >= 3 && word[0].is_ascii_alphabetic() && is_failure(previous, before, word, after) {
                return true;
            }
            previous = word;
        }
        at += len + 1;
    }
    false
}

fn is_failure(previous: &[u8], before: &[u8], word: &[u8], after: &[u8]) -> bool {
    if is_exception_name(word) && matches!(after, [] | [b':', ..] | [b' ', b'(', ..] | [b')']) {
        return true;
    }
    let follows = |expected: &str| previous.eq_ignore_ascii_case(expected.as_bytes());
    let alarming = match lowercase(word, &mut [0; 16]) {
        b"error" | b"exception" | b"failed" | b"failure" | b"fatal" | b"panic" | b"panicked" | b"refused"
        | b"denied" | b"cannot" | b"unable" | b"unreachable" | b"segfault" | b"segmentation" | b"killed"
        | b"oomkilled" | b"aborted" | b"crashed" | b"deadlock" | b"uncaught" | b"unhandled" | b"corrupted" => true,
        b"econnrefused" | b"econnreset" | b"enoent" | b"eacces" | b"eperm" | b"eaddrinuse" | b"enotfound"
        | b"etimedout" | b"enospc" | b"ehostunreach" | b"sigsegv" | b"sigabrt" => true,
        b"can" | b"couldn" => after.starts_with(b"'t "),
        b"not" => follows("could") || before.ends_with(b": ") || before.ends_with(b"command "),
        b"permitted" => follows("not"),
        b"out" => follows("timed") || after.starts_with(b" of memory"),
        b"such" | b"space" | b"route" => return follows("no"),
        b"already" => after.starts_with(b" in use"),
        b"reset" => after.starts_with(b" by peer"),
        b"pipe" => follows("broken"),
        b"exceeded" => follows("deadline") || follows("quota"),
        b"many" => after.starts_with(b" open files") || after.starts_with(b" connections"),
        b"only" => return follows("read") && after.starts_with(b" file system"),
        _ => false,
    };
    alarming
        && !["no", "0", "without", "zero", "on"].into_iter().any(follows)
        && !is_part_of_name(before, after)
        && !has_empty_value(after)
}

/// `ValueError` or `IOException`, but not the bare word.
pub fn is_exception_name(word: &[u8]) -> bool {
    let stem = word.strip_suffix(b"Error").or_else(|| word.strip_suffix(b"Exception"));
    stem.is_some_and(|stem| !stem.is_empty())
}

/// As in `/var/log/error.log` or `--fatal-warnings`.
fn is_part_of_name(before: &[u8], after: &[u8]) -> bool {
    matches!(before, [.., b'/' | b'_' | b'-' | b'?' | b'&'])
        || matches!(after, [b'.' | b'/' | b'_' | b'-', next, ..] if next.is_ascii_alphanumeric())
}

/// As in `failed=0` or `"error": null`.
fn has_empty_value(after: &[u8]) -> bool {
    let [b':' | b'=', value @ ..] = after.trim_prefix(b"\"") else {
        return false;
    };
    let value = value.trim_ascii_start().split(|byte| b" ,;})".contains(byte)).next();
    matches!(value, Some(b"0" | b"null" | b"nil" | b"<nil>" | b"none" | b"None" | b"false" | b"\"\""))
}
