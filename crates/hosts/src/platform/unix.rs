use std::ffi::OsStr;
use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tokio::net::UnixStream;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::Pipe;

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// A file that these options create is its owner's alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn user_number() -> u32 {
    rustix::process::getuid().as_raw()
}

pub fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub async fn connect_socket(path: &Path) -> io::Result<Pipe> {
    Ok(Box::pin(UnixStream::connect(path).await?))
}

/// Starts a program in a process group of its own, and gives its stdin and stdout.
pub fn spawn_joined(command: &mut Command) -> io::Result<Pipe> {
    // A socket, since a pipe to a child cannot be closed for writing alone.
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    let theirs = OwnedFd::from(theirs);
    command.stdin(theirs.try_clone()?).stdout(theirs).process_group(0).spawn()?;
    ours.set_nonblocking(true)?;
    Ok(Box::pin(UnixStream::from_std(ours)?))
}

/// Returns when the system asks this process to end.
pub async fn termination() -> io::Result<()> {
    signal(SignalKind::terminate())?.recv().await;
    Ok(())
}
