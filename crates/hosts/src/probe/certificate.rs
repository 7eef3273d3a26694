//! A TLS handshake that takes any certificate, and then says what it is.

use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use quaymaster_model::network::Certificate;
use tokio_rustls::rustls::client::WebPkiServerVerifier;
use tokio_rustls::rustls::client::danger::ServerCertVerifier;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{CertificateError, Error};
use x509_parser::prelude::{GeneralName, X509Name, parse_x509_certificate};

use crate::{Pipe, tls};

const MOST_NAMES: usize = 8;

pub async fn shake_hands(pipe: Pipe, host: &str) -> Result<(Pipe, Option<Certificate>), String> {
    let name = ServerName::try_from(host.to_owned()).map_err(|cause| cause.to_string())?;
    let connector = tls::connector(None).map_err(|error| error.message)?;
    let stream = connector.connect(name.clone(), pipe).await.map_err(|cause| cause.to_string())?;
    let chain = stream.get_ref().1.peer_certificates().unwrap_or_default().to_vec();
    Ok((Box::pin(stream), describe(&chain, &name).await))
}

async fn describe(chain: &[CertificateDer<'_>], name: &ServerName<'_>) -> Option<Certificate> {
    let (own, intermediates) = chain.split_first()?;
    let roots = Arc::new(tls::system_roots().await);
    let (_, parsed) = parse_x509_certificate(own).ok()?;
    let common_name = |name: &X509Name<'_>| Some(name.iter_common_name().next()?.as_str().ok()?.to_owned());
    let alternatives =
        parsed.subject_alternative_name().ok().flatten().into_iter().flat_map(|it| &it.value.general_names);
    let mut names: Vec<String> = alternatives.filter_map(spelled).take(MOST_NAMES).collect();
    if names.is_empty() {
        names.extend(common_name(parsed.subject()));
    }
    let expires = Timestamp::from_second(parsed.validity().not_after.timestamp()).ok()?;
    let verifier =
        WebPkiServerVerifier::builder_with_provider(roots, aws_lc_rs::default_provider().into()).build().ok();
    let verdict = verifier.map(|verifier| verifier.verify_server_cert(own, intermediates, name, &[], UnixTime::now()));
    let problem = match verdict {
        Some(Ok(_)) => None,
        _ if expires < Timestamp::now() => Some("expired".to_owned()),
        _ if parsed.subject() == parsed.issuer() => Some("self-signed".to_owned()),
        Some(Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }))) => {
            Some(format!("not for {}", name.to_str()))
        }
        None | Some(Err(Error::InvalidCertificate(CertificateError::UnknownIssuer))) => {
            Some("unknown issuer".to_owned())
        }
        Some(Err(cause)) => Some(cause.to_string()),
    };
    Some(Certificate { names, issuer: common_name(parsed.issuer()), expires, problem })
}

fn spelled(name: &GeneralName<'_>) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let address =
                <[u8; 4]>::try_from(bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    }
}
