//! Turns a command's output, which arrives in pieces, into masked lines, in bounded memory.

use crate::mask::{MaskStream, Masker};
use crate::terminal::plain;

/// A longer line keeps only its ends.
const LONGEST_LINE: usize = 256 << 10;
/// Masking needs far more of a line than is shown of it, so that a cut leaves no fragment.
const SEARCHED_END: usize = 64 << 10;
const SHOWN_END: usize = 8 << 10;
const FEWEST_FOLDED: usize = 5;

#[derive(Default)]
pub struct Transcript {
    stream: MaskStream,
    /// The line that has not ended yet, or its end.
    open: Vec<u8>,
    /// The masked start of the open line, if its middle was dropped.
    head: Option<String>,
    /// How much output the open line stands for.
    open_bytes: u64,
}

impl Transcript {
    /// All the output of a command that has ended.
    pub fn whole(bytes: &[u8], masker: &Masker) -> String {
        let mut transcript = Self::default();
        transcript.push(bytes, masker) + &transcript.finish(masker)
    }

    /// Returns the lines that these bytes complete.
    pub fn push(&mut self, bytes: &[u8], masker: &Masker) -> String {
        let mut lines = String::new();
        let mut rest = bytes;
        if let (Some(first), Some(last)) = (memchr::memchr(b'\n', bytes), memchr::memrchr(b'\n', bytes)) {
            self.hold(&bytes[..first], masker);
            lines = self.close_line(masker) + "\n";
            lines += &self.stream.mask_lines(masker, &plain(&String::from_utf8_lossy(&bytes[first + 1..=last])));
            rest = &bytes[last + 1..];
        }
        self.hold(rest, masker);
        fold_progress(lines)
    }

    /// Marks output that was not kept. The lines on either side lose the ends that could be half a secret.
    pub fn skip(&mut self, bytes: u64) -> String {
        let dropped = bytes + self.open_bytes;
        *self = Self { head: Some(String::new()), ..Self::default() };
        format!("[... {dropped} bytes of output were not kept ...]\n")
    }

    /// The last line, if the output does not end with a line break.
    pub fn finish(&mut self, masker: &Masker) -> String {
        if self.open_bytes == 0 { String::new() } else { self.close_line(masker) }
    }

    /// The open line so far, such as a prompt, less an end that may be the start of a secret.
    pub fn unfinished(&self, masker: &Masker) -> String {
        let line = self.show_open(&mut self.stream.clone(), masker);
        crate::fit::shorten(&line[..masker.unfinished_secret(&line)], SHOWN_END)
    }

    pub fn open_bytes(&self) -> u64 {
        self.open_bytes
    }

    fn hold(&mut self, bytes: &[u8], masker: &Masker) {
        self.open.extend_from_slice(bytes);
        self.open_bytes += bytes.len() as u64;
        if self.open.len() <= LONGEST_LINE {
            return;
        }
        let end = self.open.len() - SEARCHED_END;
        // A progress bar that is redrawn for hours is one long line, of which only the end counts.
        if let Some(redraw) = memchr::memrchr(b'\r', &self.open[end..self.open.len() - SHOWN_END]) {
            self.open.drain(..end + redraw);
            self.head = None;
            return;
        }
        if self.head.is_none() {
            let start = masker.mask(&plain(&String::from_utf8_lossy(&self.open[..SEARCHED_END]))).into_owned();
            self.head = Some(start[..start.floor_char_boundary(SHOWN_END.min(start.len() / 2))].to_owned());
        }
        self.open.drain(..end);
    }

    fn close_line(&mut self, masker: &Masker) -> String {
        let mut stream = std::mem::take(&mut self.stream);
        let line = self.show_open(&mut stream, masker);
        *self = Self { stream, ..Self::default() };
        line
    }

    fn show_open(&self, stream: &mut MaskStream, masker: &Masker) -> String {
        let text = plain(&String::from_utf8_lossy(&self.open)).into_owned() + "\n";
        let masked = stream.mask_lines(masker, &text);
        let line = masked.trim_suffix('\n');
        match &self.head {
            None => line.to_owned(),
            Some(head) if line.len() < 2 * SHOWN_END => format!("{head}[...]"),
            Some(head) => format!("{head}[...]{}", &line[line.ceil_char_boundary(line.len() - SHOWN_END)..]),
        }
    }
}

/// Without a terminal, many programs print each state of a progress bar on a line of its own.
fn fold_progress(lines: String) -> String {
    const BARS: [&str; 7] = ["[=", "[#", "%|", "####", "█", "━", ".........."];
    if !lines.contains('%') {
        return lines;
    }
    let is_bar = |line: &str| line.contains('%') && BARS.iter().any(|bar| line.contains(bar));
    let words =
        |line: &str| line.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)).collect::<String>();
    let all: Vec<&str> = lines.split_inclusive('\n').collect();
    let mut folded = String::with_capacity(lines.len());
    for run in all.chunk_by(|one, next| is_bar(one) && is_bar(next) && words(one) == words(next)) {
        match run {
            [.., last] if run.len() >= FEWEST_FOLDED => {
                folded += &format!("[{} progress lines]\n{last}", run.len() - 1)
            }
            _ => folded.extend(run.iter().copied()),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::mask::{Secret, TagKey};

    const SECRET: &str = "plum-Otter-4471";

    fn masker() -> Masker {
        Masker::new(&TagKey::new([0; 32]), &[Secret::new(SECRET).unwrap()])
    }

    #[test]
    fn progress_bars_leave_their_last_state() {
        assert_eq!(Transcript::whole(b"10%\r50%\r100%\ndone", &masker()), "100%\ndone");
        let printed: String = (1..=20).map(|n| format!("Fetching [{:<20}] {}%\n", "=".repeat(n), n * 5)).collect();
        assert_eq!(
            Transcript::whole(printed.as_bytes(), &masker()),
            format!("[19 progress lines]\nFetching [{}] 100%\n", "=".repeat(20))
        );
    }

    #[test]
    fn tables_with_percentages_are_not_progress() {
        let table: String = (1..=9).map(|n| format!("10.0.0.{n} 1.5 2.5 0.1 0.2 0.3 0.4 0.5 {n}.0%\n")).collect();
        assert_eq!(Transcript::whole(table.as_bytes(), &masker()), table);
    }

    #[test]
    fn an_endless_line_keeps_its_ends_in_little_memory() {
        let (mut transcript, masker) = (Transcript::default(), masker());
        transcript.push(b"start", &masker);
        for _ in 0..50 {
            transcript.push(format!(" {SECRET}").repeat(5000).as_bytes(), &masker);
            assert!(transcript.open.len() <= LONGEST_LINE);
        }
        let line = transcript.push(b" end\n", &masker);
        assert!(line.starts_with("start") && line.ends_with("end\n") && line.len() < 3 * SHOWN_END);
        assert!(!line.contains("plum") && !line.contains("4471"));
    }

    #[test]
    fn a_gap_leaves_no_fragment() {
        let (mut transcript, masker) = (Transcript::default(), masker());
        let text = transcript.push(b"a\nplum-Ott", &masker)
            + &transcript.skip(100)
            + &transcript.push(b"er-4471\nb\n", &masker);
        assert_eq!(text, "a\n[... 108 bytes of output were not kept ...]\n[...]\nb\n");
    }

    proptest! {
        #[test]
        fn no_cut_changes_the_text_or_shows_part_of_a_secret(cut in 0..40usize) {
            let (mut transcript, masker) = (Transcript::default(), masker());
            let output = format!("é one\r\nsaw {SECRET} there\nName? ");
            let (first, second) = output.as_bytes().split_at(cut.min(output.len()));
            let mut text = transcript.push(first, &masker);
            prop_assert!(!transcript.unfinished(&masker).contains("plum"));
            text += &transcript.push(second, &masker);
            prop_assert_eq!(transcript.unfinished(&masker), "Name? ");
            prop_assert_eq!(text + &transcript.finish(&masker), Transcript::whole(output.as_bytes(), &masker));
        }
    }
}
