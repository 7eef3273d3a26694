//! Trusts a registry's certificate where the engine would.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use quaymaster_model::place::{Place, User};
use quaymaster_model::{Error, Result};
use quaymaster_text::quote;
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{self, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::insecure::Insecure;
use crate::shell::{Manner, Shells};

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
        let cell =
            self.connectors.lock().unwrap_or_else(PoisonError::into_inner).entry(name.to_owned()).or_default().clone();
        cell.get_or_try_init(|| self.make(name)).await.cloned()
    }

    async fn make(&self, name: &str) -> Result<TlsConnector> {
        let provider = aws_lc_rs::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
        let builder = builder.map_err(Error::internal)?;
        let builder = if self.insecure.has(name) {
            builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyCertificate(algorithms)))
        } else {
            builder.with_root_certificates(self.roots(name).await)
        };
        Ok(Arc::new(builder.with_no_client_auth()).into())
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

async fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    let found = tokio::task::spawn_blocking(|| rustls_native_certs::load_native_certs().certs).await;
    roots.add_parsable_certificates(found.unwrap_or_default());
    roots
}

/// For the engine's insecure registries, whose certificates it does not check either.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
