//! Where a service answers from a vantage. `topology` reads the networks, `service` finds what a name means and what
//! it listens on, and `rules` holds Docker's rules.

mod check;
mod describe;
mod resolve;
pub mod route;
pub mod rules;
pub mod service;
mod target;
pub mod topology;
pub mod vantage;

use quaymaster_model::Definition;

use crate::prelude::*;
pub use target::usual_port;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<resolve::ResolveService>(),
        Definition::of::<check::CheckReachable>(),
        Definition::of::<resolve::ListServices>(),
        Definition::of::<describe::DescribeService>(),
        Definition::of::<describe::ListNetworks>(),
        Definition::of::<describe::Whoami>(),
    ]
}

fn verified(answer: Answer) -> Result<Answer> {
    Ok(answer.with("verified_at", format!("{:.0}", jiff::Timestamp::now())))
}
