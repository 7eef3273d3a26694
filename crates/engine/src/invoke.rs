//! Calls a tool in the place that its shared arguments name.

use quaymaster_hosts::Connection;
use quaymaster_model::context::Server;
use quaymaster_model::fence::Fence;
use quaymaster_model::place::{Place, User};
use quaymaster_model::tool::{Arguments, Effect, PlaceArguments};
use quaymaster_model::{Code, Context, Definition, Error, Host, Outcome, Plan, Result};
use serde_json::Value;

use crate::Engine;
use crate::server::View;

/// Where relative paths start in a sandbox that has no working folder.
const SANDBOX_FOLDER: &str = "/app";

/// What approval the call has already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leave {
    None,
    ToRead,
}

impl View<'_> {
    pub async fn invoke(
        &self,
        tool: &Definition,
        connection: Option<&Connection>,
        arguments: &Arguments,
        leave: Leave,
    ) -> Result<Outcome> {
        let sandbox = self.engine.settings.sandbox.as_deref();
        let host = connection.map(|connection| connection as &dyn Host);
        let placed = host.filter(|_| tool.place != PlaceArguments::None);
        let named = arguments
            .get("container")
            .and_then(Value::as_str)
            .filter(|name| !name.trim().is_empty() && tool.is_shared("container"));
        let container = match (placed, sandbox.or(named)) {
            (Some(host), Some(name)) => Some(host.container(name).await?),
            _ => None,
        };
        let as_root = placed.is_some() && arguments.get("as_root") == Some(&Value::Bool(true));
        let user = if as_root { User::Root } else { User::Default };
        let place = container.as_ref().map_or(Place::host(user.clone()), |container| Place::container(container, user));
        let allows_root_reads = connection.is_some_and(|host| host.settings.root_reads) || sandbox.is_some();
        let may_read_unasked = !place.needs_root() || allows_root_reads || leave == Leave::ToRead;
        let fence = match placed {
            Some(host) if !may_read_unasked && tool.effect == Effect::Read => {
                return Ok(read_plan(tool, host, arguments, place).into());
            }
            Some(host) => self.fence(host.name(), &place).await?,
            None => Fence::default(),
        };
        let folder = container
            .as_ref()
            .and_then(|container| container.text("/Config/WorkingDir").or(sandbox.map(|_| SANDBOX_FOLDER)));
        let cx = Context {
            host,
            server: self,
            place,
            container: container.as_ref(),
            folder,
            fence: &fence,
            may_read_unasked,
        };
        let mut outcome = tool.call(arguments.clone(), &cx).await?;
        if let Outcome::Plan(plan) = &mut outcome
            && let Ok(connection) = self.engine.connection(&plan.host)
        {
            connection.fit_file_steps(plan).await?;
        }
        Ok(outcome)
    }
}

fn read_plan(tool: &Definition, host: &dyn Host, arguments: &Arguments, place: Place) -> Plan {
    let own = arguments.iter().filter(|(name, value)| !tool.is_shared(name) && **value != false);
    let call =
        format!("{}({})", tool.name, own.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", "));
    Plan::read_as_root(host.name(), call, place)
}

impl Engine {
    /// A sandbox must exist before a client is told that it can work there.
    pub async fn check_sandbox(&self) -> Result<()> {
        let Some(name) = &self.settings.sandbox else { return Ok(()) };
        match self.hosts.as_slice() {
            [only] => (only as &dyn Host).container(name).await.map(drop).map_err(|mut error| {
                error.next = format!(
                    "{} Start the sandbox first, or name another with --container-name.",
                    error.next.replace("list_containers", "`docker ps -a`")
                );
                error
            }),
            _ => Err(Error::new(
                Code::InvalidSettings,
                "A sandbox needs exactly one host.",
                "Name the one that has the container with --host.",
            )),
        }
    }
}
