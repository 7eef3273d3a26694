//! Looks at the files that a container would run, to see whether it can.

use quaymaster_model::docker::Container;
use quaymaster_model::files::{Kind, path};
use quaymaster_model::storage::Sample;

use crate::prelude::*;

const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const SHELLS: [&str; 5] = ["sh", "bash", "ash", "dash", "zsh"];
const WRAPPERS: [&str; 6] = ["tini", "dumb-init", "docker-init", "env", "exec", "nohup"];
const BUILT_IN: &str = ": . [ [[ ! { } ( ) true false echo printf test exit cd set export unset read eval trap wait kill if then else elif fi \
    for while until do done case esac command type source umask ulimit shift return break continue pwd local";
const MOST_PROGRAMS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Executed,
    /// Handed to a shell, which needs only to read it.
    Sourced,
}

pub struct Program {
    pub name: String,
    pub usage: Use,
    /// Whether it is sure to be run, and not only after something else fails or succeeds.
    pub is_first: bool,
    pub file: Option<Sample>,
    /// The container's user may not execute it.
    is_barred: bool,
    /// What its first line or its ELF header names.
    pub interpreter: Option<Box<Program>>,
}

/// The programs of a command, through wrappers and `sh -c`.
pub async fn examine(
    host: &dyn Host,
    container: &Container,
    words: &[&str],
    account: Option<&(u64, Vec<u64>)>,
) -> Vec<Program> {
    let mut programs = Vec::new();
    for (name, usage, is_first) in named_in(words, true).into_iter().take(MOST_PROGRAMS) {
        let Ok(file) = find(host, container, name, usage).await else { continue };
        let mut interpreter = None;
        if let Some(name) = file.as_ref().filter(|_| usage == Use::Executed).and_then(interpreter_of)
            && let Ok(file) = find(host, container, &name, Use::Executed).await
        {
            interpreter = Some(Box::new(Program { name, usage, is_first, file, is_barred: false, interpreter: None }));
        }
        let is_barred = file.as_ref().zip(account).is_some_and(|(file, account)| file.rights_of(account) & 0o1 == 0);
        programs.push(Program { name: name.to_owned(), usage, is_first, file, is_barred, interpreter });
    }
    programs
}

fn named_in<'a>(words: &[&'a str], is_first: bool) -> Vec<(&'a str, Use, bool)> {
    let [program, arguments @ ..] = words else { return Vec::new() };
    let operand = arguments.iter().position(|word| !word.starts_with('-') && !word.contains('='));
    let (options, rest) = arguments.split_at(operand.unwrap_or(arguments.len()));
    let is_plain = !program.contains(['$', '`', '*', '(', '=', '<', '>', '"', '\'', '~']);
    let is_built_in = *program == "exec" || BUILT_IN.split_whitespace().any(|word| word == *program);
    let mut named: Vec<_> =
        (is_plain && !is_built_in).then_some((*program, Use::Executed, is_first)).into_iter().collect();
    let script =
        arguments.iter().position(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'));
    match path::name(program) {
        name if WRAPPERS.contains(&name) => named.extend(named_in(rest, is_first)),
        name if SHELLS.contains(&name) => {
            match script.filter(|&at| at <= options.len()).and_then(|at| arguments.get(at + 1)) {
                Some(script) => {
                    // Within quotes, a separator is only text.
                    let unquoted = script.split(['"', '\'', '`', '#']).next().unwrap_or_default();
                    for (at, command) in unquoted.split([';', '&', '|', '\n']).enumerate() {
                        let words: Vec<&str> = command.split_whitespace().collect();
                        if words.first().is_some_and(|word| word.parse::<u8>().is_err()) {
                            named.extend(named_in(&words, is_first && at == 0));
                        }
                    }
                }
                None => named.extend(rest.first().map(|script| (*script, Use::Sourced, is_first))),
            }
        }
        // An entrypoint script mostly ends in `exec "$@"`.
        name if name.contains("entry") || name.ends_with(".sh") => {
            named.extend(named_in(arguments, false).into_iter().filter(|(next, ..)| next.contains('/')));
        }
        _ => {}
    }
    named
}

async fn find(host: &dyn Host, container: &Container, name: &str, usage: Use) -> Result<Option<Sample>> {
    let here = container.text("/Config/WorkingDir").unwrap_or("/");
    let folders = match container.variable("PATH").unwrap_or(USUAL_PATH) {
        _ if name.contains('/') || usage == Use::Sourced => here,
        folders => folders,
    };
    for folder in folders.split(':') {
        if let Some(file) =
            host.storage().sample_in(&container.id, &path::normal(&path::normal(here, folder), name)).await?
        {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn interpreter_of(file: &Sample) -> Option<String> {
    if let Some(line) = file.head.strip_prefix(b"#!") {
        let line = String::from_utf8_lossy(line.split(|&byte| byte == b'\n').next()?).into_owned();
        let mut words = line.split_whitespace().filter(|word| !word.starts_with('-') && path::name(word) != "env");
        return words.next().map(str::to_owned);
    }
    // The loader's path follows the program headers, as a string of its own.
    let mut strings =
        file.head.get(..2048.min(file.head.len())).filter(|_| architecture(file).is_some())?.split(|&byte| byte == 0);
    let loader = strings.find(|it| it.starts_with(b"/lib") && it.windows(3).any(|part| part == b"/ld"))?;
    Some(String::from_utf8_lossy(loader).into_owned())
}

/// Of an ELF file, in Docker's words.
pub fn architecture(file: &Sample) -> Option<&'static str> {
    let machine: [u8; 2] = file.head.strip_prefix(b"\x7fELF")?.get(14..16)?.try_into().ok()?;
    let machine = if file.head.get(5) == Some(&2) { u16::from_be_bytes(machine) } else { u16::from_le_bytes(machine) };
    Some(match machine {
        3 => "386",
        8 => "mips",
        21 => "ppc64le",
        22 => "s390x",
        40 => "arm",
        62 => "amd64",
        183 => "arm64",
        243 => "riscv64",
        _ => "another architecture",
    })
}

pub enum Flaw<'a> {
    Absent,
    Folder,
    NotExecutable(u32),
    WindowsLineEnds,
    Foreign(&'static str),
    InterpreterAbsent(&'a str),
    NoFirstLine,
}

impl Program {
    pub fn flaw(&self, engine_architecture: &str) -> Option<Flaw<'_>> {
        let Some(file) = &self.file else { return Some(Flaw::Absent) };
        let first_line = file.head.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let is_script = file.head.starts_with(b"#!") || self.usage == Use::Sourced;
        let runs = |own: &str| {
            own == engine_architecture
                || matches!((own, engine_architecture), ("386", "amd64") | ("arm", "arm64") | (_, ""))
        };
        match architecture(file) {
            _ if file.kind == Kind::Folder => Some(Flaw::Folder),
            _ if self.usage == Use::Executed && (file.mode & 0o111 == 0 || self.is_barred) => {
                Some(Flaw::NotExecutable(file.mode))
            }
            _ if is_script && first_line.ends_with(b"\r") => Some(Flaw::WindowsLineEnds),
            Some(own) if !runs(own) => Some(Flaw::Foreign(own)),
            None if !is_script => Some(Flaw::NoFirstLine),
            _ => self.interpreter.as_ref().and_then(|it| match it.flaw(engine_architecture)? {
                Flaw::Absent => Some(Flaw::InterpreterAbsent(&it.name)),
                foreign @ Flaw::Foreign(_) => Some(foreign),
                _ => None,
            }),
        }
    }
}
