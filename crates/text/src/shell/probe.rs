//! Writes the script that finds out which files a command would really read.

use std::fmt::Write;

use super::files::{Access, CONTAINER_LOGS, FACTS, LOGS, NEVER_READ, Read, guarded_folders};
use crate::quote;

/// Succeeds where grep has `--exclude`.
pub(super) const GREP_EXCLUDES: &str = "{ grep --exclude=x --exclude-dir=x -q x /dev/null 2>/dev/null; [ $? = 1 ]; }";

/// Sets `r` to the resolved path of `$1`. It forks only for a link; the dot keeps a final line break.
const RESOLVE: &str = r#"resolve() {
case $1 in /*) r=$1;; *) r=./$1;; esac
if [ -L "$r" ]; then r=$(readlink -f "$r" && echo .) || exit 1; r=${r%??}; else
here=$PWD
if [ -d "$r" ]; then cd -P "$r" || exit 1; r=$PWD; else cd -P "${r%/*}/" || exit 1; r=${PWD%/}/${r##*/}; fi
cd "$here" || exit 1
fi
case $r in //*) r=${r#/};; esac
}
"#;

pub(super) fn script(reads: &[Read], protected_names: &[&str]) -> Option<String> {
    let mut script = String::new();
    for group in reads.chunk_by(|a, b| a.container == b.container) {
        match &group[0].container {
            None => script += &in_one_place(group, "", protected_names),
            Some(exec) => {
                let inner = format!("exec 2>/dev/null\n{}", in_one_place(group, "container:", protected_names));
                let _ = writeln!(script, "( {exec} sh -c {} ) </dev/null || exit 1", quote::word(&inner));
            }
        }
    }
    (!script.is_empty()).then(|| format!("exec 2>/dev/null\n{script}"))
}

fn in_one_place(reads: &[Read], prefix: &str, protected_names: &[&str]) -> String {
    let functions = format!(
        "{RESOLVE}show() {{\nif [ -b \"$1\" ] || [ -c \"$1\" ]; then exit 1; fi\nresolve \"$1\"\n\
         case $r in {NEVER_READ}) exit 1;; esac\nprintf '{prefix}%s\\0' \"$r\"\n}}\n"
    );
    let mut script = format!("{functions}start=$PWD\n");
    for read in reads {
        for step in &read.folder {
            let _ = writeln!(script, "{step} >/dev/null");
        }
        let _ = writeln!(script, "for f in {}; do\n[ -e \"$f\" ] || continue", read.path);
        script += &checks(read, &functions, protected_names);
        script += "done\n";
        if !read.folder.is_empty() {
            script += "cd \"$start\" || exit 1\n";
        }
    }
    script
}

/// What is done with each existing path `$f` of a read.
fn checks(read: &Read, functions: &str, protected_names: &[&str]) -> String {
    let mut script = String::from(match read.access {
        Access::File => "[ -d \"$f\" ] && continue\n",
        Access::FileOnly => "[ -d \"$f\" ] && exit 1\n",
        _ => "",
    });
    if read.is_glob && !protected_names.is_empty() {
        // A link with a protected name is protected, whatever its target is called.
        let patterns: Vec<_> = protected_names.iter().map(|name| case_pattern(name)).collect();
        let _ = writeln!(script, "case ${{f##*/}} in ({}) exit 1;; esac", patterns.join("|"));
    }
    script += "show \"$f\"\n";
    let folders = guarded_folders(protected_names);
    if !matches!(read.access, Access::File | Access::FileOnly) && !folders.is_empty() {
        let _ = writeln!(script, "case ${{r##*/}} in {}) exit 1;; esac", folders.join("|"));
    }
    if read.is_sliced {
        let _ = writeln!(script, "case $r in {CONTAINER_LOGS}) exit 1;; {LOGS}|{FACTS}) ;; *) exit 1;; esac");
    }
    if matches!(read.access, Access::GrepTree | Access::GrepLinks) {
        script += &below(read, functions, protected_names);
    }
    script
}

/// Covers what grep would not skip below the folder `$r`.
fn below(read: &Read, functions: &str, protected_names: &[&str]) -> String {
    let follows_folders = read.access == Access::GrepLinks;
    let on_folder = if follows_folders { "exit 1" } else { "continue" };
    let on_file = if read.is_sliced { "exit 1" } else { "show \"$f\"" };
    let each_link =
        format!("{functions}for f do [ -e \"$f\" ] || continue; [ -d \"$f\" ] && {on_folder}; {on_file}; done; exit 0");
    let links = format!("find \"$r\" -type l -exec sh -c {} sh {{}} + || exit 1\n", quote::word(&each_link));
    let names = protected_names.iter().chain(guarded_folders(protected_names));
    let names: String = names.map(|name| format!(" -o -name {}", quote::word(name))).collect();
    let no_protected = format!("found=$(find \"$r\" -name ''{names}) && [ -z \"$found\" ] || exit 1\n");
    let (always, without_exclude) = if follows_folders { (links.as_str(), "") } else { ("", links.as_str()) };
    format!("[ -d \"$r\" ] || continue\n{always}{GREP_EXCLUDES} && continue\n{no_protected}{without_exclude}")
}

fn case_pattern(glob: &str) -> String {
    let escape = |c: char| match c {
        '\'' => "\\'".into(),
        _ if c.is_ascii_alphanumeric() || "*?[]!._-".contains(c) => c.to_string(),
        _ => format!("'{c}'"),
    };
    glob.chars().map(escape).chain(["''".into()]).collect()
}
