//! Suggests the name that was probably meant.

const MOST_SUGGESTIONS: usize = 3;
const LONGEST_NAME: usize = 255;

pub struct Suggestions<'a>(Vec<&'a str>);

/// The names closest to `wanted`: misspellings of it, then names that contain it or that it contains.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Suggestions<'a> {
    let wanted = wanted.trim().to_lowercase();
    if wanted.is_empty() || wanted.len() > LONGEST_NAME {
        return Suggestions(Vec::new());
    }
    let tolerance = (wanted.len() / 3).max(1);
    let score = |name: &str| {
        let name = name.to_lowercase();
        let distance = strsim::osa_distance(&wanted, &name);
        let mut parts = name.split(['-', '_', '.']).filter(|part| part.len() > 2);
        if distance <= tolerance {
            Some((0, distance))
        } else if name.contains(&wanted) || (name.len() > 2 && wanted.contains(&name)) {
            Some((1, distance))
        } else {
            parts.any(|part| strsim::osa_distance(&wanted, part) <= tolerance).then_some((2, distance))
        }
    };
    let mut scored: Vec<_> = names.into_iter().filter_map(|name| Some((score(name)?, name))).collect();
    scored.sort_unstable();
    scored.dedup();
    Suggestions(scored.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| name).collect())
}

/// Whether two names differ by no more than their case and one keystroke.
pub fn is_slip(one: &str, other: &str) -> bool {
    one.len().abs_diff(other.len()) <= 1 && strsim::osa_distance(&one.to_lowercase(), &other.to_lowercase()) <= 1
}

impl Suggestions<'_> {
    /// A sentence with the suggestions, or `otherwise` if there are none.
    pub fn or(&self, otherwise: &str) -> String {
        if self.0.is_empty() { otherwise.to_owned() } else { format!("Did you mean `{}`?", self.0.join("` or `")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_misspellings_and_parts_but_not_strangers() {
        let names = ["shop-web-1", "postgres", "traefik"];
        assert_eq!(nearest("Postgers", names).or(""), "Did you mean `postgres`?");
        assert_eq!(nearest("web", names).or(""), "Did you mean `shop-web-1`?");
        assert_eq!(nearest("wbe", names).or(""), "Did you mean `shop-web-1`?");
        assert_eq!(nearest("plex", names).or("none"), "none");
    }
}
