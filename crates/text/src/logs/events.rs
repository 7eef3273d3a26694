//! Groups one stream's lines into events: a line alone, or an error with its whole trace.

use super::Level;
use super::failure::reads_as_failure;
use super::level::stated_level;
use super::time::{Nanos, Position, SECOND};
use super::trace::{Header, Role, continues_error, role};

/// A trace is written at once. After a longer pause, a line starts a new event.
pub const LONGEST_PAUSE: Nanos = 2 * SECOND;
/// A longer trace goes on as a second event.
const MOST_EVENT_BYTES: usize = 256 * 1024;
const MOST_UNDECIDED_LINES: usize = 12;

pub struct Event<'a> {
    pub position: Position,
    pub level: Level,
    /// Lines, with no final newline.
    pub text: &'a str,
    pub lines: u64,
}

#[derive(Default)]
pub struct Grouper {
    open: Option<Open>,
    /// The open event's lines, then the undecided ones.
    text: String,
    /// Lines that are part of the open event only if more of its trace follows them.
    undecided: Vec<Undecided>,
}

struct Open {
    position: Position,
    last_time: Nanos,
    level: Level,
    states_level: bool,
    lines: u64,
    stage: Stage,
}

struct Undecided {
    position: Position,
    level: Level,
    blank: bool,
    /// Where it starts in `Grouper::text`.
    offset: usize,
}

/// How far into a trace the open event is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Message,
    After(Header),
    Frames,
    GoFrames,
    Chained,
}

enum Step {
    Join(Stage),
    Undecided,
    Close,
}

impl Grouper {
    pub fn push(&mut self, position: Position, line: &str, emit: &mut impl FnMut(Event)) {
        let role = role(line);
        let stated = matches!(role, Role::Other | Role::Indented).then(|| stated_level(line));
        let stated = stated.flatten();
        let step = self.open.as_ref().map_or(Step::Close, |open| {
            let paused = position.time.saturating_sub(open.last_time) > LONGEST_PAUSE;
            let full = self.text.len() > MOST_EVENT_BYTES;
            if paused || full { Step::Close } else { self.step(open, role, stated, line) }
        });
        match (step, &mut self.open) {
            (Step::Join(stage), Some(open)) => {
                open.lines += 1 + self.undecided.drain(..).len() as u64;
                open.last_time = position.time;
                open.stage = stage;
                if !matches!(stage, Stage::Message | Stage::After(Header::NodeSource)) {
                    open.level = Level::Error;
                }
                self.text.push('\n');
            }
            (Step::Undecided, Some(_)) => {
                self.text.push('\n');
                let level = level_alone(role, stated, line);
                let (blank, offset) = (role == Role::Blank, self.text.len());
                self.undecided.push(Undecided { position, level, blank, offset });
            }
            _ => {
                self.close(emit);
                self.open = Some(Open {
                    position,
                    last_time: position.time,
                    level: level_alone(role, stated, line),
                    states_level: stated.is_some(),
                    lines: 1,
                    stage: match role {
                        Role::Header(header) => Stage::After(header),
                        Role::Frame => Stage::Frames,
                        Role::GoFrame | Role::Goroutine => Stage::GoFrames,
                        _ => Stage::Message,
                    },
                });
            }
        }
        self.text.push_str(line);
    }

    pub fn close(&mut self, emit: &mut impl FnMut(Event)) {
        let Some(Open { mut position, mut level, mut lines, .. }) = self.open.take() else {
            return;
        };
        let mut start = 0;
        for next in self.undecided.drain(..) {
            emit(Event { position, level, text: &self.text[start..next.offset - 1], lines });
            (position, level, lines, start) = (next.position, next.level, 1, next.offset);
        }
        emit(Event { position, level, text: &self.text[start..], lines });
        self.text.clear();
    }

    fn step(&self, open: &Open, role: Role, stated: Option<Level>, line: &str) -> Step {
        if open.level >= Level::Warn || open.stage != Stage::Message {
            return self.step_after_problem(open, role, stated, line);
        }
        match role {
            // With no level, the line above a trace is its message.
            Role::Frame if !open.states_level && !self.text.is_empty() => Step::Join(Stage::Frames),
            Role::Indented if self.is_dotnet_message(line) => Step::Join(Stage::Message),
            _ => Step::Close,
        }
    }

    fn step_after_problem(&self, open: &Open, role: Role, stated: Option<Level>, line: &str) -> Step {
        let stage = open.stage;
        let adjacent = self.undecided.iter().all(|line| line.blank);
        let has_room = self.undecided.len() < MOST_UNDECIDED_LINES;
        let routine = stated.is_some_and(|level| level < Level::Warn);
        let in_python = stage == Stage::After(Header::Python);
        let in_node_source = stage == Stage::After(Header::NodeSource);
        let is_logged_message = stage == Stage::Message && open.states_level && adjacent;
        match role {
            Role::Blank if has_room => Step::Undecided,
            Role::Frame if in_python => Step::Join(stage),
            Role::Frame => Step::Join(Stage::Frames),
            Role::GoFrame | Role::Goroutine => Step::Join(Stage::GoFrames),
            Role::Chain => Step::Join(Stage::Chained),
            Role::Sequel => Step::Join(Stage::After(Header::Exception)),
            Role::Header(Header::Python) if is_logged_message || stage == Stage::Chained => {
                Step::Join(Stage::After(Header::Python))
            }
            Role::Header(Header::Exception) if in_python && adjacent => Step::Join(Stage::Frames),
            Role::Header(Header::Exception) if in_node_source || (is_logged_message && !line.starts_with("Error")) => {
                Step::Join(Stage::After(Header::Exception))
            }
            Role::Indented if routine && stage == Stage::Message && !self.is_dotnet_message(line) => Step::Close,
            Role::Indented if adjacent => Step::Join(stage),
            Role::Other if adjacent && continues_error(line) => Step::Join(stage),
            // Python's exception and Rust's panic message can be any text.
            Role::Other | Role::Header(Header::Exception)
                if self.undecided.is_empty()
                    && (in_python || stage == Stage::After(Header::Rust))
                    && stated.is_none() =>
            {
                Step::Join(Stage::Frames)
            }
            Role::Other | Role::Indented if has_room && stated.is_none() => match stage {
                Stage::Message | Stage::After(_) => Step::Undecided,
                Stage::GoFrames if adjacent => Step::Undecided,
                _ => Step::Close,
            },
            _ => Step::Close,
        }
    }

    /// .NET's console logger writes `info: Category[0]`, and the message below it.
    fn is_dotnet_message(&self, line: &str) -> bool {
        line.starts_with("      ") && self.text.get(4..6) == Some(": ")
    }
}

fn level_alone(role: Role, stated: Option<Level>, line: &str) -> Level {
    match role {
        Role::Blank | Role::Header(Header::NodeSource) => Level::Info,
        Role::Other | Role::Indented => {
            stated.unwrap_or_else(|| if reads_as_failure(line.as_bytes()) { Level::Error } else { Level::Info })
        }
        _ => Level::Error,
    }
}
