//! Builtins whose meaning differs between shells.

use crate::quote;
use crate::shell::Proof;
use crate::shell::argument::{Argument, Shape};
use crate::shell::files::Flow;
use crate::shell::prove::Proven;

/// Follows bash: flags are read, and backslashes count only with `-e`.
pub(super) fn echo(arguments: &[Argument], input: Flow) -> Proof<Proven> {
    let is_flag = |argument: &&Argument| {
        let letters = argument.text.strip_prefix('-').unwrap_or_default();
        !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
    };
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_flag).count());
    let scripts = || words.iter().map(|word| word.script.as_str());
    if flags.is_empty() && !words.iter().any(|word| word.text.contains('\\')) {
        return Ok(Proven {
            script: ["echo"].into_iter().chain(scripts()).collect::<Vec<_>>().join(" "),
            output: input,
        });
    }
    let letters: String = flags.iter().map(|flag| flag.text.as_str()).collect();
    let escapes = letters.rfind('e') > letters.rfind('E');
    if escapes && !words.iter().all(|word| has_portable_escapes(&word.text)) {
        return Err("shells differ on an escape that `echo -e` is given".into());
    }
    let conversion = if escapes { "%b" } else { "%s" };
    let format = quote::word(&[conversion, if letters.contains('n') { "" } else { "\\n" }].concat()).into_owned();
    let script = if words.iter().all(|word| word.shape == Shape::Literal) {
        let text: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
        format!("printf {format} {}", quote::word(&text.join(" ")))
    } else {
        format!("( set -- {}; printf {format} \"$*\" )", scripts().collect::<Vec<_>>().join(" "))
    };
    Ok(Proven { script, output: input })
}

/// In bash, `-v` and `%n` assign to a variable.
pub(super) fn printf(arguments: &[Argument], input: Flow) -> Proof<Proven> {
    let (format, values) = match arguments {
        [separator, format, values @ ..] if separator.text == "--" => (format.literal()?, values),
        [format, values @ ..] if !format.text.starts_with('-') || format.text.starts_with("---") => {
            (format.literal()?, values)
        }
        _ => return Err("`printf` has a flag or no format".into()),
    };
    let is_portable = |after_percent: &str| {
        after_percent
            .trim_start_matches(|c| "-+ #.0123456789".contains(c))
            .starts_with(|c| "sbcdiuoxXfeEgG".contains(c))
    };
    if !format.split("%%").all(|piece| piece.split('%').skip(1).all(is_portable)) || !has_portable_escapes(format) {
        return Err("shells differ on the format that `printf` is given".into());
    }
    // An octal escape keeps a leading dash from being read as a flag.
    let format = format.strip_prefix('-').map_or(format.into(), |rest| format!("\\055{rest}"));
    let mut script = format!("printf {}", quote::word(&format));
    values.iter().for_each(|value| script.extend([" ", &value.script]));
    Ok(Proven { script, output: input })
}

fn has_portable_escapes(text: &str) -> bool {
    let is_portable = |after_backslash: &str| !after_backslash.starts_with(['x', 'e', 'E', 'u', 'U', '"', '\'', '?']);
    text.split("\\\\").all(|piece| piece.split('\\').skip(1).all(is_portable))
}

/// In bash, `-v 'a[$(command)]'` runs the command.
pub(super) fn test(name: &str, arguments: &[Argument]) -> Proof<Proven> {
    let mut script = quote::word(name).into_owned();
    for argument in arguments {
        if argument.shape > Shape::Home || ["-v", "-R"].contains(&argument.text.as_str()) {
            return Err("`test` is given a variable, or words that are not known before it runs".into());
        }
        script.extend([" ", if argument.text == "==" { "=" } else { &argument.script }]);
    }
    Ok(Proven { script, output: Flow::default() })
}
