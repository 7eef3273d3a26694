use quaymaster_model::files::{Change, Kind, Links, Planner, path};

use super::destination::existing;
use crate::prelude::*;

/// Change the permissions of a file or folder.
#[derive(Deserialize, JsonSchema)]
pub struct FileChmod {
    path: String,
    /// Such as 644, +x or u=rw,go-w.
    mode: String,
}

impl Tool for FileChmod {
    const NAME: &'static str = "file_chmod";
    const EFFECT: Effect = Effect::Change;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let file = cx.files()?.locate(&self.path, Links::Follow).await?;
        let at = &file.path;
        let mut planner = Planner::new(cx.host()?, &cx.place, cx.fence);
        planner.admit(at)?;
        let is_folder = existing(&file)? == Kind::Folder;
        let from = file.metadata.as_ref().map_or(0, |metadata| metadata.mode);
        let to = apply(self.mode.trim(), from, is_folder).ok_or_else(|| {
            Error::argument(format!("`{}` is not a mode.", self.mode), "Use octal such as 644, or u=rw,go-w or +x.")
        })?;
        if to == from {
            return Ok(Answer::new(json!({ "path": at, "mode": format!("{to:04o}"), "note": "Nothing to do." })).into());
        }
        planner.push(at, Change::Chmod { from, to });
        Ok(planner.finish(format!("Change the mode of {at} to {to:04o}"), path::parent(at)).into())
    }
}

const OPERATORS: [char; 3] = ['+', '-', '='];
/// Stands in for the user's own where a clause names nobody, so that `+w` does not open a file to all.
const UMASK: u32 = 0o022;

/// The mode that POSIX `chmod` would give.
fn apply(text: &str, mut mode: u32, is_folder: bool) -> Option<u32> {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return u32::from_str_radix(text.trim_start_matches("0o"), 8).ok().filter(|&mode| mode <= 0o7777);
    }
    for clause in text.split(',') {
        let (who, actions) = clause.split_at(clause.find(OPERATORS)?);
        let whose = |letter| [0o4700, 0o2070, 0o1007, 0o7777].get("ugoa".find(letter)?);
        let named = who.chars().try_fold(0, |bits, letter| Some(bits | whose(letter)?))?;
        let (cleared, reached) = if who.is_empty() { (0o7777, 0o7777 & !UMASK) } else { (named, named) };
        for (operator, letters) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1)) {
            let bits = reached
                & letters.chars().try_fold(0, |bits, letter| Some(bits | permission(letter, mode, is_folder)?))?;
            mode = match operator {
                "+" => mode | bits,
                "-" => mode & !bits,
                _ => (mode & !cleared) | bits,
            };
        }
    }
    Some(mode)
}

fn permission(letter: char, mode: u32, is_folder: bool) -> Option<u32> {
    Some(match letter {
        'r' => 0o444,
        'w' => 0o222,
        'X' if !is_folder && mode & 0o111 == 0 => 0,
        'x' | 'X' => 0o111,
        's' => 0o6000,
        't' => 0o1000,
        'u' => (mode >> 6 & 7) * 0o111,
        'g' => (mode >> 3 & 7) * 0o111,
        'o' => (mode & 7) * 0o111,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::apply;

    #[test]
    fn modes_are_read_as_chmod_reads_them() {
        let cases = [
            ("0750", 0o750),
            ("4755", 0o4755),
            ("+x", 0o751),
            ("+w", 0o640),
            ("u=rwx,go-r", 0o700),
            ("a+X", 0o640),
            ("g=u", 0o660),
            ("u+s-w", 0o4440),
            ("go=", 0o600),
            ("+t", 0o1640),
        ];
        for (text, expected) in cases {
            assert_eq!(apply(text, 0o640, false), Some(expected), "{text}");
        }
        for text in ["", "888", "17777", "rwx", "u+q", "z+x", "u+x,", "é+x"] {
            assert_eq!(apply(text, 0o640, false), None, "{text}");
        }
    }
}
