//! How much data a removal would lose.

use std::collections::HashMap;
use std::time::Duration;

use quaymaster_model::ContainerId;
use quaymaster_model::docker::{ApiPath, STACK_LABEL};

use crate::prelude::*;

/// Measuring walks the files, and a preview is better without a size than late.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub struct Volume {
    pub bytes: Option<u64>,
    pub stack: Option<String>,
}

/// What has been written inside it, outside its mounts.
pub async fn container(host: &dyn Host, id: &ContainerId) -> Option<u64> {
    measure(host, ApiPath::new(["containers", id.as_str(), "json"]).query("size", 1)).await["SizeRw"].as_u64()
}

pub async fn volume(host: &dyn Host, name: &str) -> Option<u64> {
    volumes(host).await.get(name)?.bytes
}

pub async fn volumes(host: &dyn Host) -> HashMap<String, Volume> {
    let mut usage = measure(host, ApiPath::new(["system", "df"]).query("type", "volume")).await;
    if usage.is_null() {
        // Protection goes by a volume's stack, so that must be known even when its size is not.
        usage = measure(host, ApiPath::new(["volumes"])).await;
    }
    let describe = |volume: &Value| {
        let stack = volume["Labels"][STACK_LABEL].as_str().map(str::to_owned);
        Some((volume["Name"].as_str()?.to_owned(), Volume { bytes: volume["UsageData"]["Size"].as_u64(), stack }))
    };
    each(&usage["Volumes"]).filter_map(describe).collect()
}

async fn measure(host: &dyn Host, path: ApiPath) -> Value {
    tokio::time::timeout(DEADLINE, host.json(&path)).await.ok().and_then(Result::ok).unwrap_or_default()
}
