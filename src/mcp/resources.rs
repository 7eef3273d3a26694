//! The manual's pages, as resources.

use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents};

use crate::manual::{self, PAGES, Page};

const PREFIX: &str = "quaymaster://docs/";
const MARKDOWN: &str = "text/markdown";

pub fn list() -> Vec<Resource> {
    let describe = |page: &Page| {
        let resource = Resource::new(format!("{PREFIX}{}", page.name), page.name);
        resource.with_title(page.title()).with_description(page.topic()).with_mime_type(MARKDOWN)
    };
    PAGES.iter().map(describe).collect()
}

pub fn read(uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let page = uri.strip_prefix(PREFIX).and_then(manual::page).ok_or_else(|| {
        ErrorData::resource_not_found(
            "There is no such page. resources/list has them.",
            Some(serde_json::json!({ "uri": uri })),
        )
    })?;
    Ok(ReadResourceResult::new(vec![ResourceContents::text(page.text, uri).with_mime_type(MARKDOWN)]))
}
