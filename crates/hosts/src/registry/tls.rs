//! Trusts a registry's certificate where the engine would.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use quaymaster_model::Result;
use quaymaster_model::place::{Place, User};
use quaymaster_text::quote;
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::RootCertStore;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use super::insecure::Insecure;
use crate::lock;
use crate::shell::{Manner, Shells};
use crate::tls::{connector, system_roots};

/// Prints the authorities that were added on the engine's host: for the registry `$name`, and for all.
const READ_AUTHORITIES: &str = r#"
for file in "/etc/docker/certs.d/$name"/*.crt "$HOME/.config/docker/certs.d/$name"/*.crt \
    "$HOME/.docker/certs.d/$name"/*.crt /usr/local/share/ca-certificates/*.crt /etc/pki/ca-trust/source/anchors/*; do
  [ -f "$file" ] && cat "$file" 2>/dev/null && echo
done"#;

pub struct Trust {
    shells: Shells,
    insecure: Arc<Insecure>,
    system: OnceCell<RootCertStore>,
    connectors: Mutex<HashMap<String, Arc<OnceCell<TlsConnector>>>>,
}

impl Trust {
    pub fn new(shells: Shells, insecure: Arc<Insecure>) -> Self {
        Self { shells, insecure, system: OnceCell::new(), connectors: Mutex::default() }
    }

    /// `name` is `HOST[:PORT]`.
    pub async fn connector(&self, name: &str) -> Result<TlsConnector> {
        let cell = lock(&self.connectors).entry(name.to_owned()).or_default().clone();
        cell.get_or_try_init(|| self.make(name)).await.cloned()
    }

    async fn make(&self, name: &str) -> Result<TlsConnector> {
        // The engine does not check the certificates of its insecure registries either.
        connector(if self.insecure.has(name) { None } else { Some(self.roots(name).await) })
    }

    async fn roots(&self, name: &str) -> RootCertStore {
        let mut roots = self.system.get_or_init(system_roots).await.clone();
        let script = format!("name={}{READ_AUTHORITIES}", quote::word(name));
        // Without a shell there is nothing to add, and public registries need nothing.
        if let Ok(added) = self.shells.query(&Place::host(User::Docker), None, &script, Manner::Abortable).await {
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&added.bytes).map_while(Result::ok));
        }
        roots
    }
}
