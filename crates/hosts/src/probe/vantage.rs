//! Resolves names and opens connections where a vantage is.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use quaymaster_model::place::Place;
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::CONNECT_DEADLINE;
use crate::{Connection, Pipe};

/// Prints a command that connects to `$1 $2` and then runs `$3` on the socket. BusyBox has two kinds of `nc`,
/// of which one says why it failed only with `-v`, and the other does not know that option.
const FIND_DIALLER: &str = r#"exec 2>/dev/null
command -v getent >/dev/null || command -v nslookup >/dev/null || exit
case $(busybox nc --help 2>&1) in
*'-e PROG'*'	-v'*) echo 'exec busybox nc -nv -w 8 "$1" "$2" -e sh -c "$3"' ;;
*'-e PROG'*) echo 'exec busybox nc -w 8 "$1" "$2" -e sh -c "$3"' ;;
*) timeout -s KILL 5 bash -c : &&
    echo 'exec timeout -s KILL 20 bash -c '\''exec 5<>"/dev/tcp/$1/$2" && exec sh -c "$3" <&5 >&5'\'' - "$@"' ;;
esac"#;
/// The socket is its stdin and stdout, and Quaymaster is on 7 and 8. It waits for both copiers, since a
/// container's first process may not. BusyBox's `cat` would splice, and keep the pipe locked while it waits.
const RELAY: &str = "exec 5<&0 2>/dev/null; echo connected >&8
dd bs=16k <&7 & up=$!; dd bs=16k <&5 >&8 & down=$!
while kill -0 $up && kill -0 $down; do sleep 0.05 || sleep 1; done; kill -9 $up $down; wait";
/// Prints lines that start with an address. BusyBox has no `getent`, and its `nslookup` reads no hosts file and
/// tries a name without a dot only in the search domains.
const LOOK_UP: &str = r#"exec 2>/dev/null
if command -v getent >/dev/null; then getent ahosts "$name" || getent hosts "$name"; exit; fi
grep -iE "^[^#]*[[:space:]]$pattern([[:space:]]|\$)" /etc/hosts && exit
for question in "-type=a $name." "$name"; do
    nslookup $question | sed -n '/^Name:/,$ s/^Address[ 0-9]*:[[:space:]]*//p' | grep . && exit
done"#;
const MOST_CHATTER: u64 = 4096;

pub enum Vantage<'a> {
    Here,
    Shell { host: &'a Connection, place: Place, dialler: String },
}

/// The connection and the time that it took, or the system's words for why there is none.
pub type Attempt = std::result::Result<(Pipe, Duration), String>;

impl<'a> Vantage<'a> {
    /// None where the place lacks the programs.
    pub async fn in_place(host: &'a Connection, place: Place) -> Result<Option<Self>> {
        let dialler = match host.query(&place, FIND_DIALLER).await {
            Ok(output) => output.text().trim().to_owned(),
            Err(error) if matches!(error.code, Code::NoShell | Code::NotRunning) => return Ok(None),
            Err(error) => return Err(error),
        };
        Ok(dialler.starts_with("exec ").then_some(Self::Shell { host, place, dialler }))
    }

    pub async fn look_up(&self, name: &str) -> Result<Vec<IpAddr>> {
        let Self::Shell { host, place, .. } = self else {
            return Ok(lookup_host((name, 0)).await.into_iter().flatten().map(|found| found.ip()).collect());
        };
        let script = format!("name={} pattern={}\n{LOOK_UP}", quote::word(name), quote::word(&regex::escape(name)));
        // Killing a slow lookup would leave zombies in a container whose first process reaps none.
        let output = host.peek(place, &script).await?;
        Ok(output.text().lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect())
    }

    pub async fn connect(&self, address: IpAddr, port: u16) -> Result<Attempt> {
        let timed_out = Err("timed out".to_owned());
        let Self::Shell { host, place, dialler } = self else {
            let began = Instant::now();
            return Ok(match timeout(CONNECT_DEADLINE, TcpStream::connect((address, port))).await {
                Ok(Ok(stream)) => Ok((Box::pin(stream) as Pipe, began.elapsed())),
                Ok(Err(cause)) => Err(cause.to_string()),
                Err(_) => timed_out,
            });
        };
        let script = format!("exec 2>&1 7<&0 8>&1; export LC_ALL=C; echo dialling; {dialler}");
        let command = quote::words(["sh", "-c", &script, "-", &address.to_string(), &port.to_string(), RELAY]);
        let pipe = host.pipe(place, &command).await?;
        let read = timeout(CONNECT_DEADLINE, await_connection(pipe)).await.unwrap_or(Ok(timed_out));
        read.map_err(|cause| Error::new(Code::HostUnreachable, format!("Contact was lost: {cause}."), "Try again."))
    }
}

/// Both signs travel the same way, so the time between them leaves out the link to the host.
async fn await_connection(pipe: Pipe) -> std::io::Result<Attempt> {
    let (mut chatter, mut words, mut began) = (BufReader::new(pipe).take(MOST_CHATTER), String::new(), Instant::now());
    loop {
        let mut line = Vec::new();
        chatter.read_until(b'\n', &mut line).await?;
        match &line[..] {
            b"" => return Ok(Err(words)),
            b"dialling\n" => began = Instant::now(),
            b"connected\n" => return Ok(Ok((Box::pin(chatter.into_inner()), began.elapsed()))),
            other => words.push_str(&String::from_utf8_lossy(other)),
        }
    }
}
