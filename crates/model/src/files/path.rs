//! Absolute paths on a host, which are POSIX whatever this machine is.

/// `/` is its own parent.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(parent, _)| parent).filter(|parent| !parent.is_empty()).unwrap_or("/")
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn join(folder: &str, below: &str) -> String {
    if below.is_empty() { folder.to_owned() } else { format!("{}/{below}", folder.trim_end_matches('/')) }
}

/// Absolute, and without `.`, `..` or a final slash. Links are not looked at.
pub fn normal(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "/" } else { folder };
    path.split('/').fold(start.to_owned(), |at, part| match part {
        "." => at,
        ".." => parent(&at).to_owned(),
        name => join(&at, name),
    })
}

/// The rest of a path that is in the folder, or nothing but `""` if it is the folder.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// The innermost folder that holds both.
pub fn common_folder<'a>(one: &'a str, other: &str) -> &'a str {
    let mut folder = parent(one);
    while folder != "/" && !is_within(other, folder) {
        folder = parent(folder);
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_compared_by_whole_names() {
        assert_eq!((parent("/a/b"), parent("/a"), parent("/")), ("/a", "/", "/"));
        assert_eq!((below("/a/b", "/a"), below("/a", "/a"), below("/ab", "/a")), (Some("b"), Some(""), None));
        assert_eq!((below("/a", "/"), join("/", "a").as_str()), (Some("a"), "/a"));
    }
}
