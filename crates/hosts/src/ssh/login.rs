//! Logs in with keys, the agent or the password.

use std::path::{Path, PathBuf};

use quaymaster_model::{Code, Error};
use russh::MethodKind;
use russh::client::{AuthResult, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{self, Certificate, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey};

use super::config::Hop;
use super::link::{Failure, Verifier, unreachable};

/// sshd hangs up after six failures, which must leave a turn for the password.
const MOST_KEYS_BEFORE_PASSWORD: usize = 4;
const MOST_PROMPTS: usize = 4;

enum Credential {
    Agent(Box<AgentIdentity>),
    File(Box<PrivateKey>, Option<Box<Certificate>>),
}

struct Keys {
    agent: Option<AgentClient<crate::Pipe>>,
    /// Each with what an error calls it.
    credentials: Vec<(String, Credential)>,
    /// Why some key could not be used.
    problems: Vec<String>,
}

pub async fn log_in(handle: &mut Handle<Verifier>, hop: &Hop) -> Result<(), Failure> {
    let mut methods = match handle.authenticate_none(&hop.user).await.map_err(|cause| unreachable(hop, cause))? {
        AuthResult::Success => return Ok(()),
        AuthResult::Failure { remaining_methods, .. } => remaining_methods,
    };
    let Keys { mut agent, credentials, mut problems } = Keys::gather(hop).await;
    let most = if hop.password.is_some() { MOST_KEYS_BEFORE_PASSWORD } else { usize::MAX };
    let mut tried = Vec::new();
    for (name, credential) in credentials.into_iter().take(most) {
        if !methods.contains(&MethodKind::PublicKey) {
            break;
        }
        tried.push(name);
        match offer(handle, &hop.user, credential, &mut agent).await {
            Some(AuthResult::Success) => return Ok(()),
            Some(AuthResult::Failure { remaining_methods, .. }) => methods = remaining_methods,
            None => {
                problems.push("The agent would not sign, or sshd hung up.".to_owned());
                return Err(rejected(hop, &tried, &problems).into());
            }
        }
    }
    let Some(password) = &hop.password else { return Err(rejected(hop, &tried, &problems).into()) };
    // One way only, as each would count as a failed login.
    let accepted = if methods.contains(&MethodKind::Password) {
        handle.authenticate_password(&hop.user, password.expose()).await.map(|answer| answer.success())
    } else if methods.contains(&MethodKind::KeyboardInteractive) {
        converse(handle, &hop.user, password.expose()).await
    } else {
        problems.push("Its sshd does not take passwords.".to_owned());
        return Err(rejected(hop, &tried, &problems).into());
    };
    if accepted.map_err(|cause| unreachable(hop, cause))? {
        return Ok(());
    }
    tried.push("the password".to_owned());
    let error = Error { next: "Check the user and `ssh_password`.".to_owned(), ..rejected(hop, &tried, &problems) };
    Err(Failure { error, is_wrong_password: true })
}

async fn offer(
    handle: &mut Handle<Verifier>,
    user: &str,
    credential: Credential,
    agent: &mut Option<AgentClient<crate::Pipe>>,
) -> Option<AuthResult> {
    let is_rsa = match &credential {
        Credential::Agent(identity) => identity.public_key().algorithm().is_rsa(),
        Credential::File(key, _) => key.algorithm().is_rsa(),
    };
    let hash =
        if is_rsa { handle.best_supported_rsa_hash().await.ok()?.unwrap_or(Some(HashAlg::Sha256)) } else { None };
    match credential {
        Credential::File(key, certificate) => {
            let key = PrivateKeyWithHashAlg::new(key.into(), hash);
            match certificate {
                Some(certificate) => handle.authenticate_openssh_cert(user, key, *certificate).await.ok(),
                None => handle.authenticate_publickey(user, key).await.ok(),
            }
        }
        Credential::Agent(identity) => match *identity {
            AgentIdentity::PublicKey { key, .. } => {
                handle.authenticate_publickey_with(user, key, hash, agent.as_mut()?).await.ok()
            }
            AgentIdentity::Certificate { certificate, .. } => {
                handle.authenticate_certificate_with(user, certificate, hash, agent.as_mut()?).await.ok()
            }
        },
    }
}

/// The password answers one hidden prompt. A second question is one that only a person can answer.
async fn converse(handle: &mut Handle<Verifier>, user: &str, password: &str) -> Result<bool, russh::Error> {
    let mut password = Some(password.to_owned());
    let mut turn = handle.authenticate_keyboard_interactive_start(user, None).await?;
    for _ in 0..MOST_PROMPTS {
        let Dialogue::InfoRequest { prompts, .. } = &turn else { break };
        let answers = prompts.iter().map(|prompt| password.take().filter(|_| !prompt.echo));
        let Some(answers) = answers.collect() else { break };
        turn = handle.authenticate_keyboard_interactive_respond(answers).await?;
    }
    Ok(matches!(turn, Dialogue::Success))
}

fn rejected(hop: &Hop, tried: &[String], problems: &[String]) -> Error {
    let tried =
        if tried.is_empty() { "there is no key to offer".into() } else { format!("it rejected {}", tried.join(", ")) };
    Error::new(
        Code::AuthFailed,
        format!("Cannot log in to {hop}: {tried}. {}", problems.join(" ")).trim_end(),
        "Check the user, then set the host's `ssh_key` or `ssh_password`, or load a key with ssh-add.",
    )
}

impl Keys {
    /// Named keys come first, then the agent's others.
    async fn gather(hop: &Hop) -> Self {
        let mut agent = None;
        let mut held = Vec::new();
        if let Some(socket) = &hop.agent
            && let Ok(mut client) = crate::platform::connect_socket(socket).await.map(AgentClient::connect)
        {
            held = client.request_identities().await.unwrap_or_default();
            agent = Some(client);
        }
        let mut keys = Self { agent, credentials: Vec::new(), problems: Vec::new() };
        let others = hop.identities.iter().filter(|path| Some(*path) != hop.key.as_ref() && path.exists());
        for path in hop.key.iter().chain(others) {
            let public = public_half(path);
            let is_it = |one: &mut AgentIdentity| {
                public.as_ref().is_some_and(|key| key.key_data() == one.public_key().key_data())
            };
            let in_agent: Vec<_> = held.extract_if(.., is_it).collect();
            if in_agent.is_empty() {
                keys.add_file(path, hop).await;
            }
            for identity in in_agent {
                keys.credentials.push((path.display().to_string(), Credential::Agent(identity.into())));
            }
        }
        for identity in held.into_iter().filter(|_| !hop.identities_only) {
            let name = format!("the agent's {}", identity.public_key().fingerprint(HashAlg::Sha256));
            keys.credentials.push((name, Credential::Agent(identity.into())));
        }
        keys
    }

    async fn add_file(&mut self, path: &Path, hop: &Hop) {
        let name = path.display().to_string();
        let (file, password) = (path.to_owned(), hop.password.clone().filter(|_| hop.key.as_deref() == Some(path)));
        // The password may be the named key's passphrase. Deriving a key from one is slow by design.
        let load = move || match (keys::load_secret_key(&file, None), password) {
            (Err(keys::Error::KeyIsEncrypted), Some(password)) => {
                keys::load_secret_key(&file, Some(password.expose())).map_err(|_| keys::Error::KeyIsEncrypted)
            }
            (loaded, _) => loaded,
        };
        let key = match tokio::task::spawn_blocking(load).await.unwrap_or(Err(keys::Error::CouldNotReadKey)) {
            Ok(key) => key,
            Err(keys::Error::KeyIsEncrypted) => {
                return self.problems.push(format!("{name} is encrypted, and no ssh-agent holds it."));
            }
            Err(cause) => return self.problems.push(format!("Cannot read the key {name}: {cause}.")),
        };
        for file in hop.certificates.iter().cloned().chain([with_suffix(path, "-cert.pub")]) {
            let certificate = keys::load_openssh_certificate(&file).ok();
            if let Some(certificate) = certificate.filter(|signed| signed.public_key() == key.public_key().key_data()) {
                let credential = Credential::File(key.clone().into(), Some(certificate.into()));
                self.credentials.push((file.display().to_string(), credential));
            }
        }
        self.credentials.push((name, Credential::File(key.into(), None)));
    }
}

/// An encrypted key shows its public half too. `IdentityFile` may also name just that half.
fn public_half(path: &Path) -> Option<PublicKey> {
    let private = || Some(PrivateKey::from_openssh(std::fs::read(path).ok()?).ok()?.public_key().clone());
    private()
        .or_else(|| [with_suffix(path, ".pub"), path.into()].iter().find_map(|file| keys::load_public_key(file).ok()))
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
