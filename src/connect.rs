//! How each MCP client is set up.

use std::path::Path;

use quaymaster_text::quote;
use serde_json::{Value, json};

#[derive(Clone, Copy, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum App {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

pub struct Snippet {
    /// What to do with the text.
    pub place: &'static str,
    pub text: String,
}

fn snippet(place: &'static str, json: &Value) -> Snippet {
    Snippet { place, text: format!("{json:#}") }
}

impl App {
    fn entry(self, server: Value) -> Snippet {
        let servers = json!({ "quaymaster": server });
        match self {
            Self::Vscode => snippet("Add to .vscode/mcp.json", &json!({ "servers": servers })),
            Self::Cursor => snippet("Add to ~/.cursor/mcp.json", &json!({ "mcpServers": servers })),
            Self::Gemini => snippet("Add to ~/.gemini/settings.json", &json!({ "mcpServers": servers })),
            Self::ClaudeDesktop => snippet("Add to claude_desktop_config.json", &json!({ "mcpServers": servers })),
            Self::ClaudeCode => snippet("Add to .mcp.json", &json!({ "mcpServers": servers })),
            Self::Codex => {
                // A JSON string, or a list of them, is TOML too.
                let lines = server.as_object().into_iter().flatten().map(|(key, value)| format!("\n{key} = {value}"));
                let text = format!("[mcp_servers.quaymaster]{}", lines.collect::<String>());
                Snippet { place: "Add to ~/.codex/config.toml", text }
            }
        }
    }

    fn over_stdio(self, program: &str, flags: &[String]) -> Snippet {
        match self {
            Self::ClaudeCode => {
                let command = quote::words([program].into_iter().chain(flags.iter().map(String::as_str)));
                Snippet { place: "Run", text: format!("claude mcp add quaymaster -- {command}") }
            }
            Self::Vscode => self.entry(json!({ "type": "stdio", "command": program, "args": flags })),
            _ => self.entry(json!({ "command": program, "args": flags })),
        }
    }

    pub fn over_http(self, origin: &str, token: &str) -> Snippet {
        let url = format!("{}/mcp", origin.trim_end_matches('/').trim_end_matches("/mcp"));
        let bearer = format!("Bearer {token}");
        let headers = json!({ "Authorization": bearer });
        match self {
            Self::ClaudeCode => {
                let words = quote::words([url.as_str(), "--header", &format!("Authorization: {bearer}")]);
                Snippet { place: "Run", text: format!("claude mcp add --transport http quaymaster {words}") }
            }
            // Its file takes local servers only.
            Self::ClaudeDesktop => {
                let plain = url.starts_with("http:").then_some("--allow-http");
                let words = ["-y", "mcp-remote", &url, "--header", "Authorization:${QUAYMASTER_BEARER}"];
                let words: Vec<&str> = words.into_iter().chain(plain).collect();
                self.entry(json!({ "command": "npx", "args": words, "env": { "QUAYMASTER_BEARER": bearer } }))
            }
            Self::Cursor => self.entry(json!({ "url": url, "headers": headers })),
            Self::Vscode => self.entry(json!({ "type": "http", "url": url, "headers": headers })),
            Self::Gemini => self.entry(json!({ "httpUrl": url, "headers": headers })),
            Self::Codex => self.entry(json!({ "url": url, "http_headers.Authorization": bearer })),
        }
    }

    /// What keeps the agent's own shell from approving its plans.
    fn rules(self, program: &str, state_dir: &Path) -> Option<Snippet> {
        let (names, state) = (["quaymaster", program], state_dir.display());
        let deny = |commands: [String; 2], files: [String; 2]| json!({ "permissions": { "deny": ([commands, files].concat()) } });
        Some(match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => {
                let files = ["Read", "Edit"].map(|tool| format!("{tool}(/{state}/**)"));
                snippet("Add to ~/.claude/settings.json", &deny(names.map(|name| format!("Bash({name}:*)")), files))
            }
            Self::Cursor => {
                let files = ["Read", "Write"].map(|tool| format!("{tool}({state}/**)"));
                snippet("Add to ~/.cursor/cli-config.json", &deny(names.map(|name| format!("Shell({name})")), files))
            }
            Self::Vscode => snippet(
                "Add to settings.json",
                &json!({ "chat.tools.terminal.autoApprove": { "/quaymaster/": false } }),
            ),
            Self::Codex => Snippet {
                place: "Add to ~/.codex/rules/default.rules",
                text: format!("prefix_rule(pattern = [{}], decision = \"forbidden\")", json!(names)),
            },
            Self::Gemini => Snippet {
                place: "Save as ~/.gemini/policies/quaymaster.toml",
                text: format!(
                    "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\ndecision = \"deny\"\npriority = 100",
                    json!(names)
                ),
            },
        })
    }
}

pub fn guide(app: App, origin: &str, flags: &[String], state_dir: &Path) -> String {
    let program = std::env::current_exe().map_or("quaymaster".to_owned(), |path| path.display().to_string());
    let over_http = format!("Or over HTTP, to `quaymaster serve`. `quaymaster token create {app}` gives the TOKEN");
    let variables = Some(crate::settings::beyond_flags().join(" ")).filter(|names| !names.is_empty());
    let variables =
        variables.map(|text| Snippet { place: "Put them in the client's `env`, or in the settings file", text });
    let parts = [
        ("Over stdio, on this machine", Some(app.over_stdio(&program, flags))),
        ("These variables are set here, and a client may start Quaymaster without them", variables),
        (&over_http, Some(app.over_http(origin, "TOKEN"))),
        ("Keep the agent's own shell off this command line, which approves plans", app.rules(&program, state_dir)),
    ];
    let parts =
        parts.into_iter().filter_map(|(title, part)| part.map(|it| format!("# {title}. {}:\n{}", it.place, it.text)));
    parts.collect::<Vec<_>>().join("\n\n")
}
