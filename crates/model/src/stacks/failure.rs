//! Reads Compose's complaints. Their words differ between versions, and it has no other way to tell.

use crate::{Code, Error};

/// The first rule of which one phrase is in the last lines decides.
const RULES: &[(Code, &[&str], &str)] = &[
    (
        Code::DiskFull,
        &["no space left on device", "disk quota exceeded"],
        "Free some space: get_system_info shows the disks.",
    ),
    (
        Code::DockerUnavailable,
        &["cannot connect to the docker daemon", "failed to connect to the docker api", "error during connect"],
        "Start Docker on the host, then try again.",
    ),
    (
        Code::PortInUse,
        &["port is already allocated", "address already in use"],
        "Stop what holds the port, or publish another.",
    ),
    (
        Code::ContainerNameConflict,
        &["is already in use by container"],
        "Remove that container, or choose another container_name.",
    ),
    (
        Code::RegistryRateLimited,
        &["toomanyrequests", "too many requests", "rate limit"],
        "Wait, or have the user run `docker login` on the host for a higher limit.",
    ),
    (
        Code::ImageAccessDenied,
        &[
            "access denied",
            "unauthorized",
            "no basic auth credentials",
            "denied: ",
            "authentication required",
            "403 forbidden",
        ],
        "Check the image's name. If it is private, have the user run `docker login` on the host.",
    ),
    (
        Code::ImageNotFound,
        &[
            "manifest unknown",
            "no matching manifest",
            "no such image",
            "name unknown",
            "failed to resolve reference",
            "manifest for ",
        ],
        "Check the image's name and tag, and that it is built for the host's platform.",
    ),
    (
        Code::BuildFailed,
        &[
            "failed to solve",
            "returned a non-zero code",
            "unable to prepare context",
            "dockerfile",
            "copy failed",
            "failed to build",
        ],
        "Mend the Dockerfile or its context.",
    ),
    (Code::EnvMissingVariable, &["is missing a value"], "Set it with update_stack_env, or in `env`."),
    (
        Code::EnvFileMissing,
        &["env file ", "couldn't find env file", "failed to load "],
        "Have the user create it, or give the env_file entry `required: false`.",
    ),
    (
        Code::VolumeNotFound,
        &["external volume "],
        "Create the volume, or mend its name. Dropping `external` would start with an empty one.",
    ),
    (Code::NetworkNotFound, &["declared as external, but could not be found"], "Create the network, or mend its name."),
    (
        Code::DependencyFailed,
        &[
            "dependency failed to start",
            "didn't complete successfully",
            "cannot join network",
            "is restarting, wait until",
        ],
        "Mend the service that it depends on.",
    ),
    (Code::ComposeYaml, &[" yaml: ", "go-yaml ", "top-level object must be"], "Mend the YAML there."),
];

/// The lines that are neither warnings nor progress.
pub fn remarks(output: &str) -> impl DoubleEndedIterator<Item = &str> {
    let is_progress = |line: &str| {
        let is_about_a_thing = [" Container ", " Network ", " Volume "].iter().any(|start| line.starts_with(start));
        is_about_a_thing && !line.contains("Error")
    };
    output.lines().filter(move |line| !line.trim().is_empty() && !line.contains("level=warning") && !is_progress(line))
}

pub fn classify(output: &str, otherwise: Code) -> Error {
    let lines: Vec<&str> = remarks(output).collect();
    // An error's later lines are indented.
    let start = lines.iter().rposition(|line| !line.starts_with([' ', '\t'])).unwrap_or(lines.len().saturating_sub(1));
    let start = start - usize::from(start > 0 && lines[start - 1].trim_end().ends_with(':'));
    let cause = lines[start..].iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ");
    let cause = cause.replace("Error response from daemon: ", "");
    let words = format!(" {}", cause.to_lowercase());
    let is_lost_network = words.starts_with(" network ") && words.ends_with("not found");
    let fits = |(code, phrases, _): &&(Code, &[&str], &str)| match code {
        Code::EnvFileMissing if !words.contains("no such file") && !words.contains("find env file") => false,
        Code::NetworkNotFound if is_lost_network => true,
        // A file's own words are in its errors, and may be any of these.
        _ if otherwise == Code::ComposeInvalid
            && !matches!(code, Code::EnvMissingVariable | Code::EnvFileMissing | Code::ComposeYaml) =>
        {
            false
        }
        _ => phrases.iter().any(|phrase| words.contains(phrase)),
    };
    let (code, next) = RULES.iter().find(fits).map_or((otherwise, "Mend what it names."), |rule| (rule.0, rule.2));
    let cause = if cause.is_empty() { "Compose failed without a word" } else { cause.trim_end_matches('.') };
    Error::new(code, format!("{cause}."), next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_that_the_lab_cannot_stage_have_their_codes() {
        for (said, code) in [
            ("toomanyrequests: You have reached your pull rate limit.", Code::RegistryRateLimited),
            (
                "pull access denied for nope, repository does not exist or may require 'docker login'",
                Code::ImageAccessDenied,
            ),
            ("failed to register layer: write /usr/lib/x: no space left on device", Code::DiskFull),
            ("Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", Code::DockerUnavailable),
            ("network 3f2a not found", Code::NetworkNotFound),
            ("something new", Code::ComposeFailed),
        ] {
            let output = format!(" Container a  Creating\nError response from daemon: {said}\n");
            assert_eq!(classify(&output, Code::ComposeFailed).code, code, "{said}");
        }
    }
}
