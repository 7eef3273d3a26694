//! Reads a job's state and the next part of its output, in one round trip.

use quaymaster_model::Result;
use quaymaster_model::command::JobName;
use quaymaster_model::place::Place;

use super::{NO_JOB, enter};
use crate::Connection;

const LARGEST_READ: u64 = 256 << 10;

/// A position in the output, and the file that is taken to hold it.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub offset: u64,
    file: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// It cannot take input or signals yet.
    Starting,
    Running,
    /// Its output may not all be written yet, or a child of it may go on writing.
    Exiting(i32),
    Ended(i32),
    /// It was killed with all around it, as by a reboot.
    Died,
    /// Its folder is not there.
    Missing,
}

pub struct Sight {
    pub life: Life,
    /// Output before `bytes` that the host no longer has.
    pub skipped: u64,
    pub bytes: Vec<u8>,
    /// Whether more output is there already.
    pub is_behind: bool,
    /// Whether the host could not store all output.
    pub is_incomplete: bool,
}

impl Cursor {
    pub fn at(offset: u64) -> Self {
        Self { offset, file: (offset == 0).then_some(0) }
    }
}

impl Connection {
    pub async fn look(&self, place: &Place, name: &JobName, cursor: &mut Cursor) -> Result<Sight> {
        let read = cursor.file.map(|file| {
            format!(
                "[ -s out.{file} ] && tail -c +{} out.{file} 2>/dev/null | head -c {LARGEST_READ}",
                cursor.offset - file + 1
            )
        });
        // The state is read first: what has ended by then has all its output in what is read after.
        let script = format!(
            "{}state=dead; alive && state=alive; [ -e up ] || state=$state-starting; read -r code <exit\n\
             for flag in eof lost; do [ -e $flag ] && state=\"$state $flag\"; done\n\
             echo $state \"exit.$code\" out.*\n{}",
            enter(name),
            read.unwrap_or_default()
        );
        let output = self.peek(place, &script).await?;
        let mut bytes = output.bytes;
        let header: Vec<u8> = bytes.drain(..memchr::memchr(b'\n', &bytes).map_or(bytes.len(), |end| end + 1)).collect();
        let header = String::from_utf8_lossy(&header);
        let has = |flag: &str| header.split_whitespace().any(|word| word == flag);
        let numbers = |prefix: &'static str| {
            header.split_whitespace().filter_map(move |word| word.strip_prefix(prefix)?.parse::<u64>().ok())
        };
        let life = match numbers("exit.").next().and_then(|code| code.try_into().ok()) {
            _ if output.code == NO_JOB && header.is_empty() => Life::Missing,
            Some(code) if has("eof") || has("dead") => Life::Ended(code),
            Some(code) => Life::Exiting(code),
            None if has("dead") || has("dead-starting") => Life::Died,
            None if has("alive-starting") => Life::Starting,
            None => Life::Running,
        };

        cursor.offset += bytes.len() as u64;
        let (mut skipped, mut is_behind) = (0, bytes.len() as u64 == LARGEST_READ);
        let next_file = match cursor.file {
            None => numbers("out.").filter(|&start| start <= cursor.offset).max().or(numbers("out.").min()),
            Some(file) => numbers("out.").filter(|&start| start > file).min().filter(|_| !is_behind),
        };
        if let Some(start) = next_file {
            is_behind = true;
            // A gap is reported alone, so that it cannot be taken to come before these bytes.
            if bytes.is_empty() || start <= cursor.offset {
                skipped = start.saturating_sub(cursor.offset);
                *cursor = Cursor { offset: cursor.offset + skipped, file: Some(start) };
            }
        }
        Ok(Sight { life, skipped, bytes, is_behind, is_incomplete: has("lost") })
    }
}
