//! Images, their registries and their updates.

mod change;
mod due;
mod local;
mod origin;
mod remote;
mod report;
mod standing;
mod updates;
mod usage;

use quaymaster_model::Definition;

pub use due::due;
pub use local::tags_of;
pub use updates::{CheckImageUpdates, ListImageUpdates};

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<local::ListImages>(),
        Definition::of::<local::InspectImage>(),
        Definition::of::<local::ImageHistory>(),
        Definition::of::<remote::PullImage>(),
        Definition::of::<remote::PushImage>(),
        Definition::of::<remote::ListRegistryTags>(),
        Definition::of::<remote::ListRegistryRepositories>(),
        Definition::of::<change::TagImage>(),
        Definition::of::<change::RemoveImage>(),
        Definition::of::<change::BuildImage>(),
        Definition::of::<change::SaveImage>(),
        Definition::of::<change::LoadImage>(),
    ]
}
