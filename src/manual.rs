//! The documentation, as the binary carries it.

pub struct Page {
    /// Such as `stacks.md`.
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! pages {
    ($($name:literal),*) => {
        &[
            Page { name: "README.md", text: include_str!("../README.md") },
            $(Page { name: concat!($name, ".md"), text: include_str!(concat!("../docs/", $name, ".md")) }),*
        ]
    };
}

pub const PAGES: &[Page] = pages![
    "start",
    "install",
    "tools",
    "calls",
    "approval",
    "containers",
    "docker",
    "swarm",
    "stacks",
    "stack-variables",
    "image-updates",
    "diagnose",
    "reachability",
    "settings",
    "hosts",
    "commands",
    "sandbox",
    "files",
    "system",
    "http",
    "console",
    "dockhand",
    "security",
    "migrating",
    "performance",
    "architecture",
    "lab",
    "contributing"
];

pub fn page(name: &str) -> Option<&'static Page> {
    PAGES.iter().find(|page| page.name == name)
}

impl Page {
    pub fn title(&self) -> &'static str {
        self.text.lines().next().unwrap_or(self.name).trim_start_matches("# ")
    }

    /// What the README's table of pages says of it.
    pub fn topic(&self) -> &'static str {
        let link = format!("(docs/{}) | ", self.name);
        let row = PAGES[0].text.lines().find_map(|line| line.strip_prefix("| [")?.split_once(&link));
        row.map_or("What it is, and how to start", |(_, topic)| topic.trim_end_matches([' ', '|']))
    }
}
