//! From what a failed Compose command printed to the cause.

use quaymaster_model::stacks::failure;
use quaymaster_model::{Code, Error, Host};

use super::verify;
use crate::Exit;

const SHOWN_LINES: usize = 15;

/// `output` is masked.
pub async fn failure(host: &dyn Host, stack: &str, output: &str, exit: &Exit) -> Error {
    let error = failure::classify(output, Code::ComposeFailed);
    match error.code {
        Code::PortInUse => host.name_port_holder(error).await,
        Code::DependencyFailed => verify::with_culprit(host, stack, error, exit).await,
        Code::BuildFailed => {
            let lines: Vec<&str> = failure::remarks(output).collect();
            let earlier = &lines[lines.len().saturating_sub(SHOWN_LINES + 1)..lines.len().saturating_sub(1)];
            error.with("output", earlier.join("\n"))
        }
        _ => error,
    }
}
