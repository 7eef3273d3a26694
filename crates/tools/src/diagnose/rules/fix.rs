//! The calls that mend things, as a model would write them.

use quaymaster_model::docker::{Container, SERVICE_LABEL, STACK_LABEL};

use crate::diagnose::facts::Facts;
use crate::prelude::*;

/// A null stands for what the caller must fill in.
pub fn call(host: Option<&quaymaster_model::HostName>, tool: &str, arguments: Value) -> String {
    let host = host.map(|host| format!("host=\"{host}\""));
    let own = arguments.as_object().into_iter().flatten();
    let own = own.map(|(name, value)| if value.is_null() { format!("{name}=…") } else { format!("{name}={value}") });
    format!("{tool}({})", host.into_iter().chain(own).collect::<Vec<_>>().join(", "))
}

impl Facts {
    pub fn call(&self, tool: &str, arguments: Value) -> String {
        call(self.host.as_ref(), tool, arguments)
    }

    pub fn act(&self, container: &Container, action: &str) -> String {
        self.call("container_action", json!({ "name": container.name(), "action": action }))
    }

    pub fn deploy(&self, stack: &str) -> String {
        self.call("stack_action", json!({ "name": stack, "action": "deploy" }))
    }

    /// Its stack and service, if the stack's files are within reach.
    pub fn service_of<'a>(&self, container: &'a Container) -> Option<(&'a str, &'a str)> {
        let stack = container.label(STACK_LABEL).filter(|stack| self.compose_files.contains_key(*stack))?;
        Some((stack, container.label(SERVICE_LABEL)?))
    }

    pub fn edit_stack(&self, stack: &str, change: &str) -> String {
        format!(
            "{} to {change}",
            self.call("update_stack_files", json!({ "name": stack, "compose": null, "deploy": true }))
        )
    }

    /// For a change of its settings, which takes a new container.
    pub fn reconfigure(&self, container: &Container, change: &str) -> String {
        match self.service_of(container) {
            Some((stack, service)) => self.edit_stack(stack, &format!("{change}, for {service}")),
            None => format!("{} to {change}", self.call("update_container", json!({ "name": container.name() }))),
        }
    }

    pub fn recreate(&self, container: &Container) -> String {
        match self.service_of(container) {
            Some((stack, service)) => {
                self.call("service_action", json!({ "name": stack, "service": service, "action": "recreate" }))
            }
            None => self.call("update_container", json!({ "name": container.name() })),
        }
    }

    pub fn as_root(&self, command: String) -> String {
        self.call("execute_command", json!({ "command": command, "as_root": true }))
    }
}
