use quaymaster_model::place::User;
use quaymaster_text::{quote, shell};

use crate::commands::Run;
use crate::prelude::*;

/// Any docker command, run on the host. Plain reads run at once.
#[derive(Deserialize, JsonSchema)]
pub struct DockerCli {
    /// What follows `docker`. No pipes or variables.
    args: String,
    /// Return at once.
    #[serde(default)]
    background: bool,
}

impl Tool for DockerCli {
    const NAME: &'static str = "docker_cli";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];
    const OPEN_WORLD: bool = true;

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let text = format!("docker {}", quote::words(self.words()?.iter().map(String::as_str)));
        let cli = cx.host()?.system().docker_cli().await.map_err(|error| match error.code {
            Code::NoShell => Error { next: NO_CLI.to_owned(), ..error },
            _ => error,
        })?;
        let mut run = Run::new(cx, &text);
        run.start.docker = Some(cli);
        if run.start.place.user == User::Default {
            run.start.place.user = User::Docker;
        }
        if self.background {
            run.quiet_seconds = 0;
        }
        run.outcome(cx).await
    }
}

const NO_CLI: &str = "docker_cli needs a `local` or ssh:// host. The other Docker tools work here.";

impl DockerCli {
    fn words(&self) -> Result<Vec<String>> {
        let mut words = shell::split(&self.args).map_err(|why| {
            Error::argument(format!("`args` cannot be read: {why}."), "Quote as in a shell. server_run takes pipes.")
        })?;
        if words.first().is_some_and(|word| word == "docker") {
            words.remove(0);
        }
        let picks_daemon =
            |word: &String| ["-H", "--host", "-c", "--context"].iter().any(|flag| word.starts_with(flag));
        // The CLI's own options end at the first word that is neither one of them nor a value.
        let takes_value = |word: &str| {
            word.starts_with('-') && !word.contains('=') && !["-D", "--debug", "--tls", "--tlsverify"].contains(&word)
        };
        let is_own = |&at: &usize| words[at].starts_with('-') || (at > 0 && takes_value(&words[at - 1]));
        let own = (0..words.len()).take_while(is_own).count();
        match words.first() {
            None => Err(Error::argument("`args` is empty.", "Give a docker command, such as `ps -a`.")),
            _ if words[..own].iter().any(picks_daemon) => {
                Err(Error::argument("`args` names another daemon.", "Choose the daemon with `host`."))
            }
            _ => Ok(words),
        }
    }
}
