//! Changes, followed to their real result.

use std::io::Write;
use std::time::Duration;

use futures_util::StreamExt;
use quaymaster_model::dockhand::{Request, failure_in, words_of};
use quaymaster_model::stacks::failure::classify;
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::fit::shorten;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::replies::{events, is_stream, kept, unwritable};
use super::{Client, Credentials, ONLY_JSON, READ_DEADLINE};
use crate::images::Progress;

/// Anything but plain JSON has a long call answer with a job.
const EITHER: [(&str, &str); 1] = [("accept", "application/json, text/event-stream")];
const DEADLINE: Duration = Duration::from_hours(2);
/// An update of Dockhand's own stack takes it away for a while.
const LONGEST_ABSENCE: Duration = Duration::from_secs(120);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const MOST_FAILURES: usize = 10;

pub enum Begun {
    Done(Value),
    Job(String),
}

pub fn job_in(reply: &Value) -> Option<&str> {
    reply["jobId"].as_str()
}

impl Client {
    pub async fn begin(&self, request: &Request, progress: Progress<'_>) -> Result<Begun> {
        let work = async {
            if request.makes_credential() {
                return self.make_credential(request).await.map(Begun::Done);
            }
            let response = self.exchange(request, &EITHER).await?;
            if !is_stream(&response) {
                let reply = self.decode(response).await.map_err(|error| error.changed(Changed::Unknown))?;
                return match job_in(&reply) {
                    Some(job) => Ok(Begun::Job(job.to_owned())),
                    None => self.judge(reply, &[]).map(Begun::Done),
                };
            }
            let (mut stream, mut lines) = (events(response), Vec::new());
            while let Some(line) = stream.next().await {
                tell(&line, progress);
                if let Some(result) = result_in(&line) {
                    return self.judge(result, &lines).map(Begun::Done);
                }
                lines.push(line);
            }
            self.judge(Value::Null, &lines)?;
            Err(unknown("Dockhand's stream ended without a result."))
        };
        self.within(DEADLINE, Changed::Unknown, work).await
    }

    pub async fn follow(&self, job: &str, progress: Progress<'_>) -> Result<Value> {
        let (request, began) = (Request::get("/api/jobs/{id}", &[job]), Instant::now());
        let (mut pause, mut heard) = (Duration::from_millis(20), began);
        while began.elapsed() < DEADLINE {
            match self.within(READ_DEADLINE, Changed::Unknown, self.fetch(&request)).await {
                Ok(now) if matches!(now["status"].as_str(), Some("running" | "pending" | "queued")) => {
                    if let Some(line) = lines_of(&now).last() {
                        tell(line, progress);
                    }
                    heard = Instant::now();
                }
                Ok(ended) => return self.conclude(&ended),
                Err(error) if error.code == Code::NotFound => {
                    return Err(unknown("Dockhand has forgotten the job, as it does when it restarts."));
                }
                Err(error)
                    if (error.code.is_lost_contact() || error.code == Code::DockhandError)
                        && heard.elapsed() < LONGEST_ABSENCE => {}
                Err(error) => return Err(error.changed(Changed::Unknown)),
            }
            sleep(pause).await;
            pause = (pause * 3 / 2).min(LONGEST_PAUSE);
        }
        Err(unknown("Dockhand's job has not ended after two hours."))
    }

    fn conclude(&self, job: &Value) -> Result<Value> {
        let (result, lines) = (job["result"].clone(), lines_of(job));
        let result = Some(result).filter(|it| !it.is_null()).or_else(|| lines.iter().rev().find_map(result_in));
        let result = result.or_else(|| job["error"].as_str().map(|cause| json!({ "error": cause })));
        let result = self.judge(result.unwrap_or_default(), lines)?;
        if job["status"] == "done" {
            return Ok(result);
        }
        Err(unknown(&format!("Dockhand's job ended as {}: {}.", job["status"], words_of(&result).unwrap_or_default())))
    }

    fn judge(&self, result: Value, lines: &[Value]) -> Result<Value> {
        let result = self.noted(result);
        let parts = lines.iter().map(data_of).chain(result["results"].as_array().into_iter().flatten());
        let named = |part: &Value| {
            let name = ["name", "containerName"].iter().find_map(|field| part[field].as_str());
            Some(format!("{}{}", name.map(|name| format!("{name}: ")).unwrap_or_default(), failure_in(part)?))
        };
        let failures: Vec<String> = parts.filter_map(named).take(MOST_FAILURES).collect();
        let Some(cause) =
            failure_in(&result).or_else(|| failures.first().filter(|_| result["success"] != true).cloned())
        else {
            return Ok(result);
        };
        let masked = |text: &str| shorten(&self.vault.masker().mask(text), 2_000);
        let others: Vec<String> = failures.iter().filter(|other| **other != cause).map(|other| masked(other)).collect();
        Err(classify(&masked(&cause), Code::DockhandError).with("failures", others).changed(Changed::Unknown))
    }

    async fn make_credential(&self, request: &Request) -> Result<Value> {
        // Made first, since Dockhand shows a credential only once.
        let mut file = self.private_file("credential", "json")?;
        let response = match (self.exchange(request, &ONLY_JSON).await, &self.login.credentials, request.body.clone()) {
            // A local user confirms a new API token with their password.
            (Err(error), Credentials::Password { password, .. }, Some(mut body @ Value::Object(_)))
                if request.template == "/api/auth/tokens"
                    && error.changed == Changed::No
                    && error.message.to_lowercase().contains("password") =>
            {
                body["password"] = password.expose().into();
                self.exchange(&request.clone().with_body(body), &ONLY_JSON).await?
            }
            (response, ..) => response?,
        };
        let made = self.judge(self.decode(response).await?, &[])?;
        writeln!(file, "{made:#}")
            .and_then(|()| file.as_file().sync_all())
            .map_err(|cause| unwritable(cause).changed(Changed::Yes))?;
        Ok(
            json!({ "id": made.get("id"), "saved_to": kept(file)?, "note": "It is for the user, who should delete the file after use. No tool reads it." }),
        )
    }
}

fn result_in(line: &Value) -> Option<Value> {
    let (event, data) = (line["event"].as_str(), data_of(line));
    match event {
        Some("error") => {
            Some(json!({ "success": false, "error": words_of(data).or(data.as_str().map(str::to_owned)) }))
        }
        Some("result" | "complete" | "done") => Some(data.clone()),
        _ => ["type", "status", "stage"].iter().any(|field| data[field] == "complete").then(|| data.clone()),
    }
}

fn tell(line: &Value, progress: Progress<'_>) {
    if let Some(words) = ["message", "status"].iter().find_map(|field| data_of(line)[field].as_str()) {
        progress(words.to_owned());
    }
}

fn lines_of(job: &Value) -> &[Value] {
    job["lines"].as_array().map_or(&[], Vec::as_slice)
}

fn data_of(line: &Value) -> &Value {
    line.get("data").unwrap_or(line)
}

fn unknown(message: &str) -> Error {
    Error::new(Code::Interrupted, message, "It may or may not have had its effect.").changed(Changed::Unknown)
}

#[cfg(test)]
mod tests {
    use quaymaster_text::mask::TagKey;

    use super::*;
    use crate::Vault;
    use crate::dockhand::DockhandSettings;

    #[test]
    fn a_job_that_is_no_object_has_an_unknown_effect() {
        let (address, credentials) = ("http://dockhand.invalid".parse().unwrap(), Credentials::None);
        let settings = DockhandSettings { address, credentials, is_read_only: false, stands_in: false };
        let client = Client::new(&settings, "unused".into(), "", Vault::new(TagKey::new([0; 32])).into());
        for job in [json!([]), json!("gone"), json!(1), Value::Null] {
            assert!(client.conclude(&job).is_err_and(|error| error.changed == Changed::Unknown), "{job}");
        }
    }
}
