//! Containers' use of the machine, from their cgroup counters.

mod counters;
mod locate;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use quaymaster_model::place::User;
use quaymaster_model::system::Usage;
use quaymaster_model::{ContainerId, Result};

use super::window::watch;
use crate::Connection;

/// The scripts use relative paths, so that they also run on a folder of samples.
const AT_ROOT: &str = "cd /\n";

pub async fn read(host: &Connection, containers: &[&ContainerId]) -> Result<HashMap<ContainerId, Usage>> {
    let memberships = host.ask(&User::Default, &format!("{AT_ROOT}{}", locate::SCRIPT)).await?;
    let groups = locate::groups(&memberships.text(), containers);
    if groups.is_empty() {
        return Ok(HashMap::new());
    }
    let [first, second] = counters::scripts(&groups).map(|script| format!("{AT_ROOT}{script}"));
    Ok(counters::usage(&groups, &watch(host, &User::Default, &first, &second).await?))
}
