use std::time::Duration;

use futures_util::TryStreamExt;
use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::files::{Files, Kind, MOST_BYTES, Search, learn_secrets, path};
use quaymaster_text::edit::{View, excerpt};
use tokio::time::{Instant, timeout_at};

use super::list::here;
use super::pattern::Pattern;
use super::{globs, refusals};
use crate::prelude::*;

const PATIENCE: Duration = Duration::from_secs(40);
const LONGEST_LINE: usize = 300;
/// Leaves room for the notes.
const MOST_TEXT: usize = LARGE_BUDGET - 2_000;
const SKIPPED_FOLDERS: [&str; 6] = [".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"];
const KERNEL_FOLDERS: [&str; 3] = ["proc", "sys", "dev"];

/// Search a file, or all below a folder, for lines that match a regex.
#[derive(Deserialize, JsonSchema)]
pub struct FileGrep {
    pattern: String,
    #[serde(default = "here")]
    path: String,
    /// A glob such as *.{ts,tsx}
    include: Option<String>,
    #[serde(default)]
    case_insensitive: bool,
    #[serde(default = "number::<100>")]
    max_results: u32,
}

impl Tool for FileGrep {
    const NAME: &'static str = "file_grep";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Sandbox, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let pattern = Pattern::new(&self.pattern, self.case_insensitive)?;
        let mut report = Report::new(&pattern, self.max_results as usize);
        let files = cx.files()?;
        let named = if self.path.is_empty() { "." } else { &self.path };
        let (head, ()) = tokio::join!(files.read_whole(named), learn_secrets(cx.host()?, &cx.place));
        let head = head?;
        if head.kind == Some(Kind::Folder) {
            cx.fence.check_reach(&head.path)?;
            self.search_folder(cx, &*files, &head.path, &mut report).await?;
        } else {
            cx.fence.check(&head.path)?;
            refusals::require_file(&head)?;
            if head.is_cut {
                return Err(refusals::too_large(&head.path));
            }
            let masker = cx.server.masker();
            let view = View::of(&head.bytes, &masker);
            report.add(named, &view.map_err(|binary| refusals::binary(&head.path, binary, head.bytes.len() as u64))?);
        }
        if report.shown == 0 && ["\\|", "\\("].iter().any(|escape| self.pattern.contains(escape)) {
            report.notes.push(r"Unlike in grep, \| and \( are literal here: write a|b and (a).".to_owned());
        }
        Ok(report.answer().into())
    }
}

impl FileGrep {
    async fn search_folder(
        &self,
        cx: &Context<'_>,
        files: &dyn Files,
        folder: &str,
        report: &mut Report<'_>,
    ) -> Result<()> {
        // `.js` is meant as an ending.
        let spellings =
            |glob: &str| [glob.to_owned(), if glob.starts_with('.') { format!("*{glob}") } else { glob.into() }];
        let include = given(&self.include).map(|glob| globs::compile("include", spellings(glob))).transpose()?;
        let wanted = |path: &str| {
            let name = path::below(path, folder).unwrap_or(path);
            include.as_ref().is_none_or(|include| include.is_match(name)) && cx.fence.check(path).is_ok()
        };
        let kernel = KERNEL_FOLDERS.into_iter().filter(|_| folder == "/");
        let skipped: Vec<String> = SKIPPED_FOLDERS.into_iter().chain(kernel).map(String::from).collect();
        let literals = &report.pattern.literals;
        let is_special = |character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character);
        let ending = given(&self.include).and_then(|glob| glob.rsplit(is_special).next()).unwrap_or_default();
        let search =
            Search { literals, ignore_case: self.case_insensitive, ending, skipped_folders: &skipped, wanted: &wanted };

        let (masker, deadline) = (cx.server.masker(), Instant::now() + PATIENCE);
        let mut candidates = files.search(folder, search).await?;
        let mut too_large = Vec::new();
        while !report.overflows {
            let next = timeout_at(deadline, candidates.try_next()).await.ok().filter(|_| Instant::now() < deadline);
            let Some(next) = next else {
                report.notes.push("The search ran out of time. Narrow `path` or `include`.".to_owned());
                break;
            };
            let Some(found) = next? else { break };
            // As the caller named the folder, so that the other file tools take it.
            let name = path::below(&found.path, folder).unwrap_or(&found.path);
            let name = if matches!(&*self.path, "" | ".") { name.to_owned() } else { path::join(&self.path, name) };
            match found.bytes.as_deref().map(|bytes| View::of(bytes, &masker)) {
                Some(Ok(view)) => report.add(&name, &view),
                Some(Err(_)) => {}
                None => too_large.push(name),
            }
        }
        if let Some(first) = too_large.first() {
            let (count, size) = (too_large.len(), MOST_BYTES >> 20);
            report.notes.push(format!("Files over {size} MiB were not searched: {count}, such as {first}"));
        }
        // Never a count of these: the host picked them by their real bytes, so a count would test guesses.
        if report.text.is_empty() {
            report.notes.push(format!("Not searched: binary and protected files, links, {}.", skipped.join(", ")));
        }
        Ok(())
    }
}

struct Report<'p> {
    pattern: &'p Pattern,
    room: usize,
    text: String,
    shown: usize,
    overflows: bool,
    notes: Vec<String>,
}

impl<'p> Report<'p> {
    fn new(pattern: &'p Pattern, room: usize) -> Self {
        Self { pattern, room, text: String::new(), shown: 0, overflows: false, notes: Vec::new() }
    }

    fn add(&mut self, name: &str, view: &View<'_>) {
        let name = name.replace('\n', "\\n");
        for (line, number) in view.text().split_terminator('\n').zip(1_usize..) {
            let Some(at) = self.pattern.find(line) else { continue };
            let row = format!("{name}:{number}:{}\n", excerpt(line, at, LONGEST_LINE));
            self.overflows = self.shown == self.room || self.text.len() + row.len() > MOST_TEXT;
            if self.overflows {
                return;
            }
            self.text.push_str(&row);
            self.shown += 1;
        }
    }

    fn answer(self) -> Answer {
        let advice =
            if self.shown == self.room { "Raise max_results, or narrow the search." } else { "Narrow the search." };
        let cut = self.overflows.then(|| format!("There are more matches than these {}. {advice}", self.shown));
        let text = if self.shown == 0 && !self.overflows { "No matches." } else { &self.text };
        Answer::new(json!({ "text": text, "cut": cut, "notes": self.notes })).budget(LARGE_BUDGET)
    }
}
