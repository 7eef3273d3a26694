//! The lab's hosts as a user names them, and sshds of a test's own on loopback.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use crate::support::*;

/// `admin`'s, on the lab's hosts.
pub const PASSWORD: &str = "lab-Heron-2291";

pub fn lab_key() -> String {
    lab::path("ssh/id_ed25519").display().to_string()
}

/// A user with one host, `box`, who reads no ssh config or known hosts but those in their own home.
pub fn user_of(address: &str, options: &str) -> User {
    let user = User::new().with_settings(&format!(
        "approval = 'off'\n[hosts.box]\naddress = '{address}'\nssh_config = '~/.ssh/config'\n{options}"
    ));
    ssh_config(&user, "");
    user
}

pub fn ssh_config(user: &User, text: &str) {
    let known = user.path(".ssh/known_hosts");
    let defaults = format!("Host *\nUserKnownHostsFile {}\nGlobalKnownHostsFile /dev/null", known.display());
    user.write(".ssh/config", format!("{text}\n{defaults}\nIdentityFile ~/.ssh/id_ed25519\n"));
}

pub fn modern(login: &str, port: u16) -> String {
    format!("ssh://{login}@{}:{port}", lab::variable("QM_LAB_MODERN"))
}

/// As `user_of`, with the lab's key.
pub fn keyed(address: &str, options: &str) -> User {
    user_of(address, &format!("ssh_key = '{}'\n{options}", lab_key()))
}

pub fn run(server: &mut Server, command: &str) -> Reply {
    server.call("execute_command", json!({"command": command}))
}

pub fn as_root(server: &mut Server, command: &str) -> Reply {
    server.call("execute_command", json!({"command": command, "as_root": true}))
}

/// Logs in afresh, and says as whom.
pub fn whoami(user: &User) -> Reply {
    run(&mut user.serve(&[]), "id -un")
}

#[track_caller]
pub fn keygen(arguments: &[&str]) -> String {
    let output = Command::new("ssh-keygen").arg("-q").args(arguments).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the public half.
pub fn new_key(path: &Path, kind: &str, passphrase: &str) -> String {
    let _ = std::fs::remove_file(path);
    keygen(&["-t", kind, "-a", "1", "-N", passphrase, "-f", path.to_str().unwrap()]);
    std::fs::read_to_string(path.with_extension("pub")).unwrap()
}

/// Killed when dropped.
pub struct Started(pub Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts `sshd -i` for each connection, so that its files can change in between. It lets root in
/// with the lab's key.
pub struct Sshd {
    folder: TempDir,
    pub port: u16,
    connections: Arc<Mutex<Vec<(TcpStream, Started)>>>,
}

impl Sshd {
    /// `DIR` in `options` is its folder.
    pub fn new(options: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let sshd = Self { folder: TempDir::new().unwrap(), port, connections: Arc::default() };
        for kind in ["ed25519", "ecdsa"] {
            new_key(&sshd.path(kind), kind, "");
        }
        std::fs::copy(lab::path("ssh/id_ed25519.pub"), sshd.path("authorized")).unwrap();
        sshd.configure(options);
        let (folder, connections) = (sshd.folder.path().to_owned(), Arc::downgrade(&sshd.connections));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(connections) = connections.upgrade() else { return };
                let end = || OwnedFd::from(stream.try_clone().unwrap());
                let mut command = Command::new("/usr/sbin/sshd");
                command.arg("-i").arg("-f").arg(folder.join("config")).arg("-E").arg(folder.join("log"));
                let mut connections = connections.lock().unwrap();
                let child = command.stdin(end()).stdout(end()).stderr(Stdio::null()).spawn().map(Started).unwrap();
                connections.push((stream, child));
            }
        });
        sshd
    }

    /// The login gets a home of its own, so that the machine's profile and Docker settings stay out.
    pub fn configure(&self, options: &str) {
        let defaults = "HostKey DIR/ed25519\nHostKey DIR/ecdsa\nAuthorizedKeysFile DIR/authorized\nStrictModes no\n\
                        LogLevel DEBUG3\nPermitRootLogin yes\nPermitUserRC no\nSetEnv HOME=DIR";
        let config = format!("{options}\n{defaults}\n").replace("DIR/", "\0/").replace("=DIR", "=\0");
        std::fs::write(self.path("config"), config.replace('\0', self.folder.path().to_str().unwrap())).unwrap();
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.folder.path().join(inside)
    }

    pub fn read(&self, inside: &str) -> String {
        std::fs::read_to_string(self.path(inside)).unwrap_or_default()
    }

    pub fn address(&self) -> String {
        format!("ssh://root@127.0.0.1:{}", self.port)
    }

    pub fn user(&self, options: &str) -> User {
        keyed(&self.address(), options)
    }

    pub fn known_as(&self, kind: &str) -> String {
        format!("[127.0.0.1]:{} {}", self.port, self.read(&format!("{kind}.pub")))
    }

    pub fn fingerprint(&self) -> String {
        keygen(&["-l", "-f", self.path("ed25519.pub").to_str().unwrap()]).split(' ').nth(1).unwrap().to_owned()
    }

    pub fn logged(&self, words: &str) -> usize {
        self.read("log").matches(words).count()
    }

    pub fn connections(&self) -> usize {
        self.connections.lock().unwrap().len()
    }

    pub fn open_connections(&self) -> usize {
        let mut connections = self.connections.lock().unwrap();
        connections.iter_mut().map(|(_, sshd)| sshd.0.try_wait().unwrap()).filter(Option::is_none).count()
    }

    /// As a router that restarts does.
    pub fn cut(&self) {
        for (stream, _) in self.connections.lock().unwrap().iter() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}
