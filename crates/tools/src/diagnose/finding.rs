//! What a rule found, and the order and size in which findings are told.

use quaymaster_text::fit::shorten;
use quaymaster_text::mask::Masker;

use crate::prelude::*;

/// Findings are told in full up to this size, and after that only named.
const TOLD_BYTES: usize = 1500;
const LONGEST_EVIDENCE: usize = 420;
const MOST_NAMED: usize = 8;

/// Among findings of one weight and depth, this is the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    DiskFull,
    InodesFull,
    InvalidStack,
    MissingVariable,
    MissingImage,
    NoSuitableNode,
    DeadNetworkParent,
    PortTaken,
    EmptyBindSource,
    BadEntrypoint,
    OutOfMemory,
    UnwritableVolume,
    HealthCheckProgramMissing,
    ListensOnLoopback,
    PeerOnOtherNetwork,
    LocalhostForPeer,
    WrongPort,
    PasswordMismatch,
    UnitFailed,
    DockerDown,
    StartFailed,
    CrashLoop,
    Exited,
    Unhealthy,
    NotRunning,
    UnboundedLogs,
    FilesChanged,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Fault,
    /// Nothing is seen to suffer from it yet.
    Warning,
}

pub struct Finding {
    pub cause: Cause,
    pub weight: Weight,
    /// How many broken things its subject depends on. What has none is a cause, and the rest may be effects.
    pub depth: usize,
    pub subject: String,
    pub problem: String,
    pub evidence: Vec<String>,
    pub fix: String,
}

impl Finding {
    pub fn new(cause: Cause, subject: &str, problem: String, fix: String) -> Self {
        Self { cause, weight: Weight::Fault, depth: 0, subject: subject.to_owned(), problem, evidence: Vec::new(), fix }
    }

    pub fn shown_by(mut self, evidence: impl IntoIterator<Item = impl ToString>) -> Self {
        self.evidence.extend(evidence.into_iter().map(|it| it.to_string()));
        self
    }

    pub fn warning_unless(self, is_fault: bool) -> Self {
        Self { weight: if is_fault { Weight::Fault } else { Weight::Warning }, ..self }
    }
}

pub fn report(mut findings: Vec<Finding>, masker: &Masker) -> Answer {
    findings.sort_by(|a, b| (a.weight, a.depth, a.cause, &a.subject).cmp(&(b.weight, b.depth, b.cause, &b.subject)));
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for finding in &findings {
        let evidence = shorten(&masker.mask(&finding.evidence.join("; ")), LONGEST_EVIDENCE);
        bytes += finding.subject.len() + finding.problem.len() + evidence.len() + finding.fix.len() + 30;
        if bytes > TOLD_BYTES && !rows.is_empty() {
            break;
        }
        rows.push(json!({
            "cause": finding.cause,
            "subject": finding.subject,
            "problem": format!("{}{}", if finding.weight == Weight::Warning { "Warning: " } else { "" }, finding.problem),
            "evidence": evidence,
            "fix": finding.fix,
        }));
    }
    let rest = &findings[rows.len()..];
    let named: Vec<String> = rest.iter().take(MOST_NAMED).map(|it| format!("{} ({})", it.subject, it.cause)).collect();
    let others = if rest.len() > MOST_NAMED { format!(" and {} more", rest.len() - MOST_NAMED) } else { String::new() };
    let more = (!rest.is_empty()).then(|| format!("{}{others}. Diagnose each by name.", named.join(", ")));
    Answer::table("findings", rows).with("also", more).rest("Diagnose one container or stack.")
}
