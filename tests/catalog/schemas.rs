use crate::support::*;

pub fn assert_flat(schema: &Value, at: &str) {
    const ALLOWED: [&str; 8] = ["type", "description", "enum", "items", "properties", "required", "default", "maximum"];
    for key in schema.as_object().unwrap().keys() {
        assert!(ALLOWED.contains(&key.as_str()), "{at} has `{key}`");
    }
    match schema["type"].as_str().unwrap_or_else(|| panic!("{at} has not exactly one type")) {
        "array" => assert_flat(&schema["items"], at),
        "object" => {
            for (name, property) in schema["properties"].as_object().unwrap_or_else(|| panic!("{at} has no properties"))
            {
                assert!(
                    at.starts_with("dockhand")
                        || name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_'),
                    "{at}.{name} is not snake_case"
                );
                assert_flat(property, &format!("{at}.{name}"));
            }
        }
        _ => assert!(schema["enum"].as_array().into_iter().flatten().all(Value::is_string), "{at} has odd choices"),
    }
}

#[test]
fn every_tool_has_a_flat_schema_a_description_and_all_annotations() {
    let tools = User::new().serve(&["--toolsets", "all"]).tools();
    assert!(tools.len() >= 14);
    for tool in &tools {
        let (name, properties) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]["properties"]);
        assert_eq!(tools.iter().filter(|other| other["name"] == name).count(), 1, "{name} is there twice");
        assert_flat(&tool["inputSchema"], name);
        assert!((10..2000).contains(&tool["description"].as_str().unwrap().len()), "{name}");
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            assert!(tool["annotations"][hint].is_boolean(), "{name} lacks {hint}");
        }
        assert!(properties["rationale"].is_object(), "{name}");
        let can_plan = tool["annotations"]["readOnlyHint"] == false || properties["as_root"].is_object();
        assert_eq!(properties["confirm"].is_object(), can_plan, "{name}");
    }
}

#[test]
fn the_default_list_and_the_instructions_are_short() {
    let user = User::new();
    let tools = user.serve(&[]).tools();
    assert!(tools.len() <= 32 && json!(tools).to_string().len() <= 20_000, "{} bytes", json!(tools).to_string().len());
    let discovered = Server::modern(user.command(&[]), "test").request("server/discover", json!({}));
    assert!((100..2000).contains(&discovered["result"]["instructions"].as_str().unwrap().len()));
}

#[test]
fn the_tool_reference_is_current() {
    let generated = User::new().run(&["tools", "--reference"]).ok().text;
    assert!(generated == include_str!("../../docs/tools.md"), "run: quaymaster tools --reference > docs/tools.md");
}
