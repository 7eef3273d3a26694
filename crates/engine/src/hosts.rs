//! The hosts that a caller reaches, and its mode on each.

use quaymaster_hosts::Connection;
use quaymaster_hosts::dockhand::Client;
use quaymaster_model::dockhand::{self, Dockhand};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Access, Code, Error, Host, HostName, Result};
use quaymaster_text::nearest::nearest;

use crate::Engine;

impl Engine {
    pub(crate) fn connection(&self, name: &HostName) -> Result<&Connection> {
        self.connection_for(&Access::default(), name)
    }

    pub(crate) fn dockhand(&self, access: &Access) -> Result<&Client> {
        let missing = || {
            Error::new(
                Code::UnknownHost,
                "There is no Dockhand that this caller may reach.",
                "It needs DOCKHAND_URL, and a token with the host `dockhand`.",
            )
        };
        self.dockhand.as_ref().filter(|_| access.reaches(&dockhand::host())).ok_or_else(missing)
    }

    fn dockhand_called(&self, name: &HostName) -> Option<&Client> {
        self.dockhand.as_ref().filter(|_| *name == dockhand::host())
    }

    pub(crate) fn address_of(&self, name: &HostName) -> Result<String> {
        self.dockhand_called(name)
            .map_or_else(|| Ok(self.connection(name)?.address()), |dockhand| Ok(dockhand.address()))
    }

    /// Every name that a token can be held to.
    pub fn reachable(&self) -> impl Iterator<Item = HostName> {
        self.hosts.iter().map(|host| host.name().clone()).chain(self.dockhand.as_ref().map(|_| dockhand::host()))
    }

    /// To a caller, a host beyond its reach does not exist.
    pub(crate) fn connection_for(&self, access: &Access, name: &HostName) -> Result<&Connection> {
        let named = |host: &&Connection| host.settings.name.as_str().eq_ignore_ascii_case(name.as_str());
        self.hosts_for(access).find(named).ok_or_else(|| {
            let next = nearest(name.as_str(), self.host_names(access)).or(&self.known_hosts(access));
            Error::new(Code::UnknownHost, format!("There is no host `{name}`."), next)
        })
    }

    pub(crate) fn hosts_for<'a>(&'a self, access: &Access) -> impl Iterator<Item = &'a Connection> {
        self.hosts.iter().filter(|host| access.reaches(&host.settings.name))
    }

    fn host_names<'a>(&'a self, access: &Access) -> impl Iterator<Item = &'a str> {
        self.hosts_for(access).map(|host| host.settings.name.as_str())
    }

    pub(crate) fn known_hosts(&self, access: &Access) -> String {
        match self.host_names(access).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => "The settings name no host that this caller may reach.".to_owned(),
            names => format!("The hosts are: {names}."),
        }
    }

    pub(crate) fn mode(&self, access: &Access, host: &HostName) -> Mode {
        let of_host = self.connection(host).ok().and_then(|host| host.settings.approval);
        let is_locked =
            self.dockhand_called(host).is_some() && self.settings.dockhand.as_ref().is_some_and(|own| own.is_read_only);
        let of_host = of_host.or(is_locked.then_some(Mode::ReadOnly));
        match access.mode.unwrap_or(self.settings.mode).max(of_host.unwrap_or(Mode::Off)) {
            mode if mode != Mode::ReadOnly && access.mode.is_none() && self.settings.sandbox.is_some() => Mode::Off,
            mode => mode,
        }
    }
}
