//! Commands that run apart from any connection, with their output in a folder on the host.

mod output;
mod stop;

use std::time::Duration;

use quaymaster_model::command::{Command, JobName};
use quaymaster_model::place::Place;
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::quote;

use crate::Connection;
use crate::shell::Manner;
pub use output::{Cursor, Life, Sight};

const RUNNER: &str = include_str!("runner.sh");
/// The first outlasts a reboot. The last is there in a read-only container, and when the disk is full.
const SPOOL_FOLDERS: &str = "/var/tmp /tmp /dev/shm";
const DEADLINE: Duration = Duration::from_secs(30);
/// A process that reads its input takes it at once.
const INPUT_DEADLINE: Duration = Duration::from_secs(5);

const NO_JOB: i32 = 90;
const NO_ROOM: i32 = 91;
const NO_SETSID: i32 = 92;
const NO_TERMINAL: i32 = 93;
const NOT_ALIVE: i32 = 94;

/// Shell text that goes to the job's folder and defines `alive`. A process id alone could by now be
/// another's, but a process's folder cannot be read while it is still starting.
fn enter(name: &JobName) -> String {
    let name = quote::word(&name.0);
    format!(
        "for base in {SPOOL_FOLDERS} none; do [ -O $base/{name} ] && cd $base/{name} && break; done; [ $base = none ] && exit {NO_JOB}\n\
         read -r pid 2>/dev/null <pid; alive() {{ if [ -e up ]; then [ \"/proc/$pid/cwd\" -ef . ]; else kill -0 $pid 2>/dev/null; fi; }}\n"
    )
}

impl Connection {
    pub async fn launch(&self, name: &JobName, command: &Command) -> Result<()> {
        let place = &command.start.place;
        let name = quote::word(&name.0);
        let terminal = if command.terminal { "terminal" } else { "" };
        let lines = RUNNER.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let runner = format!(
            "job={name} text={} terminal={terminal}\n{}\n",
            quote::word(&(command.start.script() + &command.text)),
            lines.collect::<Vec<_>>().join("\n")
        );
        // `exit` is given its bytes now, so that the exit code can be written to a full disk. The
        // job is the kept shell's own child, since a container's first process may never reap it.
        let script = format!(
            "qm_launch() {{
             command -v setsid >/dev/null || return {NO_SETSID}
             [ -z '{terminal}' ] || command -v script >/dev/null || return {NO_TERMINAL}
             for qm_base in {SPOOL_FOLDERS} none; do
                 [ $qm_base = none ] && return {NO_ROOM}
                 qm_job=$qm_base/{name}
                 [ -w $qm_base ] && mkdir -m 700 $qm_job || continue
                 echo '    ' >$qm_job/exit && echo '        ' >$qm_job/pid &&
                     printf %s {} >$qm_job/quaymaster-job && mkfifo $qm_job/in && break
                 rm -rf $qm_job
             done
             (qm_from=$PWD; cd $qm_job && exec setsid sh quaymaster-job \"$qm_from\") >/dev/null 2>&1 &
             echo $! 1<>$qm_job/pid
             }}; qm_launch",
            quote::word(&runner),
        );
        let output = self.start(place, &script, Manner::Bare).await?.finish(DEADLINE).await?;
        let (message, next) = match output.code {
            0 => return Ok(()),
            NO_ROOM => (
                format!("None of {SPOOL_FOLDERS} can be written {place}."),
                "Make room in one of them: a command's output goes there.",
            ),
            NO_SETSID => (format!("There is no `setsid` {place}."), "Install util-linux or BusyBox there."),
            NO_TERMINAL => (
                format!("A terminal needs `script`, and there is none {place}."),
                "Install util-linux there, or run it without tty.",
            ),
            _ => (format!("The command did not start {place}: {}", output.text().trim()), "Mend what it names."),
        };
        Err(Error::new(Code::CommandFailed, message, next))
    }

    pub async fn send_input(&self, place: &Place, name: &JobName, input: &str, then_close: bool) -> Result<()> {
        let close = if then_close { "kill -USR1 $pid" } else { "" };
        let script = format!(
            "{}alive || exit {NOT_ALIVE}\n{} 1<>in || exit\n{close}",
            enter(name),
            quote::printf(input.as_bytes())
        );
        // Abortable, as it blocks while the fifo is full. It must not be retried as a read would be.
        let sent = async { self.start(place, &script, Manner::Abortable).await?.finish(INPUT_DEADLINE).await };
        match sent.await {
            Ok(output) if output.code == 0 => Ok(()),
            Ok(_) => Err(Error::new(Code::Conflict, "The process has ended.", "check_process gives its result.")),
            Err(error) if error.code == Code::Timeout => Err(Error::new(
                Code::Timeout,
                "The process is not reading its input.",
                "check_process shows what it is doing.",
            )
            .changed(Changed::Unknown)),
            Err(error) if error.code.is_lost_contact() => Err(error.changed(Changed::Unknown)),
            Err(error) => Err(error),
        }
    }

    /// Removes the job's folder, if it is there.
    pub async fn collect(&self, place: &Place, name: &JobName) -> Result<()> {
        self.query(place, &format!("{}rm -rf \"$PWD\"", enter(name))).await.map(drop)
    }
}
