use jiff::Timestamp;
use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::files::{Entry, Kind, path};

use super::{globs, refusals};
use crate::prelude::*;

const MOST_ENTRIES: usize = 100;
const MOST_IGNORED_NAMED: usize = 8;
const IGNORED_FOLDERS: [&str; 13] = [
    ".git",
    ".hg",
    ".svn",
    "node_modules",
    "__pycache__",
    ".venv",
    ".cache",
    ".next",
    ".idea",
    "dist",
    "build",
    "target",
    "coverage",
];

/// List a folder, without .git, node_modules, dist and the like.
#[derive(Deserialize, JsonSchema)]
pub struct FileLs {
    #[serde(default = "here")]
    path: String,
    /// More globs to leave out.
    #[serde(default)]
    ignore: Vec<String>,
}

pub fn here() -> String {
    ".".to_owned()
}

#[derive(Serialize)]
struct Row {
    name: String,
    mode: String,
    owner: String,
    size_bytes: Option<u64>,
    modified: Option<String>,
    link_to: Option<String>,
}

impl Tool for FileLs {
    const NAME: &'static str = "file_ls";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Sandbox, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        // `dist/**` is meant to hide `dist`.
        let ignore = globs::compile("ignore", self.ignore.iter().map(|glob| glob.trim_end_matches("/**")))?;
        let listing = cx.files()?.list(if self.path.is_empty() { "." } else { &self.path }).await?;
        let at = &listing.located.path;
        cx.fence.check_reach(at)?;
        let metadata = listing.located.metadata.ok_or_else(|| refusals::missing(at))?;
        if metadata.kind != Kind::Folder {
            let entry = Entry { name: path::name(at).to_owned(), metadata, target: None };
            return Ok(Answer::table("entries", [row(entry)]).with("path", path::parent(at)).into());
        }
        let (ignored, mut entries): (Vec<_>, Vec<_>) = listing.entries.into_iter().partition(|entry| {
            entry.metadata.kind == Kind::Folder && IGNORED_FOLDERS.contains(&&*entry.name)
                || ignore.is_match(&entry.name)
        });
        let rest = entries.len().saturating_sub(MOST_ENTRIES);
        entries.truncate(MOST_ENTRIES);
        let cut = (rest > 0).then(|| format!("{rest} more entries are not shown. Leave some out with `ignore`."));
        let answer = Answer::table("entries", entries.into_iter().map(row).collect::<Vec<_>>()).with("path", &**at);
        Ok(answer.with("ignored", count(&ignored)).with("cut", cut).budget(LARGE_BUDGET).into())
    }
}

/// Names what the caller did not ask to hide.
fn count(ignored: &[Entry]) -> Option<String> {
    let names = ignored.iter().map(|entry| &*entry.name).filter(|name| IGNORED_FOLDERS.contains(name));
    match &names.take(MOST_IGNORED_NAMED).collect::<Vec<_>>()[..] {
        _ if ignored.is_empty() => None,
        [] => Some(ignored.len().to_string()),
        names => Some(format!("{}, with {}", ignored.len(), names.join(", "))),
    }
}

fn row(Entry { name, metadata, target }: Entry) -> Row {
    let (letter, suffix) = match metadata.kind {
        Kind::File => ('-', ""),
        Kind::Folder => ('d', "/"),
        Kind::Link => ('l', ""),
        Kind::Special => ('?', ""),
    };
    Row {
        name: name + suffix,
        mode: std::iter::once(letter).chain(permissions(metadata.mode)).collect(),
        owner: metadata.owner,
        size_bytes: (metadata.kind == Kind::File).then_some(metadata.size),
        modified: Timestamp::from_second(metadata.modified).ok().map(|at| at.strftime("%Y-%m-%dT%H:%MZ").to_string()),
        link_to: target,
    }
}

/// As `ls -l` has them.
fn permissions(mode: u32) -> impl Iterator<Item = char> {
    [(6, 0o4000, 's'), (3, 0o2000, 's'), (0, 0o1000, 't')].into_iter().flat_map(move |(shift, special, mark)| {
        let flag = |bit: u32, letter: char| if mode >> shift & bit == 0 { '-' } else { letter };
        let execute = match flag(1, 'x') {
            plain if mode & special == 0 => plain,
            'x' => mark,
            _ => mark.to_ascii_uppercase(),
        };
        [flag(4, 'r'), flag(2, 'w'), execute]
    })
}
