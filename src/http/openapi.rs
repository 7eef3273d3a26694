//! `/openapi.json`, from the tools' own schemas.

use std::sync::Arc;

use axum::Json;
use axum::extract::{RawQuery, State};
use quaymaster_model::Definition;
use serde_json::{Map, Value, json};

use super::Site;

const DESCRIPTION: &str = "Operates Docker hosts and Linux servers. A change may answer 202 with a preview instead: \
    show it to the user and follow its `next`.";

/// A client makes a tool of each path, so only the listed ones are here unless `?all` is asked for.
pub async fn document(State(site): State<Arc<Site>>, RawQuery(query): RawQuery) -> Json<Value> {
    let tools: Vec<&Definition> = match query {
        Some(query) if query.starts_with("all") => site.engine.catalog().iter().collect(),
        _ => site.engine.listed_tools().collect(),
    };
    let paths: Map<String, Value> = tools.iter().map(|tool| (format!("/tools/{}", tool.name), path(tool))).collect();
    let text = json!({ "type": "string" });
    let failure = json!({ "error": text, "message": text, "changed": text, "next": text });
    Json(json!({
        "openapi": "3.1.0",
        "info": { "title": "Quaymaster", "version": env!("CARGO_PKG_VERSION"), "description": DESCRIPTION },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": { "Failure": { "type": "object", "properties": failure, "required": ["error", "message"] } },
        },
    }))
}

fn path(tool: &Definition) -> Value {
    let signature = tool.signature();
    let body = |description: &str, schema: Value| json!({ "description": description, "content": { "application/json": { "schema": schema } } });
    let mut responses = json!({
        "200": body("The answer", json!({ "type": "object" })),
        "default": body("A failure", json!({ "$ref": "#/components/schemas/Failure" })),
    });
    if tool.can_plan() {
        responses["202"] = body("A preview: nothing has changed", json!({ "type": "object" }));
    }
    json!({ "post": {
        "operationId": tool.name,
        "description": signature.description,
        "tags": [tool.effect.to_string()],
        "requestBody": body("The arguments", signature.schema.clone().into()),
        "responses": responses,
    }})
}
