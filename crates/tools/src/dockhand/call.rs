//! One call of a tool in the table: its arguments become a request, which is read or planned.

use quaymaster_model::dockhand::{Dockhand, Request, secrets_in};
use quaymaster_model::tool::Arguments;
use quaymaster_text::nearest::nearest;

use super::table::{ENVIRONMENT, Kind, Place, Row, rows};
use super::{changes, contents, reads};
use crate::prelude::*;

pub struct Call<'a> {
    pub cx: &'a Context<'a>,
    pub dockhand: &'a dyn Dockhand,
    pub row: &'static Row,
    /// An object, with `environmentId` as a number and the route's values trimmed.
    pub arguments: Value,
    /// Its id and its name.
    pub environment: Option<(u64, String)>,
}

pub async fn serve(row: &'static Row, mut given: Arguments, cx: &Context<'_>) -> Result<Outcome> {
    for field in row.fields.iter().filter(|field| field.place != Place::Constant) {
        let is_blank = |value: &Value| {
            (value.is_null() && !field.takes_null)
                || (*value == "" && (field.place == Place::Query || field.name == ENVIRONMENT))
        };
        if given.get(field.name).is_some_and(is_blank) {
            if field.is_required {
                return Err(Error::argument(
                    format!("`{}` is missing.", field.name),
                    "find_tools shows the tool's arguments.",
                ));
            }
            given.remove(field.name);
        }
        // The name that protection is asked about must be the name that is sent.
        if field.place == Place::Route
            && let Some(Value::String(value)) = given.get_mut(field.name)
        {
            *value = value.trim().to_owned();
        }
    }
    let mut call = Call { cx, dockhand: cx.server.dockhand()?, row, arguments: given.into(), environment: None };
    call.dockhand.learn(secrets_in(&call.arguments));
    if let Some(asked) = call.arguments[ENVIRONMENT].as_str() {
        let (id, name) = environment(call.dockhand, asked.trim(), row.effect() == Effect::Read).await?;
        (call.arguments[ENVIRONMENT], call.environment) = (id.into(), Some((id, name)));
    }
    let request = call.request_of(row)?;
    contents::guard(&call)?;
    match row.kind {
        Kind::Read => reads::answer(&call, &request).await.map(Into::into),
        Kind::Save => Ok(Answer::new(call.dockhand.download(&request, row.name).await?).into()),
        _ => changes::plan(&call, request).await,
    }
}

async fn environment(dockhand: &dyn Dockhand, asked: &str, may_recall: bool) -> Result<(u64, String)> {
    let request = Request::get("/api/environments", &[]);
    let find = |all: &Value| {
        let by_id = each(all).find(|it| it["id"].as_u64().is_some_and(|id| asked.parse() == Ok(id)));
        let found = by_id
            .or_else(|| each(all).find(|it| it["name"] == asked))
            .or_else(|| each(all).find(|it| text(&it["name"]).eq_ignore_ascii_case(asked)))?;
        Some((found["id"].as_u64()?, text(&found["name"]).to_owned()))
    };
    if may_recall && let Some(found) = find(&*dockhand.recall(&request).await?) {
        return Ok(found);
    }
    let all = dockhand.read(&request).await?;
    find(&all).ok_or_else(|| {
        let known: Vec<String> = each(&all).map(|it| format!("{} ({})", text(&it["name"]), it["id"])).collect();
        let near = nearest(asked, each(&all).map(|it| text(&it["name"]))).or("");
        Error::new(
            Code::NotFound,
            format!("Dockhand has no environment `{asked}`."),
            format!("{near} It has: {}.", known.join(", ")).trim(),
        )
    })
}

/// Dockhand's writes replace all that is there, so none is made blind.
pub fn unread(what: &str) -> Error {
    Error::new(Code::DockhandError, format!("Dockhand did not give {what}, so nothing is written."), "Try again.")
}

/// A value as it goes into a route or a query.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Call<'_> {
    pub fn text(&self, argument: &str) -> &str {
        text(&self.arguments[argument])
    }

    pub fn environment_id(&self) -> Option<u64> {
        self.environment.as_ref().map(|(id, _)| *id)
    }

    /// A GET in the call's environment.
    pub fn get(&self, template: &str, values: &[&str]) -> Request {
        Request::get(template, values).within(self.environment_id())
    }

    /// The request of any row, from this call's arguments.
    pub fn request_of(&self, row: &Row) -> Result<Request> {
        let given = |place| {
            row.fields
                .iter()
                .filter(move |it| it.place == place)
                .filter_map(|it| Some((it, self.arguments.get(it.name).or(it.default.as_ref())?)))
        };
        let values: Vec<String> = given(Place::Route).map(|(_, value)| plain(value)).collect();
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        let mut request = Request::new(row.verb, &row.template, &values);
        refuse_detour(row, &values, &request)?;
        for (field, value) in given(Place::Query) {
            request.route = request.route.query(field.sent_as, plain(value));
        }
        if row.fields.iter().any(|field| matches!(field.place, Place::Body | Place::Spread | Place::Constant)) {
            let spread = given(Place::Spread)
                .filter_map(|(_, value)| value.as_object())
                .flatten()
                .map(|(name, value)| (name.as_str(), value));
            let named = given(Place::Body).chain(given(Place::Constant)).map(|(field, value)| (field.sent_as, value));
            request.body = Some(spread.chain(named).map(|(name, value)| (name, value.clone())).collect());
        }
        Ok(request)
    }

    pub async fn require_online(&self) -> Result<()> {
        let Some((id, name)) = &self.environment else { return Ok(()) };
        match super::standing::problem_of(self.dockhand, *id).await? {
            Some(problem) => Err(Error::new(
                Code::DockerUnavailable,
                format!("Dockhand cannot reach environment {name}: {problem}."),
                "Check its engine or its Hawser agent.",
            )),
            None => Ok(()),
        }
    }
}

/// Values are encoded, but one that is a dot, nothing, or a word of another route would still lead there.
fn refuse_detour(row: &Row, values: &[&str], request: &Request) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let (route, own) = (request.route.to_string(), row.template.split('/'));
    let is_rival = |other: &Row| {
        let parts = || other.template.split('/').zip(route.split('/')).zip(own.clone());
        other.template.matches('/').count() == route.matches('/').count()
            && parts().all(|((theirs, sent), _)| theirs == sent || theirs.starts_with('{'))
            && parts()
                .find(|((theirs, _), own)| theirs.starts_with('{') != own.starts_with('{'))
                .is_some_and(|(_, own)| own.starts_with('{'))
    };
    if values.iter().any(|value| matches!(*value, "" | "." | "..")) || rows().iter().any(is_rival) {
        let message = format!("`{}` would lead to another route than {}.", values.join("`, `"), row.template);
        return Err(Error::argument(message, "Give an id in its place."));
    }
    Ok(())
}
