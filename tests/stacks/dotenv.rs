//! Our reading and writing of `.env`, against what each Compose gives a container.

use std::collections::HashMap;

use quaymaster_text::dotenv::{self, EnvFile, Variables};
use quaymaster_text::quote;

use crate::support::lab::unique;
use crate::support::places::{Kind, Place};

const KEYS: usize = 400;
const SEED: u64 = 0x51ac_ed5e_ed00_0001;

/// Separated by `|`.
const WRITTEN: &str = "a|b7|é|😀| |  |\t|\u{a0}|\u{2003}|\r|\n|\r\n|#| #|=|:|-|+|{|}|{}|'|\"|`|\\|\\\\|\\'|\\\"|\\n|\\t|\\r|\
    \\a|\\c|\\q|\\$|\\0|\\01|\\0101|\\0044|\\0777|$|$$|$1|$SET|${SET}|$EMPTY|${UNSET}|${SET:-x}|${EMPTY:-x}|${EMPTY-x}|\
    ${UNSET-x y}|${SET:+x}|${EMPTY+x}|${EMPTY:+x}|${SET:?x}|${UNSET:-${SET}}|${UNSET:-|${SET:-|${SET:+|$K1|${K2}";

/// A xorshift generator, so that every run tests the same files.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % limit
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        choices.split('|').nth(self.below(choices.split('|').count())).unwrap()
    }

    fn text(&mut self) -> String {
        (0..self.below(7)).map(|_| self.pick(WRITTEN)).collect()
    }

    fn value(&mut self) -> String {
        let control = char::from(1 + self.below(127) as u8);
        format!("{}{}{}", self.text(), if self.below(3) == 0 { control } else { 'x' }, self.text())
    }

    /// One entry, in any style that we take to be valid.
    fn entry(&mut self, key: &str) -> String {
        loop {
            let (lead, joint) = (self.pick("|||export | \t|# note\n|\r\n"), self.pick("=|=|=| = |: |:"));
            let (quote, value) = (self.pick("||'|\"|\""), self.text());
            let entry = format!("{lead}{key}{joint}{quote}{value}{quote}{}", self.pick("\n|\n|\r\n| # it's\n| \n"));
            let is_one = |entries: Vec<dotenv::Entry>| entries.len() == 1;
            // Compose 2 refuses a nested reference even where its value is not used, so each is made to be used.
            let is_valid = |set: &str| {
                let lookup = |name: &str| name.starts_with(set).then(|| "1".to_owned());
                dotenv::parse(&entry.replace(":?", ":-"), &lookup).is_ok_and(is_one)
            };
            if ["", "SET", "none"].into_iter().all(is_valid) {
                return entry;
            }
        }
    }

    fn file(&mut self) -> String {
        let entries: String = (0..KEYS).map(|number| self.entry(&format!("K{number}"))).collect();
        format!("\u{feff}SET='s$1'\r\nEMPTY=\n{entries}{}K9\nK8=last", self.entry("K7"))
    }
}

/// Compares every `K` variable that a container gets with `expected`.
fn check(place: &Place, env: &[u8], expected: &HashMap<String, String>) {
    let keys: Vec<_> = (0..KEYS + 20).map(|number| format!("K{number}")).collect();
    let environment: String = keys.iter().map(|key| format!("      {key}: ${{{key}-unset}}\n")).collect();
    let compose =
        format!("services:\n  a:\n    image: lab/busybox\n    network_mode: none\n    environment:\n{environment}");
    place.sh(&format!("{} > compose.yaml; {} > .env", quote::printf(compose.as_bytes()), quote::printf(env)));
    let output = place.sh(&format!("docker compose -p {} run --rm -T a cat /proc/self/environ", unique("dotenv")));
    let given: HashMap<_, _> = output.split('\0').filter_map(|variable| variable.split_once('=')).collect();
    let text = String::from_utf8_lossy(env);
    let entries = dotenv::parse(&text, &|_| None).unwrap();
    let differences = keys.iter().filter_map(|key| {
        let (ours, theirs) = (expected.get(key).map_or("unset", String::as_str), given[key.as_str()]);
        let written = entries.iter().rfind(|entry| entry.key == *key).map(|entry| &text[entry.span.clone()]);
        (ours != theirs).then(|| format!("{written:?}: we expect {ours:?}, the container has {theirs:?}\n"))
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}

fn agrees_with_compose(kind: Kind) {
    let (place, mut dice) = (Place::new(kind), Dice(SEED));
    for _ in 0..2 {
        let text = dice.file();
        let entries = dotenv::parse(&text, &|_| None).unwrap();
        let read: HashMap<_, _> = entries.into_iter().filter_map(|entry| Some((entry.key, entry.value?))).collect();
        check(&place, text.as_bytes(), &read);

        let mut variables = Variables::new(Vec::new(), EnvFile::read(text.as_bytes()).unwrap());
        assert_eq!(variables.values().into_iter().collect::<HashMap<_, _>>(), read);
        let mut expected = read;
        // Other entries refer to the first few.
        for key in (3..KEYS + 20).map(|number| format!("K{number}")) {
            match dice.below(8) {
                0 => {
                    variables.remove(&key).unwrap();
                    expected.remove(&key);
                }
                1..5 => {
                    let value = if dice.below(4) == 0 { dice.pick("|a|1.10").to_owned() } else { dice.value() };
                    variables.set(&key, &value).unwrap();
                    expected.insert(key, value);
                }
                _ => {}
            }
        }
        check(&place, variables.files()[0].bytes(), &expected);
    }
}

#[test]
fn compose_5_reads_what_we_read_and_write() {
    agrees_with_compose(Kind::Local);
}

#[test]
fn compose_2_reads_what_we_read_and_write() {
    agrees_with_compose(Kind::Ssh);
}
