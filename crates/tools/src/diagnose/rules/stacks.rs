//! Stacks whose files and containers disagree.

use crate::diagnose::facts::Facts;
use crate::diagnose::finding::{Cause, Finding};
use crate::prelude::*;
use crate::stacks::Checkup;

pub fn all(facts: &Facts) -> Vec<Finding> {
    let rules = [refused, unset_variables, missing_image, not_created, files_changed];
    facts.stacks.iter().filter_map(|stack| rules.iter().find_map(|rule| rule(facts, stack))).collect()
}

fn set_variables(facts: &Facts, stack: &Checkup) -> String {
    facts.call("update_stack_env", json!({ "name": stack.name, "variables": null, "deploy": true }))
}

fn refused(facts: &Facts, stack: &Checkup) -> Option<Finding> {
    let error = stack.refusal.as_ref()?;
    let (cause, fix) = match error.code {
        Code::EnvMissingVariable | Code::EnvFileMissing => (Cause::MissingVariable, set_variables(facts, stack)),
        _ => (Cause::InvalidStack, facts.edit_stack(&stack.name, "mend it")),
    };
    let finding = Finding::new(cause, &stack.name, "Compose refuses its files.".to_owned(), fix);
    Some(finding.shown_by([&error.message]).warning_unless(!stack.is_deployed))
}

fn unset_variables(facts: &Facts, stack: &Checkup) -> Option<Finding> {
    stack.unset.first()?;
    // Many a variable may well be blank.
    let is_felt = facts.patients.iter().filter(|it| it.is_ailing()).any(|it| {
        facts.service_of(&it.container).is_some_and(|(own, _)| own == stack.name)
            && it.container.variables().any(|(_, value)| value.is_empty())
    });
    let problem = format!("Not set, so Compose puts in a blank: {}.", listed(&stack.unset));
    let finding = Finding::new(Cause::MissingVariable, &stack.name, problem, set_variables(facts, stack));
    Some(finding.shown_by(["its Compose text uses it, and its .env does not set it"]).warning_unless(is_felt))
}

fn missing_image(facts: &Facts, stack: &Checkup) -> Option<Finding> {
    let missing = stack.missing_images.first()?;
    let problem =
        format!("The image {} of {} is not on the host, and cannot be pulled.", missing.image, missing.service);
    let fix = facts.call(
        "set_service_image",
        json!({ "name": stack.name, "service": missing.service, "tag": null, "deploy": true }),
    );
    let finding = Finding::new(
        Cause::MissingImage,
        &stack.name,
        problem,
        format!("{fix}; or build it, or log in to its registry"),
    );
    Some(finding.shown_by([&missing.why]).warning_unless(stack.absent.contains(&missing.service)))
}

fn not_created(facts: &Facts, stack: &Checkup) -> Option<Finding> {
    stack.absent.first().filter(|_| stack.is_deployed || stack.is_named || stack.taken_port.is_some())?;
    let deploy = facts.deploy(&stack.name);
    Some(match &stack.taken_port {
        Some(taken) => Finding::new(
            Cause::PortTaken,
            &stack.name,
            taken.clone(),
            facts.edit_stack(&stack.name, "use another port"),
        ),
        None if stack.is_deployed => {
            let problem = format!("Its files have services that were never deployed: {}.", listed(&stack.absent));
            Finding::new(Cause::FilesChanged, &stack.name, problem, deploy).warning_unless(false)
        }
        None => Finding::new(Cause::NotRunning, &stack.name, "It is not deployed.".to_owned(), deploy),
    })
}

fn files_changed(facts: &Facts, stack: &Checkup) -> Option<Finding> {
    stack.changed.first()?;
    let problem = "Its files have changed since the last deploy.".to_owned();
    let evidence = format!("the containers of {} were made from other settings", listed(&stack.changed));
    Some(
        Finding::new(Cause::FilesChanged, &stack.name, problem, facts.deploy(&stack.name))
            .shown_by([evidence])
            .warning_unless(false),
    )
}
