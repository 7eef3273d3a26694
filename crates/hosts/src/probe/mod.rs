//! Connects to a service from inside a vantage. The vantage resolves and pipes bytes, and `talk` does the rest.

mod certificate;
mod talk;
mod vantage;

use std::net::IpAddr;
use std::time::Duration;

use quaymaster_model::network::{Origin, Probe, Reached, Speech, Target, is_off_limits};
use quaymaster_model::place::{Place, User};
use quaymaster_model::{Code, Error, Result};
use serde_json::json;
use tokio::time::timeout;

use crate::Connection;
use crate::helper::HelperSpec;
use vantage::Vantage;

const LOOKUP_DEADLINE: Duration = Duration::from_secs(6);
/// Longer than the three seconds in which the kernel gives up on a neighbour.
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const MOST_ADDRESSES: usize = 3;

impl Connection {
    pub(crate) async fn probe_from(&self, origin: &Origin, target: &Target, may_pull: bool) -> Result<Probe> {
        let (place, network) = match origin {
            Origin::Here => return probe(&Vantage::Here, target).await,
            Origin::Host if self.is_this_machine().await? => return probe(&Vantage::Here, target).await,
            Origin::Host => (self.shares_engines_network().await.then(Place::default), "host".to_owned()),
            Origin::Network(name) => (None, name.clone()),
            Origin::Container(container) => (
                Some(Place { container: Some(container.clone()), user: User::Default }),
                format!("container:{}", container.id),
            ),
        };
        if let Some(place) = place
            && let Some(vantage) = Vantage::in_place(self, place).await?
        {
            return probe(&vantage, target).await;
        }
        // A helper that stayed would keep its network from being removed.
        let helper = self.helper(HelperSpec { access: json!({ "NetworkMode": network }), is_kept: false, may_pull });
        let helper = helper.await.map_err(|error| match error.code {
            code if code.is_lost_contact() => error,
            _ => Error { code: Code::HelperUnavailable, ..error },
        })?;
        let probed = match Vantage::in_place(self, helper.place(User::Default)).await {
            Ok(Some(vantage)) => probe(&vantage, target).await,
            Ok(None) => Err(Error::new(
                Code::HelperUnavailable,
                format!("The helper image {} has no nc.", self.settings.helper_image),
                "Name a BusyBox image with --helper-image.",
            )),
            Err(error) => Err(error),
        };
        self.dismiss(helper).await;
        probed
    }
}

async fn probe(vantage: &Vantage<'_>, target: &Target) -> Result<Probe> {
    let unresolved = |detail: Option<&str>| Probe {
        outcome: Reached::UnresolvableName,
        detail: detail.map(str::to_owned),
        ..Probe::default()
    };
    let addresses = match target.host.parse() {
        Ok(address) => vec![address],
        Err(_) => match timeout(LOOKUP_DEADLINE, vantage.look_up(&target.host)).await {
            Ok(found) => found?,
            Err(_) => return Ok(unresolved(Some("The name server there does not answer."))),
        },
    };
    let mut first_failure = None;
    for address in allowed(addresses, target)? {
        let mut probe = attempt(vantage, address, target).await?;
        if probe.outcome == Reached::Ok {
            return Ok(probe);
        }
        probe.latency_ms = None;
        first_failure.get_or_insert(probe);
    }
    Ok(first_failure.unwrap_or_else(|| unresolved(None)))
}

/// Connections go to these very addresses, so a name cannot be made to point elsewhere after the check.
fn allowed(mut addresses: Vec<IpAddr>, target: &Target) -> Result<Vec<IpAddr>> {
    if !addresses.is_empty() && addresses.iter().all(|&address| is_off_limits(address)) {
        let message = format!("{} is a link-local or cloud metadata address, which is never probed.", target.host);
        return Err(Error::argument(message, "Name a service or an ordinary address."));
    }
    addresses.retain(|&address| !is_off_limits(address));
    addresses.dedup();
    addresses.sort_by_key(IpAddr::is_ipv6);
    addresses.truncate(MOST_ADDRESSES);
    Ok(addresses)
}

async fn attempt(vantage: &Vantage<'_>, address: IpAddr, target: &Target) -> Result<Probe> {
    let mut probe = Probe { ip: Some(address), ..Probe::default() };
    let (pipe, latency) = match vantage.connect(address, target.port).await? {
        Ok(connected) => connected,
        Err(words) => return Ok(Probe { outcome: classify(&words)?, ..probe }),
    };
    probe.latency_ms = Some((latency.as_secs_f64() * 1e4).round() / 10.0);
    if talk::converse(pipe, target, &mut probe).await == talk::Ending::MayWantTls
        && target.speech == Speech::Guess
        && let Ok((pipe, _)) = vantage.connect(address, target.port).await?
    {
        let mut secure = Probe { ip: probe.ip, latency_ms: probe.latency_ms, ..Probe::default() };
        talk::converse(pipe, &Target { speech: Speech::Https, ..target.clone() }, &mut secure).await;
        if secure.certificate.is_some() {
            return Ok(Probe { outcome: Reached::Ok, ..secure });
        }
    }
    Ok(probe)
}

/// By the C library's words, which every program passes on.
fn classify(words: &str) -> Result<Reached> {
    let says = |parts: &[&str]| parts.iter().any(|part| words.to_lowercase().contains(part));
    if says(&["refused", "reset by peer"]) {
        Ok(Reached::Refused)
    } else if says(&["timed out"]) {
        Ok(Reached::Timeout)
    } else if says(&["unreachable", "no route", "not permitted", "denied", "assign", "not available", "family"]) {
        Ok(Reached::Unreachable)
    } else {
        let message = format!("The probe could not run: {}.", words.trim());
        Err(Error::new(Code::CommandFailed, message, "Try again, or from another vantage."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_for_a_link_local_address_is_refused_and_other_addresses_are_kept() {
        let target = Target { host: "name".to_owned(), port: 80, speech: Speech::Http, path: "/".to_owned() };
        let (link_local, ordinary) = (IpAddr::from([169, 254, 169, 254]), IpAddr::from([10, 0, 0, 1]));
        assert!(allowed(vec![link_local], &target).is_err_and(|error| error.message.contains("link-local")));
        assert_eq!(allowed(vec![link_local, ordinary], &target).ok(), Some(vec![ordinary]));
    }
}
