use std::cmp::Reverse;

use quaymaster_model::Definition;

use crate::prelude::*;

const MOST_MATCHES: usize = 5;
const MOST_EXPLAINED: usize = 2;
const MOST_WORDS: usize = 20;
const FILLER: &[&str] =
    &["a", "an", "and", "for", "how", "i", "in", "is", "it", "my", "of", "on", "or", "the", "to", "tool", "with"];
/// Words that lead to each other's tools.
const ALIKE: &[&[&str]] = &[
    &["delete", "remove", "rm"],
    &["ls", "ps", "list"],
    &["copy", "move", "transfer"],
    &["ram", "memory"],
    &["revert", "rollback", "undo"],
    &["abort", "cancel"],
    &["server", "machine", "host"],
    &["history", "job", "operation"],
];

/// Search all tools, listed or not, by what you want to do. Gives their arguments.
#[derive(Deserialize, JsonSchema)]
pub struct FindTools {
    query: String,
}

tool!(FindTools, "find_tools", Read, Server, [Core]);

impl FindTools {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let catalog = cx.server.catalog();
        let found: Vec<Value> = search(catalog, &self.query)
            .into_iter()
            .take(MOST_MATCHES)
            .enumerate()
            .map(|(rank, tool)| describe(tool, rank < MOST_EXPLAINED))
            .collect();
        let all = found.is_empty().then(|| catalog.iter().map(|tool| tool.name).collect::<Vec<_>>());
        Ok(Answer::new(json!({ "tools": found, "all_tools": all })).rest("Try other words."))
    }
}

fn describe(tool: &Definition, explains: bool) -> Value {
    let explained = tool.parameters().filter(|parameter| explains && !parameter.description().is_empty());
    let arguments: Vec<String> = explained
        .map(|parameter| format!("{}: {}", parameter.name, parameter.description().trim_end_matches('.')))
        .collect();
    json!({
        "usage": tool.usage(),
        "call_with": if tool.effect != Effect::Read { "call_change_tool" } else { "call_read_tool" },
        "description": tool.signature().description,
        "arguments": arguments.join("; "),
    })
}

/// The tools that match any of the words, best first.
pub fn search<'a>(catalog: &'a [Definition], query: &str) -> Vec<&'a Definition> {
    let wanted: Vec<String> = stems(query).filter(|word| !FILLER.contains(&word.as_str())).take(MOST_WORDS).collect();
    let scored = catalog.iter().map(|tool| (score(tool, query, &wanted), tool));
    let mut matches: Vec<_> = scored.filter(|(score, _)| *score > 0).collect();
    matches.sort_by_key(|(score, _)| Reverse(*score));
    let best = matches.first().map_or(0, |(score, _)| *score);
    matches.into_iter().take_while(|(score, _)| score * 3 >= best).map(|(_, tool)| tool).collect()
}

fn score(tool: &Definition, query: &str, wanted: &[String]) -> usize {
    if tool.name.eq_ignore_ascii_case(query.trim()) {
        return 1000;
    }
    let own = || tool.parameters().filter(|parameter| !tool.is_shared(parameter.name));
    let choices: String = own().map(|parameter| parameter.choices().join(" ") + " ").collect();
    let arguments: String = own().map(|parameter| format!("{} {} ", parameter.name, parameter.description())).collect();
    let fields = [(tool.name, 6), (&choices, 4), (&tool.signature().description, 3), (&arguments, 1)];
    let weigh = |word: &String| {
        let alike = ALIKE.iter().find(|group| group.iter().any(|member| stem(member) == *word));
        let is_match = |other: String| {
            other == *word || alike.is_some_and(|group| group.iter().any(|member| stem(member) == other))
        };
        fields.iter().filter(|(text, _)| stems(text).any(is_match)).map(|(_, weight)| weight).sum::<usize>()
    };
    wanted.iter().map(weigh).sum()
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).map(stem)
}

fn stem(word: &str) -> String {
    let word = word.to_lowercase();
    let cut = ["es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2));
    cut.filter(|_| !FILLER.contains(&word.as_str())).unwrap_or(&word).to_owned()
}
