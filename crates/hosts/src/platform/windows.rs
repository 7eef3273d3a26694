//! Files are private by lying in the user's profile, and there is no local shell.

use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};

use tokio::net::windows::named_pipe::ClientOptions;
use tokio::process::Command;

use crate::Pipe;

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)
}

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn user_number() -> u32 {
    0
}

pub fn machine_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub async fn connect_socket(path: &Path) -> io::Result<Pipe> {
    Ok(Box::pin(ClientOptions::new().open(path)?))
}

pub fn spawn_joined(_: &mut Command) -> io::Result<Pipe> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "Windows has no /bin/sh, so name an SSH host"))
}

pub async fn termination() -> io::Result<()> {
    tokio::signal::windows::ctrl_close()?.recv().await;
    Ok(())
}
