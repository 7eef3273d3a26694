//! Networks on the left, containers on the right, and a line for each membership.

use maud::{Html, html};
use serde_json::Value;

use super::fields::text;

const ROW: usize = 34;
const NETWORK_WIDTH: usize = 210;
const CONTAINER_LEFT: usize = 300;
const WIDTH: usize = 540;
const LONGEST_LABEL: usize = 27;
/// As many as the style sheet has.
const COLOURS: usize = 6;

struct Network<'a> {
    name: &'a str,
    detail: String,
    /// The rows of its members.
    members: Vec<usize>,
    y: usize,
}

pub fn draw(networks: &[Value]) -> Html {
    let (mut containers, mut drawn) = (Vec::<Option<&str>>::new(), Vec::new());
    for network in networks.iter().filter(|network| network["members"][0].is_string()) {
        let (top, mut members) = (containers.len(), Vec::new());
        for name in network["members"].as_array().into_iter().flatten().map(Value::as_str) {
            members.push(containers.iter().position(|known| *known == name).unwrap_or_else(|| {
                containers.push(name);
                containers.len() - 1
            }));
        }
        // Its box is two rows high.
        containers.resize(containers.len().max(top + 2), None);
        let internal = if network["internal"] == true { ", internal" } else { "" };
        let detail =
            format!("{}{internal}", network["subnet"][0].as_str().or(network["driver"].as_str()).unwrap_or_default());
        let y = (top + containers.len()) * ROW / 2;
        drawn.push(Network { name: network["name"].as_str().unwrap_or_default(), detail, members, y });
    }
    let middle = |row: usize| row * ROW + ROW / 2;
    html! {
        @if drawn.is_empty() { p.muted { "No container is running." } }
        svg.map viewBox={ "-2 0 " (WIDTH + 4) " " (containers.len() * ROW) } role="img" aria-label="Networks and their containers" {
            @for (number, network) in drawn.iter().enumerate() {
                g class={ "colour-" (number % COLOURS) } {
                    @let (y, bend) = (network.y, (NETWORK_WIDTH + CONTAINER_LEFT) / 2);
                    @for end in network.members.iter().map(|&row| middle(row)) {
                        path d=(format!("M{NETWORK_WIDTH} {y} C{bend} {y} {bend} {end} {CONTAINER_LEFT} {end}")) {}
                    }
                    rect.network x="0" y=(y - 24) width=(NETWORK_WIDTH) height="48" rx="8" {}
                    (label(network.name, 10, y - 4))
                    text.detail x="10" y=(y + 14) { (text(&network.detail)) }
                }
            }
            @for (row, name) in containers.iter().enumerate() {
                @if let Some(name) = name {
                    rect.container x=(CONTAINER_LEFT) y=(middle(row) - 13) width=(WIDTH - CONTAINER_LEFT) height="26" rx="5" {}
                    (label(name, CONTAINER_LEFT + 10, middle(row) + 4))
                }
            }
        }
    }
}

fn label(name: &str, x: usize, y: usize) -> Html {
    let short: String = name.chars().take(LONGEST_LABEL).collect();
    html! { text x=(x) y=(y) { title { (text(name)) } (text(&short)) @if short.len() < name.len() { "…" } } }
}
