//! Dockhand reports most failures inside a 200.

use serde_json::Value;

/// What went wrong, if this result or line of progress says that something did.
pub fn failure_in(result: &Value) -> Option<String> {
    if let Some(cause) = result.get("deployResult").and_then(failure_in) {
        return Some(cause);
    }
    if let Some(failed) = result["failed"].as_array().filter(|failed| !failed.is_empty()) {
        return Some(format!("these failed: {}", Value::from(failed.clone())));
    }
    if let Some(part) = result["results"].as_array().into_iter().flatten().find(|part| part["success"] == false) {
        return Some(format!("this failed: {part}"));
    }
    let summary = &result["summary"];
    let count = summary["failed"]
        .as_u64()
        .filter(|&failed| failed > 0)
        .map(|failed| format!("{failed} of {} failed", summary["total"]));
    let has_failed = result["success"] == false
        || (result["success"] != true && result["error"].as_str().is_some_and(|it| !it.is_empty()))
        || ["status", "stage", "type", "step"]
            .iter()
            .any(|field| result[field] == "error" || result[field] == "failed");
    count.or_else(|| {
        has_failed.then(|| words_of(result).unwrap_or_else(|| "Dockhand reports a failure, and no cause".to_owned()))
    })
}

/// An error's message, in any of its forms.
pub fn words_of(error: &Value) -> Option<String> {
    let parts: Vec<&str> = ["error", "details", "message"]
        .iter()
        .filter_map(|field| error[field].as_str())
        .filter(|it| !it.is_empty())
        .collect();
    let output = error["output"].as_str().filter(|output| !output.is_empty());
    if parts.is_empty() { output.map(str::to_owned) } else { Some(parts.join(": ")) }
}
