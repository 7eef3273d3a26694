//! Containers.

mod action;
mod adjust;
pub mod batch;
mod events;
mod inside;
mod inspect;
mod list;
mod named;
mod replace;
mod run;
pub mod settings;
pub mod sizes;
mod stats;
pub mod words;

use quaymaster_model::Definition;
use quaymaster_model::docker::Container;
use quaymaster_model::network::Seat;

pub use action::ContainerAction;
pub use inspect::{InspectContainer, summary};
pub use list::ListContainers;
pub use named::Named;
pub use replace::undo;
pub use stats::GetStats;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<run::RunContainer>(),
        Definition::of::<replace::UpdateContainer>(),
        Definition::of::<adjust::SetContainerLimits>(),
        Definition::of::<adjust::RenameContainer>(),
        Definition::of::<inside::ContainerTop>(),
        Definition::of::<inside::ContainerChanges>(),
        Definition::of::<inside::WaitForContainer>(),
        Definition::of::<events::ListEvents>(),
    ]
}

/// Whether Quaymaster itself runs in it.
pub async fn is_own(host: &dyn quaymaster_model::Host, container: &Container) -> bool {
    let is_it = |own: &str| own == container.name() || (own.len() >= 12 && container.id.as_str().starts_with(own));
    matches!(host.network().seat().await, Ok(Seat::Container(own)) if is_it(own.as_str()))
}
