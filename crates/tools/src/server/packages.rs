use quaymaster_model::Plan;
use quaymaster_model::plan::{Hazard, Subject, Undo};
use quaymaster_model::system::PackageManager::{self, Apk, Apt, Dnf};
use quaymaster_model::system::PackageName;
use quaymaster_text::fit::shorten;
use quaymaster_text::quote;

use super::{as_root, ask_to_read, planner};
use crate::prelude::*;

const MOST_PACKAGES: usize = 200;
/// Asks nothing, keeps edited configuration, leaves other services running, and takes no name for a regex.
const APT_GET: &str = "DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l apt-get -qy -o Dpkg::Use-Pty=0 \
    -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold -o DPkg::Lock::Timeout=120 \
    -o APT::Cmd::Pattern-Only=true";

/// A host's packages, with apt, dnf or apk. `update` refreshes the index; `upgrade` installs updates. Changes run as root.
#[derive(Deserialize, JsonSchema)]
pub struct ServerPackages {
    action: Verb,
    /// Names, or words to search for.
    #[serde(default)]
    packages: Vec<String>,
    /// Return at once.
    #[serde(default)]
    background: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Verb {
    ListUpdates,
    Search,
    Update,
    Install,
    Remove,
    Upgrade,
}

impl Tool for ServerPackages {
    const NAME: &'static str = "server_packages";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];
    const OPEN_WORLD: bool = true;

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, verb, names) = (cx.host()?, self.action, self.names()?);
        let words = quote::words(names.iter().map(PackageName::as_str));
        if matches!(verb, Verb::ListUpdates | Verb::Search) && !cx.may_read_unasked {
            return ask_to_read(cx, format!("{}(action={verb}, packages=[{words}])", Self::NAME));
        }
        let (system, user) = (host.system(), planner(cx));
        let manager = system.package_manager().await?;
        let summary = match verb {
            Verb::ListUpdates => {
                let mut updates = system.updates(user, manager).await?;
                updates.retain(|update| names.is_empty() || names.iter().any(|name| name.names(&update.name)));
                let note = "This goes by the host's index, which action=update refreshes.";
                return Ok(Answer::table("updates", updates).with("note", note).rest("Name some packages.").into());
            }
            Verb::Search => {
                let mut found = system.search(user, manager, &names).await?;
                let is_in_name = |package: &str| names.iter().any(|word| package.contains(word.as_str()));
                found.sort_by_key(|package| (!is_in_name(&package.name), package.name.len()));
                return Ok(Answer::table("packages", found).rest("Add a word.").into());
            }
            Verb::Update => "Refresh the package index".to_owned(),
            Verb::Upgrade if names.is_empty() => "Upgrade all packages".to_owned(),
            Verb::Upgrade => format!("Upgrade {words}"),
            Verb::Install => format!("Install {words}"),
            Verb::Remove => format!("Remove {words}"),
        };
        let undo = Undo::impossible("what a package's scripts do is not known");
        let mut plan = Plan::new(host.name(), Subject::Host, shorten(&summary, 120), undo);
        let command = [command(manager, verb, names.is_empty()).as_str(), &words, "</dev/null"].join(" ");
        let mut step = as_root(command);
        if verb == Verb::Remove {
            let removed = system.removal(user, manager, &names).await?;
            if removed.as_ref().is_some_and(Vec::is_empty) {
                let result = format!("Nothing would be removed: {words} is not installed, or {manager} must keep it.");
                return Ok(Answer::new(json!({ "result": result })).into());
            }
            step.hazards.extend(others_removed(removed, &names));
        }
        plan.steps.push(step);
        plan.quiet_seconds = self.background.then_some(0);
        Ok(plan.into())
    }
}

impl ServerPackages {
    fn names(&self) -> Result<Vec<PackageName>> {
        let words = self.packages.iter().flat_map(|text| text.split([' ', ','])).filter(|word| !word.is_empty());
        let names = words.map(PackageName::new).collect::<Result<Vec<_>>>()?;
        match (self.action, names.len()) {
            (Verb::Search | Verb::Install | Verb::Remove, 0) => {
                Err(Error::argument(format!("`{}` needs `packages`.", self.action), "Name at least one."))
            }
            (Verb::Update, 1..) => {
                Err(Error::argument("`update` only refreshes the index.", "Use action=upgrade for these packages."))
            }
            (_, count) if count > MOST_PACKAGES => {
                Err(Error::argument(format!("`packages` has more than {MOST_PACKAGES} names."), "Split the list."))
            }
            _ => Ok(names),
        }
    }
}

/// apt would remove packages to settle a conflict, which the preview has not shown.
fn command(manager: PackageManager, verb: Verb, is_for_all: bool) -> String {
    match (manager, verb) {
        (Apt, Verb::Update) => "apt-get -q -o APT::Update::Error-Mode=any update".to_owned(),
        (Apt, Verb::Remove) => format!("{APT_GET} remove"),
        (Apt, Verb::Upgrade) if is_for_all => format!("{APT_GET} upgrade --with-new-pkgs"),
        (Apt, Verb::Upgrade) => format!("{APT_GET} install --no-remove --only-upgrade"),
        (Apt, _) => format!("{APT_GET} install --no-remove"),
        (Dnf, Verb::Update) => "dnf -y --refresh makecache".to_owned(),
        (Dnf, _) => format!("dnf -y {verb}"),
        (Apk, Verb::Install) => "apk add".to_owned(),
        (Apk, Verb::Remove) => "apk del".to_owned(),
        (Apk, _) => format!("apk {verb}"),
    }
}

/// As a hazard, the list is part of what is approved.
fn others_removed(removed: Option<Vec<String>>, names: &[PackageName]) -> Option<Hazard> {
    let Some(mut others) = removed else {
        return Some(Hazard::Other("also removes whatever depends on them, which only root can list".to_owned()));
    };
    others.retain(|package| !names.iter().any(|name| name.names(package)));
    others.sort();
    (!others.is_empty()).then(|| Hazard::Other(format!("also removes {}", others.join(", "))))
}
