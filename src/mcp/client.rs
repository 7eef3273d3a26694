//! The client behind one request: who it is, how it asks its user, and where progress goes.

use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use quaymaster_engine::{Asking, Client, Decision, Identity, Question};
use quaymaster_model::{Caller, OperationId};
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, ProgressNotificationParam,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::json;
use tracing::Span;

use super::http::Exchange;
use super::is_modern;
use crate::console::Desk;

const QUESTION_KEY: &str = "approval";
const LONGEST_NAME: usize = 40;

pub struct McpClient<'a> {
    context: &'a RequestContext<RoleServer>,
    /// Over HTTP.
    exchange: Option<&'a Exchange>,
    desk: Option<&'a Desk>,
    progress_sent: AtomicU32,
}

impl<'a> McpClient<'a> {
    pub fn new(context: &'a RequestContext<RoleServer>, desk: Option<&'a Desk>) -> Self {
        let exchange = context.extensions.get::<axum::http::request::Parts>().and_then(|parts| parts.extensions.get());
        Self { context, exchange, desk, progress_sent: AtomicU32::new(0) }
    }

    pub fn span(&self) -> Span {
        self.exchange.map_or_else(Span::none, |exchange| exchange.span.clone())
    }

    fn is_modern(&self) -> bool {
        self.context.protocol_version().is_some_and(|version| is_modern(version.as_str()))
    }

    /// Whether anything but the result can be sent.
    fn has_stream(&self) -> bool {
        self.exchange.is_none_or(|exchange| exchange.has_session || (exchange.accepts_stream && self.is_modern()))
    }

    pub fn identity(&self) -> Identity {
        if let Some(exchange) = self.exchange {
            return exchange.identity.clone();
        }
        let name = self.context.client_info().map_or("unnamed".to_owned(), |info| info.name);
        let plain = name.chars().map(|character| if character.is_ascii_graphic() { character } else { '-' });
        Caller::Client(plain.take(LONGEST_NAME).collect()).into()
    }
}

#[async_trait]
impl Client for McpClient<'_> {
    fn asking(&self) -> Asking {
        let elicitation = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        // An empty capability means forms, as it did before there were modes.
        let has_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        match has_forms {
            true if self.is_modern() => Asking::BetweenCalls,
            true if self.has_stream() => Asking::DuringCall,
            _ => Asking::Cannot,
        }
    }

    fn console(&self) -> Option<&str> {
        self.exchange.map(|exchange| exchange.origin.as_str())
    }

    async fn show_plan(&self, id: &OperationId) -> bool {
        match self.desk {
            Some(desk) => desk.show(id).await,
            None => false,
        }
    }

    async fn ask(&self, question: Question) -> Decision {
        let Ok(form) = form(&question) else { return Decision::No };
        decision(self.context.peer.create_elicitation(form).await.ok())
    }

    async fn progress(&self, message: String) {
        let Some(token) = self.context.meta.get_progress_token().filter(|_| self.has_stream()) else { return };
        let count = self.progress_sent.fetch_add(1, Ordering::Relaxed) + 1;
        let _ = self
            .context
            .peer
            .notify_progress(ProgressNotificationParam::new(token, count.into()).with_message(message))
            .await;
    }
}

pub fn input_required(question: &Question, ticket: String) -> Result<InputRequiredResult, ErrorData> {
    let request = InputRequest::Elicitation(ElicitRequest::new(form(question)?));
    Ok(InputRequiredResult::new(Some([(QUESTION_KEY.to_owned(), request)].into()), Some(ticket)))
}

/// The ticket and the person's answer, when the call is the repeat of one that asked.
pub fn answer_in(request: &CallToolRequestParams) -> Option<(String, Decision)> {
    let response = request.input_responses.as_ref().and_then(|responses| responses.get(QUESTION_KEY));
    Some((
        request.request_state.clone()?,
        decision(response.and_then(|response| ElicitResult::deserialize(response).ok())),
    ))
}

/// The box starts empty, since some clients accept a form unseen, with its defaults.
fn form(question: &Question) -> Result<ElicitRequestParams, ErrorData> {
    let mut properties = json!({ "approve": { "type": "boolean", "title": "Yes, do this", "default": false } });
    if let Some(subject) = &question.extends_to {
        let title = format!("Also allow ordinary changes to {subject} for an hour");
        properties["for_an_hour"] = json!({ "type": "boolean", "title": title, "default": false });
    }
    let schema = json!({ "type": "object", "properties": properties, "required": ["approve"] });
    let requested_schema =
        serde_json::from_value(schema).map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
    Ok(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.preview.text_for_person(),
        requested_schema,
    })
}

fn decision(result: Option<ElicitResult>) -> Decision {
    let content = result
        .filter(|result| result.action == ElicitationAction::Accept)
        .and_then(|result| result.content)
        .unwrap_or_default();
    match (content["approve"] == true, content["for_an_hour"] == true) {
        (true, true) => Decision::YesForAnHour,
        (true, false) => Decision::Yes,
        (false, _) => Decision::No,
    }
}
