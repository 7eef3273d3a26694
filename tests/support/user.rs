//! Somebody with a home folder of their own, who runs the executable.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

use super::{Person, Reply, Server, lab};

pub const BINARY: &str = env!("CARGO_BIN_EXE_quaymaster");

pub struct User {
    home: TempDir,
    variables: Vec<(String, String)>,
}

impl User {
    /// With no settings but `DOCKER_HOST`, which names the lab's local engine.
    pub fn new() -> Self {
        Self::on(lab::Engine::Local)
    }

    pub fn on(engine: lab::Engine) -> Self {
        Self { home: TempDir::new().unwrap(), variables: Vec::new() }.with("DOCKER_HOST", &engine.address())
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.set(variable, value);
        self
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.variables.push((variable.to_owned(), value.to_owned()));
    }

    pub fn with_settings(self, toml: &str) -> Self {
        self.write(".config/quaymaster/config.toml", toml);
        self
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.home.path().join(inside)
    }

    pub fn write(&self, inside: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(inside);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(".local/state/quaymaster/state.db")).unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", lab::variable("PATH")).env("HOME", self.home.path()).env("USER", "tester");
        command.envs(self.variables.iter().cloned()).current_dir(self.home.path());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    /// With no terminal.
    pub fn run(&self, arguments: &[&str]) -> Reply {
        Reply::of_process(self.command(arguments).stdin(Stdio::null()).output().unwrap())
    }

    /// On a terminal, typing `typed`.
    pub fn type_at(&self, arguments: &[&str], typed: &str) -> Reply {
        let words: Vec<String> = [BINARY].iter().chain(arguments).map(|word| format!("'{word}'")).collect();
        let mut script = self.program("script");
        script.args(["--quiet", "--return", "--command", &words.join(" "), "/dev/null"]);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut keyboard = child.stdin.take().unwrap();
        keyboard.write_all(typed.as_bytes()).unwrap();
        Reply::of_process(child.wait_with_output().unwrap())
    }

    /// An MCP server whose client cannot ask a person.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::legacy(self.command(arguments), None)
    }

    pub fn serve_asking(&self, arguments: &[&str], person: Person) -> Server {
        Server::legacy(self.command(arguments), Some(person))
    }
}

impl Reply {
    pub fn of_process(output: Output) -> Self {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace("\r\n", "\n");
        Self { text, failed: !output.status.success(), exit_code: output.status.code() }
    }
}
