//! The one path that every call takes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use quaymaster_model::tool::{Effect, Reach};
use quaymaster_model::{Code, Error, Outcome, Result};

use crate::arguments::{self, Shared};
use crate::change::Request;
use crate::invoke::Leave;
use crate::server::View;
use crate::{Call, Client, Engine, Response, fleet};

impl Engine {
    pub async fn call(self: &Arc<Self>, call: Call, client: &dyn Client) -> Response {
        let result = AssertUnwindSafe(self.dispatch(call, client)).catch_unwind().await;
        result
            .unwrap_or_else(|_| Err(Error::internal("the call panicked")))
            .unwrap_or_else(|error| Response::Reply(self.exit.reply(Err(error))))
    }

    async fn dispatch(self: &Arc<Self>, call: Call, client: &dyn Client) -> Result<Response> {
        let view = View { engine: self, caller: &call.caller, client: Some(client), seed: Default::default() };
        let (mut name, mut given) = (call.tool, call.arguments);
        let mut outer: Option<Shared> = None;
        let mut may_change = true;
        loop {
            let tool = self.tool(&name)?;
            let (arguments, shared) = arguments::read(tool, given)?;
            let shared = shared.or(outer.clone().unwrap_or_default());
            let hosts = self.targets(tool, shared.host.as_deref())?;
            if tool.reach == Reach::Fleet && hosts.len() > 1 {
                return Ok(Response::Reply(self.exit.reply(fleet::ask_all(tool, &arguments, &hosts, &view).await)));
            }
            let host = hosts.first().copied();
            let may_plan = tool.effect != Effect::Read || arguments.get("as_root").is_some_and(|flag| *flag == true);
            let request = may_plan.then(|| Request::new(&view, client, tool, host, &arguments, &shared));
            if let Some(request) = request.as_ref().filter(|_| may_change)
                && let Some(response) = request.continue_earlier(call.answer.as_ref()).await?
            {
                return Ok(response);
            }
            match (view.invoke(tool, host, &arguments, Leave::None).await?, request) {
                (Outcome::Answer(answer), _) => return Ok(Response::Reply(self.exit.reply(Ok(answer)))),
                (Outcome::Plan(plan), Some(request)) if may_change || plan.is_harmless() => {
                    return request.propose(*plan).await;
                }
                (Outcome::Plan(plan), _) => {
                    let message = format!("This needs approval, so it is no plain read: {}.", plan.summary);
                    return Err(Error::new(Code::NotARead, message, "Use call_change_tool."));
                }
                (Outcome::Forward { .. }, _) if outer.is_some() => {
                    return Err(Error::argument(
                        format!("{} cannot be called through another tool.", tool.name),
                        "Name the tool itself.",
                    ));
                }
                (Outcome::Forward { tool: inner, arguments }, _) => {
                    (name, given, may_change) = (inner, arguments, tool.can_plan());
                }
            }
            outer = Some(shared);
        }
    }
}
