use quaymaster_model::system::Process;
use quaymaster_text::mask::Masker;

use crate::prelude::*;

const LONGEST_COMMAND: usize = 200;

/// A host's processes, busiest first.
#[derive(Deserialize, JsonSchema)]
pub struct ServerProcesses {
    /// A pid, a user, or part of a command.
    filter: Option<String>,
    #[serde(default)]
    sort: Sort,
    #[serde(default = "number::<20>")]
    limit: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sort {
    #[default]
    Cpu,
    Memory,
}

impl Tool for ServerProcesses {
    const NAME: &'static str = "server_processes";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let mut processes = futures_util::join!(host.system().processes(&cx.place.user), host.learn_secrets()).0?;
        processes.sort_by_key(|process| {
            let cpu = if self.sort == Sort::Cpu { process.cpu_percent as u64 } else { 0 };
            std::cmp::Reverse((cpu, process.memory_bytes))
        });
        let (masker, filter) = (cx.server.masker(), given(&self.filter).map(str::to_lowercase));
        let mut matches =
            processes.iter().map(|process| (process, command(process, &masker))).filter(|(process, command)| {
                filter.as_ref().is_none_or(|filter| {
                    process.pid.to_string() == *filter
                        || process.user == *filter
                        || command.to_lowercase().contains(filter)
                })
            });
        let rows: Vec<Value> = matches.by_ref().take(self.limit.max(1) as usize).map(row).collect();
        let more = if filter.is_some() { matches.count() } else { processes.len() - rows.len() };
        let answer = Answer::table("processes", rows).with("not_shown", (more > 0).then_some(more));
        Ok(answer.rest("Narrow it with filter.").into())
    }
}

/// Masked as a list, in which a secret is known by the option before it.
fn command(process: &Process, masker: &Masker) -> String {
    if process.arguments.is_empty() {
        return format!("[{}]", masker.mask(&process.name));
    }
    let mut listed = json!({ "Cmd": process.arguments });
    masker.mask_json(&mut listed);
    let words: Vec<&str> = each(&listed["Cmd"]).filter_map(Value::as_str).collect();
    masker.mask(&words.join(" ")).into_owned()
}

fn row((process, mut command): (&Process, String)) -> Value {
    if command.len() > LONGEST_COMMAND {
        let end = command.floor_char_boundary(LONGEST_COMMAND);
        // Between words, so that no mask is cut.
        command.truncate(command[..end].rfind(' ').unwrap_or(end));
        command += " ...";
    }
    json!({
        "pid": process.pid,
        "user": process.user,
        "state": process.state,
        "cpu_percent": process.cpu_percent,
        "memory_bytes": process.memory_bytes,
        "age_seconds": process.age_seconds,
        "command": command,
    })
}
