use std::collections::BTreeMap;

use jiff::Timestamp;
use quaymaster_model::answer::BUDGET;
use quaymaster_model::system::{JournalQuery, UnitName};
use quaymaster_text::logs::{self, Framing, Query, Reader, Report};

use crate::logs::{Filters, Level};
use crate::prelude::*;

const MOST_ENTRIES: usize = 20_000;
/// Read before the lines that are shown, so that a key that began there is still recognised.
const LEAD_IN: usize = 100;
/// Room for the fields around the lines.
const FRAME: usize = 1_200;

/// A host's systemd journal, or one unit's. Repeats fold into one line, and errors are kept.
#[derive(Deserialize, JsonSchema)]
pub struct ServerJournal {
    unit: Option<String>,
    /// Last lines. Default 200, or all that since, grep or level match.
    #[schemars(range(max = 20_000))]
    lines: Option<u32>,
    /// 30m, 2d, or a UTC time.
    since: Option<String>,
    until: Option<String>,
    /// A regex; ignores case.
    grep: Option<String>,
    /// This and worse, going by the text.
    level: Option<Level>,
    /// Do not fold.
    #[serde(default)]
    raw: bool,
}

pub struct Excerpt {
    pub report: Report,
    pub withheld: Option<&'static str>,
    entries: usize,
}

impl Tool for ServerJournal {
    const NAME: &'static str = "server_journal";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let unit = given(&self.unit).map(UnitName::new).transpose()?;
        let Self { ref since, ref until, ref grep, level, lines, raw, .. } = self;
        let mut query = Filters { since, until, grep, level, tail: lines, raw }.query(Timestamp::now())?;
        // journalctl applies only this one: its own --grep would see the secrets.
        let since = query.since.take();
        let is_sifted = query.grep.is_some() || query.level.is_some() || query.until.is_some();
        let entries = query.tail.filter(|_| !is_sifted).unwrap_or(MOST_ENTRIES).min(MOST_ENTRIES);
        let Excerpt { report, withheld, entries } =
            excerpt(cx, JournalQuery { unit: unit.as_ref(), since, entries }, &query).await?;

        let text = match (entries, withheld) {
            _ if !report.text.is_empty() => report.text,
            (0, Some(next)) => return Err(Error::new(Code::PermissionDenied, "The journal is withheld.", next)),
            (0, None) if unit.is_some() => "No entries. server_service shows whether the unit exists.".to_owned(),
            (0, None) => "No entries.".to_owned(),
            (read, _) => format!("No line matches, of {read} entries read."),
        };
        let older = (entries >= MOST_ENTRIES).then(|| format!("Only the newest {MOST_ENTRIES} entries were read."));
        let cut: Vec<String> = report.cut.into_iter().chain(older).collect();
        let answer = json!({ "text": text, "cut": cut.join(" "), "note": withheld });
        Ok(Answer::new(answer).rest("Narrow it with unit, since or grep.").into())
    }
}

/// Each program is a source of its own, so that another's line cannot split its traces or its keys.
pub async fn excerpt(cx: &Context<'_>, wanted: JournalQuery<'_>, query: &Query) -> Result<Excerpt> {
    let host = cx.host()?;
    let with_lead_in = JournalQuery { entries: wanted.entries + LEAD_IN, ..wanted };
    let journal = futures_util::join!(host.system().journal(&cx.place.user, with_lead_in), host.learn_secrets()).0?;
    let query =
        Query { tail: query.tail.or((wanted.entries < MOST_ENTRIES).then_some(wanted.entries)), ..query.clone() };
    let (masker, mut readers) = (cx.server.masker(), BTreeMap::new());
    for entry in &journal.entries {
        let fresh = || Reader::new(&entry.program, Framing::Raw, &query, masker.clone());
        let reader = readers.entry(&entry.program).or_insert_with(fresh);
        for line in entry.message.lines() {
            reader.feed(format!("{:.9} {line}\n", entry.time).as_bytes());
        }
    }
    readers.values_mut().for_each(|reader| reader.end(false));
    Ok(Excerpt {
        report: logs::report(readers.into_values().collect(), &query, BUDGET - FRAME),
        withheld: journal.is_withheld.then_some("This user sees only their own entries: add as_root=true for all."),
        entries: journal.entries.len(),
    })
}
