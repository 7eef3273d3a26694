//! Asks apt, dnf and apk what they know, without the network.

use quaymaster_model::place::User;
use quaymaster_model::system::{Package, PackageManager, PackageName, Update};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote;

use crate::Connection;
use PackageManager::{Apk, Apt, Dnf};

/// The first on PATH, since a distribution can have another's manager as a mere package.
pub const DETECT: &str = "(IFS=:; for folder in $PATH; do for program in apt-get dnf apk; do \
    [ -x \"$folder/$program\" ] && printf %s \"${program%-get}\" && exit; done; done; :)";
const DNF_HAS_UPDATES: i32 = 100;

pub async fn manager(host: &Connection) -> Result<PackageManager> {
    host.ask(&User::Default, DETECT).await?.text().parse().map_err(|_| {
        let message = format!("{} has none of apt, dnf and apk.", host.settings.name);
        Error::new(Code::Unsupported, message, "server_run can run its own package manager.")
    })
}

pub async fn updates(host: &Connection, user: &User, manager: PackageManager) -> Result<Vec<Update>> {
    let script = match manager {
        Apt => "apt list --upgradable".to_owned(),
        Dnf => format!("dnf -q --cacheonly check-update || [ $? = {DNF_HAS_UPDATES} ]"),
        Apk => "apk version -l '<'".to_owned(),
    };
    let text = host.ask_text(user, &manager.to_string(), &script).await?;
    let lines = text.lines().take_while(|line| !line.starts_with("Obsoleting"));
    Ok(lines.filter_map(|line| update(manager, line)).collect())
}

fn update(manager: PackageManager, line: &str) -> Option<Update> {
    let (name, installed, available) = match (manager, line.split_whitespace().collect::<Vec<_>>().as_slice()) {
        (Apt, &[name, new, _, "[upgradable", "from:", old]) => (name.split('/').next()?, old.strip_suffix(']'), new),
        (Dnf, &[name, new, _]) if new.starts_with(|c: char| c.is_ascii_digit()) => {
            (name.rsplit_once('.')?.0, None, new)
        }
        (Apk, &[old, "<", new, ..]) => apk_name(old).map(|(name, old)| (name, Some(old), new))?,
        _ => return None,
    };
    Some(Update { name: name.to_owned(), installed: installed.map(str::to_owned), available: available.to_owned() })
}

/// `name-1.2-r0` as the name and the version.
fn apk_name(package: &str) -> Option<(&str, &str)> {
    let (at, _) = package.rmatch_indices('-').nth(1)?;
    Some((&package[..at], &package[at + 1..]))
}

pub async fn search(
    host: &Connection,
    user: &User,
    manager: PackageManager,
    words: &[PackageName],
) -> Result<Vec<Package>> {
    let command = match manager {
        Apt => "apt-cache search",
        Dnf => "dnf -q --cacheonly search",
        Apk => "apk search -v",
    };
    let text = host.ask_text(user, command, &with_names(command, words)).await?;
    let package = |line: &str| {
        let (name, summary) = line.trim().split_once([' ', '\t'])?;
        let summary = summary.trim_start();
        let (name, summary) = match manager {
            Apt => (name, summary.strip_prefix("- ")?),
            Dnf => (name.rsplit_once('.')?.0, summary.trim_start_matches(": ")),
            Apk => (apk_name(name)?.0, summary.strip_prefix("- ")?),
        };
        Some(Package { name: name.to_owned(), summary: summary.to_owned() })
    };
    Ok(text.lines().filter_map(package).collect())
}

pub async fn removal(
    host: &Connection,
    user: &User,
    manager: PackageManager,
    names: &[PackageName],
) -> Result<Option<Vec<String>>> {
    let command = match manager {
        Apt => "apt-get --simulate -o APT::Cmd::Pattern-Only=true remove",
        Dnf => "dnf --cacheonly --assumeno remove",
        Apk => "apk del --simulate",
    };
    let output = host.ask(user, &with_names(command, names)).await?;
    let text = output.text();
    let removed: Vec<String> = match manager {
        // dnf fails when it is told no.
        Dnf => text.lines().skip_while(|line| !line.starts_with("Removing")).filter_map(dnf_row).collect(),
        Apt => text.lines().filter_map(|line| word_after(line, "Remv ")).collect(),
        Apk => text.lines().filter_map(|line| word_after(line, ") Purging ")).collect(),
    };
    match output.code {
        code if code == 0 || !removed.is_empty() => Ok(Some(removed)),
        _ if text.contains("superuser privileges") || text.contains("Permission denied") => Ok(None),
        _ => Err(host.refusal(command, &output)),
    }
}

/// A long name has a line to itself, and the rest of its row is indented further.
fn dnf_row(line: &str) -> Option<String> {
    let name = line.strip_prefix(' ')?.split(' ').next()?;
    (!name.is_empty() && !name.ends_with(':')).then(|| name.to_owned())
}

fn word_after(line: &str, sign: &str) -> Option<String> {
    line.split_once(sign)?.1.split(' ').next().map(str::to_owned)
}

fn with_names(command: &str, names: &[PackageName]) -> String {
    format!("{command} {}", quote::words(names.iter().map(PackageName::as_str)))
}
