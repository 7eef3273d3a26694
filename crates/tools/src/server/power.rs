use quaymaster_model::Plan;
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::{Action, Hazard, Step, Subject, Undo};
use quaymaster_model::system::Power;

use crate::prelude::*;

/// Reboot a host and see it come back, or power it off.
#[derive(Deserialize, JsonSchema)]
pub struct ServerPower {
    action: Power,
}

impl Tool for ServerPower {
    const NAME: &'static str = "server_power";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, power) = (cx.host()?, self.action);
        // Being in the plan, it keeps an old approval from taking down a host that has booted since.
        let boot_id = host.system().boot_id().await?;
        let (verb, hazard, reason) = match power {
            Power::Reboot => ("Reboot", "reboots the host", "a reboot leaves nothing to put back"),
            Power::Poweroff => ("Power off", "powers off the host", "Quaymaster cannot turn a host on"),
        };
        let summary = format!("{verb} {}", host.name());
        let mut plan = Plan::new(host.name(), Subject::Host, summary, Undo::impossible(reason));
        let action = Action::Power { power, place: Place::host(User::Root) };
        plan.steps.push(Step { action, hazards: vec![Hazard::Other(hazard.to_owned())] });
        plan.check.push(Action::AwaitPower { power, boot_id }.into());
        plan.notes.push("Jobs end, and only containers with a restart policy come back by themselves.".to_owned());
        Ok(plan.into())
    }
}
