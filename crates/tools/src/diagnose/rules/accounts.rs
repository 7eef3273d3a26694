//! Two services that give one account different passwords.

use std::sync::LazyLock;

use quaymaster_model::docker::{Container, STACK_LABEL};
use regex::Regex;

use crate::diagnose::facts::Facts;
use crate::diagnose::finding::{Cause, Finding};
use crate::diagnose::mentions::{Account, accounts};
use crate::diagnose::patient::Patient;
use crate::diagnose::scope::meant_by;
use crate::prelude::regex;
use crate::reach::service::identity;

/// The variables from which well-known images make an account, with the user that it has unless one is named.
const MAKERS: [(&str, Option<&str>); 11] = [
    ("POSTGRES_", Some("postgres")),
    ("POSTGRESQL_", Some("postgres")),
    ("MYSQL_ROOT_", Some("root")),
    ("MARIADB_ROOT_", Some("root")),
    ("MYSQL_", None),
    ("MARIADB_", None),
    ("MONGO_INITDB_ROOT_", None),
    ("RABBITMQ_DEFAULT_", None),
    ("MINIO_ROOT_", None),
    ("REDIS_", None),
    ("VALKEY_", None),
];
static IS_REJECTED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)passw|authenticat|denied|WRONGPASS|NOAUTH|unauthori|credential|login|\b401\b"));

/// The accounts that a container makes, as opposed to those that it uses elsewhere.
fn offered(facts: &Facts, peer: &Container) -> Vec<(bool, Account)> {
    let used = facts.links.mentions.get(&peer.id).into_iter().flatten().filter(|it| !it.is_loopback());
    let used: Vec<&str> = used.filter_map(|it| Some(it.account.as_ref()?.holder.as_str())).collect();
    let in_variables =
        accounts(peer).into_iter().filter(|(_, it)| !used.contains(&it.holder.as_str())).map(|(prefix, account)| {
            let maker = MAKERS.iter().find(|(known, _)| *known == prefix);
            (
                maker.is_some(),
                Account { user: account.user.or(maker.and_then(|(_, user)| user.map(str::to_owned))), ..account },
            )
        });
    let words = peer.words("/Args").flat_map(str::split_whitespace);
    let option = words.skip_while(|word| *word != "--requirepass").nth(1).filter(|it| !it.contains('$'));
    let option = option.map(|it| it.trim_matches(['"', '\'']).to_owned());
    let option = option.map(|password| (true, Account { holder: "--requirepass".to_owned(), user: None, password }));
    in_variables.chain(option).collect()
}

pub fn password_mismatch(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = &patient.container;
    let named = patient
        .mentions
        .iter()
        .filter_map(|it| Some((it.account.clone()?, *meant_by(&facts.topology, container, &it.host).first()?, true)));
    // Many programs have a default host, so that only the user's name ties an account to its service.
    let is_sibling = |peer: &&Container| {
        container.label(STACK_LABEL).is_some_and(|own| peer.label(STACK_LABEL) == Some(own))
            && identity(peer) != identity(container)
    };
    let is_tied = |account: &Account| {
        patient.mentions.iter().any(|it| it.account.as_ref().is_some_and(|own| own.holder == account.holder))
    };
    let is_maker = |prefix: &str| MAKERS.iter().any(|(known, _)| *known == prefix);
    let is_needing = |peer: &Container| facts.links.behind(&container.id).contains(&peer.id);
    let loose = accounts(container).into_iter().filter(|(prefix, it)| {
        !is_tied(it) && (is_maker(prefix) || ["DB", "DATABASE", "PG"].iter().any(|word| prefix.contains(word)))
    });
    let loose = loose.flat_map(|(prefix, account)| {
        let peers = facts
            .topology
            .inspected
            .values()
            .filter(is_sibling)
            .filter(move |peer| !is_maker(prefix) || is_needing(peer));
        peers.map(move |peer| (account.clone(), peer, false))
    });
    named.chain(loose).find_map(|(own, peer, is_named)| {
        let is_same = |(is_known, theirs): &(bool, Account)| match (&own.user, &theirs.user) {
            (Some(own), Some(theirs)) => own == theirs,
            _ => (is_named && *is_known) || own.holder == theirs.holder,
        };
        let same: Vec<Account> = offered(facts, peer).into_iter().filter(is_same).map(|(_, account)| account).collect();
        let theirs = same.first().filter(|_| same.iter().all(|it| it.password != own.password))?;
        let user = own
            .user
            .as_ref()
            .or(theirs.user.as_ref())
            .filter(|user| **user != own.password && **user != theirs.password);
        let problem = format!(
            "It and {} have different passwords for {}.",
            peer.name(),
            user.map_or("one account".to_owned(), |user| format!("user {user}"))
        );
        let rejection = patient.failure_with(|line| IS_REJECTED.is_match(line));
        let change = format!(
            "take {} and {}'s {} from one variable. A database keeps the password that it was first given",
            own.holder,
            peer.name(),
            theirs.holder
        );
        let evidence = format!("the password in {} differs from {} in {}", own.holder, theirs.holder, peer.name());
        let finding =
            Finding::new(Cause::PasswordMismatch, patient.name(), problem, facts.reconfigure(container, &change));
        Some(
            finding.shown_by([evidence]).shown_by(rejection).warning_unless(patient.is_ailing() || rejection.is_some()),
        )
    })
}
