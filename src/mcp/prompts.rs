//! Prompts for the usual jobs.

use rmcp::ErrorData;
use rmcp::model::{GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role};

const LONGEST_TARGET: usize = 200;

struct Job {
    name: &'static str,
    description: &'static str,
    /// What its one argument may name.
    target: &'static str,
    text: &'static str,
}

const JOBS: [Job; 3] = [
    Job {
        name: "troubleshoot",
        description: "Find out why something is down or misbehaving, and mend it.",
        target: "A container, stack or host. Default: everything.",
        text: "Find out what is wrong, and mend it.\n\
            1. Call diagnose. Causes come before their effects, so begin with the first finding.\n\
            2. If it finds nothing, call check_reachable from where the client is, and get_logs with level=error.\n\
            3. Tell me the cause and the evidence. Then make the smallest change that mends it, and show me any preview.\n\
            4. Call diagnose again to see that it is mended.\n\
            Remove no volume, container or stack to get past an error.",
    },
    Job {
        name: "update_safely",
        description: "Update images one stack at a time, with a check and a way back.",
        target: "A stack or host. Default: everything.",
        text: "Bring the images up to date.\n\
            1. Call diagnose, so that an old fault is not blamed on an update.\n\
            2. Call list_image_updates, and tell me what is new. Leave a new major version, above all of a database, until I agree to it.\n\
            3. One stack at a time, call stack_action with action=deploy-updates, or set_service_image for a new tag.\n\
            4. Stop at the first failure, and tell me whether it was rolled back. undo_operation goes back later.\n\
            5. Call diagnose again, and list what changed.",
    },
    Job {
        name: "free_disk_space",
        description: "Find where the space went, and free it without losing data.",
        target: "A host. Default: all.",
        text: "Free disk space without losing data.\n\
            1. Call get_system_info and diagnose, to see which disk is short and what holds the most.\n\
            2. Call disk_usage (through call_read_tool, if it is not listed) for Docker's share.\n\
            3. Call prune for what can be made again, the build cache and images, and show me its list. Propose large logs next.\n\
            4. A volume, a stopped container or a file may hold the only copy of something. Name each one, and remove it only if I say so.\n\
            5. Tell me how much was freed.",
    },
];

pub fn list() -> Vec<Prompt> {
    let prompt = |job: &Job| {
        let target = PromptArgument::new("target").with_description(job.target).with_required(false);
        Prompt::new(job.name, Some(job.description), Some(vec![target]))
    };
    JOBS.iter().map(prompt).collect()
}

pub fn get(request: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let job = JOBS.iter().find(|job| job.name == request.name).ok_or_else(|| {
        ErrorData::invalid_params(format!("The prompts are: {}.", JOBS.map(|job| job.name).join(", ")), None)
    })?;
    let target = request.arguments.as_ref().and_then(|arguments| arguments.get("target")?.as_str()).map(str::trim);
    let text = match target.filter(|target| !target.is_empty()) {
        Some(target) if target.len() > LONGEST_TARGET => {
            return Err(ErrorData::invalid_params("`target` is too long to be a name.", None));
        }
        Some(target) => format!("{}\nThis is about {}.", job.text, serde_json::Value::from(target)),
        None => job.text.to_owned(),
    };
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).with_description(job.description))
}
