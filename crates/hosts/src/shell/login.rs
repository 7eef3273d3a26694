//! Gets a new shell past banners and sudo.

use quaymaster_model::{Code, Error, Result};
use quaymaster_text::{quote, terminal};

use super::framing::{Piece, Shell};
use crate::COMMAND_MARK;

/// Neither a non-interactive login nor sudo reads a profile, so their PATH can lack these.
const USUAL_FOLDERS: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin";
const MOST_CHATTER: usize = 64 << 10;
const READY: i32 = 0;
const PASSWORD_PROMPT: i32 = 1;

/// What was printed by a shell that ended before it was ready.
pub struct LastWords(pub String);

pub async fn greet(shell: &mut Shell) -> Result<(), LastWords> {
    let end = shell.new_marker().map_err(|cause| LastWords(cause.to_string()))?;
    let setup = format!(
        "exec 2>&1; unset CDPATH ENV BASH_ENV; PATH=\"${{PATH:+$PATH:}}{USUAL_FOLDERS}\"; export PATH {COMMAND_MARK}=1; \
         qm_group=${{qm_group:-$$}}; {end} {READY}\n"
    );
    say(shell, &setup).await.map(drop)
}

/// The password goes to stdin only when sudo asks for it, and only once.
pub async fn switch_user(shell: &mut Shell, user: &str, password: Option<&str>) -> Result<()> {
    let refused = |why: &str, next: &str| Error::new(Code::SudoFailed, format!("sudo to {user} failed: {why}."), next);
    let ended = |LastWords(words)| {
        refused(&words, "Give the login user sudo rights, and set the host's `sudo_password` if sudo asks for one.")
    };
    let end = shell.new_marker().map_err(Error::internal)?;
    let ask = match password {
        Some(_) => format!("-S -p {}", quote::word(&shell.marker_text(PASSWORD_PROMPT))),
        None => "-n".to_owned(),
    };
    let (user_word, inner) = (quote::word(user), format!("{end} {READY}; exec /bin/sh"));
    let switch = format!(
        "if [ \"$(id -un)\" = {user_word} ]; then {end} {READY}; else exec sudo {ask} -H -u {user_word} /bin/sh -c {}; fi\n",
        quote::word(&inner)
    );
    let mut answer = say(shell, &switch).await.map_err(ended)?;
    if let (PASSWORD_PROMPT, Some(password)) = (answer, password) {
        answer = say(shell, &format!("{password}\n")).await.map_err(ended)?;
    }
    if answer != READY {
        let error = refused("the password was rejected", "Mend the host's `sudo_password`, and restart Quaymaster.");
        return Err(Error { code: Code::AuthFailed, ..error });
    }
    // sudo leads the process group, unless it has made a session for its command.
    shell
        .write(b"qm_group=$PPID; [ \"$SUDO_USER\" ] || qm_group=$$\n")
        .await
        .map_err(|cause| ended(LastWords(cause.to_string())))?;
    greet(shell).await.map_err(ended)
}

async fn say(shell: &mut Shell, text: &str) -> Result<i32, LastWords> {
    // A shell that has ended already may still have said why.
    let _ = shell.write(text.as_bytes()).await;
    let mut chatter = Vec::new();
    let cause = loop {
        match shell.next().await {
            Ok(Piece::End(code)) => return Ok(code),
            Ok(Piece::Bytes(bytes)) if chatter.len() < MOST_CHATTER => chatter.extend(bytes),
            Ok(Piece::Bytes(_)) => break "the login prints without end".to_owned(),
            Err(cause) => break cause.to_string(),
        }
    };
    let chatter = terminal::plain(&String::from_utf8_lossy(&chatter)).into_owned();
    Err(LastWords(chatter.trim().lines().last().map_or(cause, |line| line.trim_end_matches('.').to_owned())))
}
