use quaymaster_model::Plan;
use quaymaster_model::docker::{DockerStep, Leftover};
use quaymaster_model::plan::{Hazard, Resource, Step, Subject, Undo};
use quaymaster_text::units;

use super::survey::{Item, Kind, Survey};
use crate::prelude::*;

const WORDS: &str = "containers, images, dangling_images, networks, build_cache, logs, volumes, all";
/// More than a person would read, and than a preview holds.
const MOST_LISTED: usize = 200;

/// Free disk space. The plan is a fixed list with owners and sizes, and only that list goes.
#[derive(Deserialize, JsonSchema)]
pub struct Prune {
    /// Of: containers (stopped), images (unused), dangling_images, networks, build_cache, logs (over 10 MiB), volumes (unused), all (but volumes and logs).
    what: Vec<String>,
}

tool!(Prune, "prune", Destructive, OneHost, [Docker]);

impl Prune {
    /// The kinds, and whether images that have a name go too.
    fn kinds(&self) -> Result<(Vec<Kind>, bool)> {
        let (mut kinds, mut takes_tagged) = (Vec::new(), false);
        for word in self.what.iter().flat_map(|words| words.split(',')) {
            let word = word.trim().to_lowercase().replace(['-', ' '], "_");
            takes_tagged |= matches!(word.trim_end_matches('s'), "image" | "all");
            kinds.extend(match word.trim_end_matches('s') {
                "container" => &[Kind::Containers][..],
                "image" | "dangling_image" => &[Kind::Images],
                "network" => &[Kind::Networks],
                "build_cache" => &[Kind::BuildCache],
                "log" => &[Kind::Logs],
                "volume" => &[Kind::Volumes],
                "all" => &[Kind::Containers, Kind::Images, Kind::Networks, Kind::BuildCache],
                _ => {
                    return Err(Error::argument(format!("`what` cannot be `{word}`."), format!("It can be: {WORDS}.")));
                }
            });
        }
        kinds.sort();
        kinds.dedup();
        if kinds.is_empty() {
            Err(Error::argument("`what` is empty.", format!("It can be: {WORDS}.")))
        } else {
            Ok((kinds, takes_tagged))
        }
    }

    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, (kinds, takes_tagged)) = (cx.host()?, self.kinds()?);
        let (survey, for_undo) =
            tokio::try_join!(Survey::of(cx, kinds.contains(&Kind::Logs)), cx.server.images_for_undo(host.name()))?;
        let helper = host.image_id(&cx.server.helper_image()).await?;
        let is_asked = |item: &Item| match &item.leftover {
            Leftover::Image { id, tags } => (takes_tagged || tags.is_empty()) && Some(id) != helper.as_ref(),
            _ => true,
        };
        let why_kept = |item: &Item| {
            let protects = |resource, stack| cx.server.protects(&Hazard::Removes { resource, stack, bytes: None });
            let is_protected = match &item.leftover {
                Leftover::Image { id, .. } if for_undo.contains(id) => return Some("an undo needs it"),
                Leftover::Log { container, .. } => protects(Resource::Container(container.clone()), item.owner.clone()),
                _ => {
                    item.loss.as_ref().is_some_and(|loss| cx.server.protects(loss))
                        || item.owner.clone().is_some_and(|owner| protects(Resource::Stack(owner), None))
                }
            };
            is_protected.then_some("it is protected")
        };
        let candidates =
            survey.items.into_iter().filter(|item| item.is_unused && kinds.contains(&item.kind) && is_asked(item));
        let (mut going, kept): (Vec<Item>, Vec<Item>) = candidates.partition(|item| why_kept(item).is_none());
        let mut notes: Vec<String> = kept
            .iter()
            .take(MOST_LISTED / 10)
            .map(|it| format!("Stays: {}, as {}.", line(it), why_kept(it).unwrap_or_default()))
            .collect();
        if going.is_empty() {
            return Ok(Answer::new(json!({ "note": "There is nothing to prune.", "notes": notes })).into());
        }
        going.sort_by_cached_key(|item| (item.kind, item.leftover.to_string()));
        let more = going.split_off(going.len().min(MOST_LISTED)).len();
        notes.extend((more > 0).then(|| format!("{more} more are left for another prune.")));
        let total = units::bytes(going.iter().filter_map(|item| item.bytes).sum());
        let summary = format!(
            "Prune {}: {} to remove, {total}",
            listed(kinds.iter().map(|kind| if *kind == Kind::Images && !takes_tagged {
                "dangling images".to_owned()
            } else {
                kind.to_string()
            })),
            going.len()
        );
        let mut plan = Plan::new(host.name(), Subject::Host, summary, Undo::impossible("no copy is kept"));
        // The rest are named as data at risk.
        plan.notes = going
            .iter()
            .filter(|item| item.loss.is_none() || item.owner.is_some())
            .map(|item| format!("Goes: {}", line(item)))
            .chain(notes)
            .collect();
        if kinds.contains(&Kind::Volumes) {
            plan.notes.push(
                "An unused volume may hold the data of a stack that is down. backup_volume saves one first.".to_owned(),
            );
        }
        let losses: Vec<Hazard> = going.iter().filter_map(|item| item.loss.clone()).collect();
        Ok(plan
            .with(Step::from(DockerStep::Sweep(going.into_iter().map(|item| item.leftover).collect())).risking(losses))
            .into())
    }
}

fn line(item: &Item) -> String {
    let owner = item.owner.as_ref().map(|owner| format!(" of {owner}")).unwrap_or_default();
    format!(
        "{}{owner}{}",
        item.leftover,
        item.bytes.map(|bytes| format!(" ({})", units::bytes(bytes))).unwrap_or_default()
    )
}
