//! The one path that every call takes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use quaymaster_model::answer::PERSON_BUDGET;
use quaymaster_model::tool::{Effect, Reach};
use quaymaster_model::{Answer, Caller, Code, Error, Outcome, Result};
use tracing::Instrument;

use crate::arguments::{self, Shared};
use crate::change::Request;
use crate::invoke::Leave;
use crate::server::View;
use crate::{Call, Client, Engine, Reply, Response, fleet};

impl Engine {
    pub async fn call(self: &Arc<Self>, call: Call, client: &dyn Client) -> Response {
        let (began, caller) = (Instant::now(), call.identity.caller.clone());
        let mut called = "unknown";
        let span = tracing::error_span!("call", call = self.meter.next_call_id());
        // Boxed, or each layer above would hold copies of it on a worker's small stack.
        let work = AssertUnwindSafe(Box::pin(self.dispatch(call, client, &mut called))).catch_unwind();
        let result = tokio::select! {
            biased;
            result = work.instrument(span.clone()) => result.unwrap_or_else(|_| Err(Error::internal("the call panicked"))),
            revoked = self.revocation(&caller) => Err(revoked),
        };
        let response = result.unwrap_or_else(|error| Response::Reply(self.exit.reply(Err(error))));
        span.in_scope(|| self.meter.count(called, caller, &response, began.elapsed()));
        response
    }

    /// For a client that asks nobody between calls.
    pub async fn call_unasked(self: &Arc<Self>, call: Call, client: &dyn Client) -> Reply {
        match self.call(call, client).await {
            Response::Reply(reply) => reply,
            Response::Question { .. } => self.exit.reply(Err(Error::internal("a client was asked between calls"))),
        }
    }

    async fn dispatch(
        self: &Arc<Self>,
        call: Call,
        client: &dyn Client,
        called: &mut &'static str,
    ) -> Result<Response> {
        let view = View::new(self, &call.identity.caller, &call.identity.access, Some(client));
        let reply = |answer: Answer| {
            let budget = if *view.caller == Caller::Console { PERSON_BUDGET } else { answer.budget };
            Ok(Response::Reply(self.exit.reply(Ok(answer.budget(budget)))))
        };
        let (mut name, mut given) = (call.tool, call.arguments);
        let mut outer: Option<Shared> = None;
        let mut may_change = true;
        loop {
            let tool = self.tool(&name)?;
            *called = tool.name;
            let (arguments, shared) = arguments::read(tool, given)?;
            let shared = shared.or(outer.clone().unwrap_or_default());
            let hosts = view.targets(tool, shared.host.as_deref())?;
            if tool.reach == Reach::Fleet && hosts.len() > 1 {
                return reply(fleet::ask_all(tool, &arguments, &hosts, &view).await?);
            }
            let host = hosts.first().copied();
            let may_plan = tool.effect != Effect::Read || arguments.get("as_root").is_some_and(|flag| *flag == true);
            let request = may_plan.then(|| Request::new(&view, client, tool, host, &arguments, &shared));
            if let Some(request) = request.as_ref().filter(|_| may_change && !tool.forwards)
                && let Some(response) = Box::pin(request.continue_earlier(call.answer.as_ref())).await?
            {
                return Ok(response);
            }
            match (view.invoke(tool, host, &arguments, Leave::None).await?, request) {
                (Outcome::Answer(answer), _) => return reply(answer),
                (Outcome::Plan(plan), Some(request)) if may_change || plan.is_harmless() => {
                    return Box::pin(request.propose(*plan)).await;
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
