//! The Dockhand server, if there is one.

use quaymaster_hosts::Password;
use quaymaster_hosts::dockhand::{Credentials, DockhandSettings};
use quaymaster_model::Result;
use serde::Deserialize;

use super::variables::{for_all, text};
use super::{invalid, web_address};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InFile {
    url: Option<String>,
    username: Option<String>,
    password: Option<Password>,
    token: Option<Password>,
}

pub fn settings(file: InFile, has_hosts: bool, is_read_only: bool) -> Result<Option<DockhandSettings>> {
    let Some(address) = web_address("DOCKHAND_URL", text("DOCKHAND_URL").or(file.url))? else { return Ok(None) };
    let password =
        for_all("DOCKHAND_PASSWORD").map(|found| Password::new(found.value.trim_end_matches(['\r', '\n']).to_owned()));
    let credentials = match (
        text("DOCKHAND_TOKEN").map(Password::new).or(file.token),
        text("DOCKHAND_USERNAME").or(file.username),
        password.or(file.password),
    ) {
        (Some(token), ..) => Credentials::Token(token),
        (_, Some(user), Some(password)) => Credentials::Password { user, password },
        (_, None, None) => Credentials::None,
        _ => {
            return Err(invalid(
                "Only one of DOCKHAND_USERNAME and DOCKHAND_PASSWORD is set.",
                "Set both, or DOCKHAND_TOKEN.",
            ));
        }
    };
    Ok(Some(DockhandSettings { address, credentials, is_read_only, stands_in: !has_hosts }))
}

pub fn secret(settings: &DockhandSettings) -> Option<Password> {
    match &settings.credentials {
        Credentials::None => None,
        Credentials::Token(secret) | Credentials::Password { password: secret, .. } => Some(secret.clone()),
    }
}
