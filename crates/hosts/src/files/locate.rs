//! Resolves a path at the start of a script, so that the rest of it runs in the same round trip.

use quaymaster_model::files::{Kind, Links, path};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote::word;

use super::failure;

const NO_ENTRY: i32 = 71;
const TOO_MANY_LINKS: i32 = 72;
const NOT_A_FOLDER: i32 = 73;
pub const UNREADABLE: i32 = 74;

/// Walks `$p` a name at a time with builtins; only a link that is not on the way to a folder costs a
/// `readlink`. Leaves the resolved path in `$f`, and the part of the path that is left over in `$p`.
const WALK: &str = r#"b= n=0
while [ -n "$p" ]; do
b=${p%%/*}; case $p in */*) p=${p#*/};; *) p=;; esac
case $b in ''|.) b=; continue;; esac
if [ -d "./$b" ] && { [ -n "$p" ] || [ "$b" = .. ]; }; then cd -P "./$b" 2>/dev/null || exit 71; b=
elif [ -L "./$b" ] && [ -n "$p$follow" ]; then
n=$((n+1)); [ $n -le 40 ] || exit 72
t=$(readlink "./$b" && echo .) || exit 71; p=${t%??}${p:+/$p} b=
case $p in /*) cd /;; esac
else break; fi
done
f=${PWD%/}${b:+/$b}; f=${f:-/}
"#;
/// Leaves the kind of `$f` in `$k`, and prints them and `$p`.
const REPORT: &str = r#"if [ -L "$f" ]; then k=l; elif [ -f "$f" ]; then k=f; elif [ -d "$f" ]; then k=d; elif [ -e "$f" ]; then k=s; else k=; fi
[ -z "$k" ] || [ -z "$p" ] || exit 73
printf '%s\0%s\0%s\0' "$f" "$p" "$k"
"#;

pub fn check(given: &str) -> Result<()> {
    if given.is_empty() || given.contains('\0') || given.len() > 4096 {
        return Err(Error::argument("That is no path: it is empty, too long, or holds a NUL.", "Give a file's path."));
    }
    Ok(())
}

pub fn below_home(given: &str) -> Option<&str> {
    given.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn literal(path: &str) -> String {
    format!("f={} p=\n{REPORT}", word(path))
}

pub fn script(folder: Option<&str>, given: &str, links: Links) -> Result<String> {
    check(given)?;
    let (start, rest) = match below_home(given) {
        Some(rest) => ("\"$HOME\"".into(), rest),
        None if given.starts_with('/') => ("/".into(), given),
        None => (word(folder.unwrap_or(".")), given),
    };
    // Without this, `link/` would stand for the link's target even where the link itself is meant.
    let rest = word(rest.trim_end_matches('/'));
    let follow = if links == Links::Follow { "1" } else { "" };
    // A starting folder that does not exist yet is walked like the rest.
    Ok(format!(
        "s={start} p={rest} follow={follow}\ncd -P -- \"$s\" 2>/dev/null || {{ p=$s/$p; cd /; }}\n{WALK}{REPORT}"
    ))
}

pub struct Resolved<'a> {
    pub path: String,
    pub kind: Option<Kind>,
    pub missing_parents: Vec<String>,
    /// What the rest of the script printed.
    pub rest: &'a [u8],
}

pub fn parse<'a>(given: &str, code: i32, output: &'a [u8]) -> Result<Resolved<'a>> {
    let mut fields = output.splitn(4, |&byte| byte == 0);
    let fields = [(); 4].map(|()| fields.next());
    let (found, left, kind, rest) = match (code, fields) {
        (0, [Some(found), Some(left), Some(kind), Some(rest)]) => (found, left, kind, rest),
        (NO_ENTRY | UNREADABLE, _) => return Err(failure::denied(&format!("read {given}"))),
        (TOO_MANY_LINKS, _) => return Err(link_loop(given)),
        (NOT_A_FOLDER, _) => return Err(not_a_folder(given)),
        // What was printed may hold content, so the fence would have to be asked first.
        (_, [_, Some(_), ..]) => return Err(failure::failed(&format!("read {given}"), b"")),
        _ => return Err(failure::failed(&format!("read {given}"), output)),
    };
    let (Ok(found), Ok(left)) = (str::from_utf8(found), str::from_utf8(left)) else {
        return Err(Error::argument(format!("{given} leads to a name that is not UTF-8."), "Use execute_command."));
    };
    let (path, missing_parents) = descend(path::join("/", found.trim_start_matches('/')), left.split('/'))?;
    let kind = match kind {
        b"" => None,
        b"f" => Some(Kind::File),
        b"d" => Some(Kind::Folder),
        b"l" => Some(Kind::Link),
        _ => Some(Kind::Special),
    };
    Ok(Resolved { path, kind, missing_parents, rest })
}

/// Goes on from a path that does not exist, and gives the folders that are missing on the way.
pub fn descend<'a>(mut path: String, names: impl Iterator<Item = &'a str>) -> Result<(String, Vec<String>)> {
    let mut missing_parents = Vec::new();
    for name in names.filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            return Err(Error::new(Code::NotFound, format!("{path} does not exist."), "Give the path without `..`."));
        }
        let inner = path::join(&path, name);
        missing_parents.push(std::mem::replace(&mut path, inner));
    }
    Ok((path, missing_parents))
}

pub fn link_loop(given: &str) -> Error {
    Error::argument(format!("{given} is a loop of links."), "Mend the links.")
}

pub fn not_a_folder(given: &str) -> Error {
    Error::argument(format!("A part of {given} is a file, not a folder."), "Check the path.")
}
