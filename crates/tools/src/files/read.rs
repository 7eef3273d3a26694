use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::files::{Files, Head, Kind, Links, MOST_BYTES, learn_secrets};
use quaymaster_text::edit::{Binary, Encoding, LineEnds, View, excerpt};
use quaymaster_text::mask::Masker;

use super::refusals;
use crate::prelude::*;

/// A file up to this size is fetched whole, in one round trip.
const SMALL_FILE: u64 = 1 << 20;
/// Lines fetched on each side of a page, since a secret can start or end there.
const MARGIN: usize = 400;
/// More than a reply can hold.
const MOST_LINES: usize = 5_000;
const LONGEST_LINE: usize = 2_000;
/// Of a line that was fetched in part, this much must be there for its start to be masked rightly.
const ENOUGH_OF_A_LINE: usize = 1 << 16;
/// For the fields beside the text.
const OTHER_FIELDS: usize = 500;

/// Read a text file, with line numbers. Secrets show as masks.
#[derive(Deserialize, JsonSchema)]
pub struct FileRead {
    file_path: String,
    /// Lines to skip.
    #[serde(default)]
    offset: u32,
    #[serde(default = "number::<2000>")]
    limit: u32,
}

impl Tool for FileRead {
    const NAME: &'static str = "file_read";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Sandbox, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        if self.limit == 0 {
            return Err(Error::argument("`limit` is 0.", "Ask for at least one line."));
        }
        let files = cx.files()?;
        let (head, ()) = tokio::join!(files.read(&self.file_path, SMALL_FILE), learn_secrets(cx.host()?, &cx.place));
        let mut head = head?;
        cx.fence.check(&head.path)?;
        refusals::require_file(&head)?;
        // Only a reader of the whole file can tell where its lines end.
        if head.is_cut && Encoding::of(&head.bytes).is_ok_and(Encoding::is_utf16) {
            head = files.read(&head.path, MOST_BYTES).await?;
            cx.fence.check(&head.path)?;
        }
        let masker = cx.server.masker();
        let page = match Encoding::of(&head.bytes) {
            Err(binary) => Err(binary),
            Ok(encoding) if head.is_cut && encoding.is_utf16() => return Err(refusals::too_large(&head.path)),
            Ok(_) if head.is_cut => Ok(self.page_of_large(&*files, &head.path, &masker).await?),
            Ok(_) => View::of(&head.bytes, &masker).map(|view| self.page(&head.path, &view, Part::WHOLE)),
        };
        match page {
            Ok(page) => Ok(Answer::new(page).budget(LARGE_BUDGET).rest("Ask for fewer lines.").into()),
            Err(binary) => Err(refuse_binary(&*files, &head, binary).await),
        }
    }
}

/// Where fetched text lies in its file.
#[derive(Clone, Copy)]
struct Part {
    lines_before: usize,
    reaches_end: bool,
}

impl Part {
    const WHOLE: Self = Self { lines_before: 0, reaches_end: true };
}

#[derive(Serialize)]
struct Page {
    text: String,
    /// What the text does not show.
    format: Vec<String>,
    note: Option<String>,
    next_offset: Option<usize>,
}

impl FileRead {
    async fn page_of_large(&self, files: &dyn Files, path: &str, masker: &Masker) -> Result<Page> {
        let offset = self.offset as usize;
        let mut attempt = (MARGIN, SMALL_FILE);
        loop {
            let (lead_in, most) = (attempt.0.min(offset), attempt.1);
            let count = lead_in + (self.limit as usize).min(MOST_LINES) + MARGIN;
            let window = files.lines(path, (offset - lead_in) as u64, count as u64, most).await?;
            let lines: Vec<&[u8]> = window.bytes.split_inclusive(|&byte| byte == b'\n').collect();
            let has_page = lines.len() > lead_in + 1 || lines.get(lead_in).is_some_and(|l| l.len() >= ENOUGH_OF_A_LINE);
            if window.is_cut && !has_page && lead_in > 0 {
                // Long lines before the page have used up the window.
                attempt = (if most < MOST_BYTES { lead_in } else { lead_in / 8 }, MOST_BYTES);
                continue;
            }
            // A line that was cut could end in a piece of a secret.
            let torn = lines.last().filter(|_| window.is_cut && lines.len() > lead_in + 1).map_or(0, |line| line.len());
            let view = View::of_lines(&window.bytes[..window.bytes.len() - torn], masker);
            let part = Part { lines_before: offset - lead_in, reaches_end: !window.is_cut && lines.len() < count };
            return Ok(self.page(path, &view, part));
        }
    }

    fn page(&self, path: &str, view: &View<'_>, part: Part) -> Page {
        let offset = self.offset as usize;
        let lines = view.text().split_terminator('\n');
        let known = part.lines_before + lines.clone().count();
        let (mut text, mut next) = (String::new(), offset);
        for line in lines.skip(offset - part.lines_before).take(self.limit as usize) {
            let line = numbered(next + 1, &excerpt(line, 0, LONGEST_LINE));
            if text.len() + line.len() > LARGE_BUDGET - OTHER_FIELDS {
                break;
            }
            text.push_str(&line);
            next += 1;
        }
        let goes_on = next < known || !part.reaches_end;
        let note = match known {
            _ if goes_on && part.reaches_end => Some(format!("Lines {} to {next} of {known}.", offset + 1)),
            _ if goes_on => Some(format!("Lines {} to {next} of a large file.", offset + 1)),
            _ if !text.is_empty() => None,
            0 => Some(format!("{path} is empty.")),
            _ if view.text().is_empty() => Some(format!("{path} ends before that offset.")),
            _ => Some(format!("{path} ends at line {known}.")),
        };
        let lacks_newline = !goes_on && !text.is_empty() && !view.text().ends_with('\n');
        Page { text, format: format(view, lacks_newline), note, next_offset: goes_on.then_some(next) }
    }
}

/// As `cat -n` has it, which the masker at the exit sees through.
pub fn numbered(number: usize, line: &str) -> String {
    format!(" {number:>5}\t{line}\n")
}

fn format(view: &View<'_>, lacks_newline: bool) -> Vec<String> {
    let ends = view.line_ends();
    let traits = [
        (view.encoding() != Encoding::Plain).then(|| view.encoding().to_string()),
        (ends != LineEnds::Lf).then(|| format!("{ends} line ends")),
        view.is_lossy().then(|| "bytes that are not UTF-8 show as \u{fffd}".to_owned()),
        lacks_newline.then(|| "no final newline".to_owned()),
    ];
    traits.into_iter().flatten().collect()
}

async fn refuse_binary(files: &dyn Files, head: &Head, binary: Binary) -> Error {
    let mut size = head.bytes.len() as u64;
    if head.is_cut {
        match files.locate(&head.path, Links::Follow).await {
            Ok(located) => size = located.metadata.filter(|it| it.kind == Kind::File).map_or(size, |it| it.size),
            Err(error) => return error,
        }
    }
    refusals::binary(&head.path, binary, size)
}
