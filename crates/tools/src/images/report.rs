//! The reply of both update tools.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::standing::{Standing, Verdict};
use super::usage::Usage;
use crate::docker::words;
use crate::prelude::*;
use crate::time::seconds_since;

/// In the order of the rows, so that a cut hides what matters least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Status {
    NewDigest,
    PulledNotDeployed,
    NewerTag,
    Unknown,
    Checking,
    Current,
    Pinned,
    BuiltLocally,
}

#[derive(PartialEq, Serialize)]
struct Row<'a> {
    stack: Option<&'a str>,
    /// The service, or else the container.
    name: &'a str,
    image: String,
    status: Status,
    newer_tags: Vec<String>,
    reason: Option<Code>,
    age_seconds: Option<u64>,
}

#[derive(Serialize)]
struct Report<'a> {
    images: Vec<Row<'a>>,
    not_shown: String,
    /// Of the oldest result that is not shown.
    checked_ago_seconds: Option<u64>,
    reasons: BTreeSet<String>,
    still_checking: Option<String>,
}

/// `only_available` hides only what is known to have no update.
pub fn report(usages: &[Usage], standings: &[Standing], only_available: bool) -> Answer {
    let now = Timestamp::now();
    let mut rows: Vec<Row<'_>> =
        usages.iter().zip(standings).map(|(usage, standing)| row(usage, standing, now)).collect();
    rows.sort_by_key(|row| (row.status, row.stack, row.name));
    // A service's replicas.
    rows.dedup();
    let (images, hidden): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| !only_available || row.status < Status::Current);
    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    hidden.iter().for_each(|row| *counts.entry(row.status).or_default() += 1);
    let running = usages.iter().zip(standings).filter(|(_, standing)| standing.is_being_checked);
    let running = running.map(|(usage, _)| &usage.image).collect::<BTreeSet<_>>().len();
    let report = Report {
        images,
        not_shown: counts.iter().map(|(status, count)| format!("{count} {status}")).collect::<Vec<_>>().join(", "),
        checked_ago_seconds: hidden.iter().filter_map(|row| row.age_seconds).max(),
        reasons: standings.iter().filter_map(problem).map(|error| format!("{}: {error}", error.code)).collect(),
        still_checking: (running > 0)
            .then(|| format!("{running} of the images. list_image_updates gives the results.")),
    };
    Answer::new(report).rest("check_image_updates with `refs` shows some of them.")
}

fn problem(standing: &Standing) -> Option<&Error> {
    if let Verdict::Unknown(error) = &standing.verdict { Some(error) } else { standing.newer.as_ref().err() }
}

fn row<'a>(usage: &'a Usage, standing: &Standing, now: Timestamp) -> Row<'a> {
    let newer = standing.newer.as_deref().unwrap_or_default();
    let status = match standing.verdict {
        Verdict::NewDigest => Status::NewDigest,
        Verdict::Pulled => Status::PulledNotDeployed,
        Verdict::Local => Status::BuiltLocally,
        Verdict::Pinned => Status::Pinned,
        Verdict::Unchecked => Status::Checking,
        Verdict::Unknown(_) => Status::Unknown,
        Verdict::Current if standing.newer.is_err() => Status::Unknown,
        Verdict::Current if newer.is_empty() => Status::Current,
        Verdict::Current => Status::NewerTag,
    };
    Row {
        stack: usage.stack.as_deref(),
        name: usage.service.as_deref().filter(|_| usage.stack.is_some()).unwrap_or(&usage.name),
        image: words::image(&usage.image),
        status,
        newer_tags: newer.iter().map(|newer| format!("{} ({})", newer.tag, newer.step)).collect(),
        reason: problem(standing).map(|error| error.code),
        age_seconds: standing.checked.map(|checked| seconds_since(checked, now)),
    }
}
