//! What each `sslmode` verifies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::version::{TLS12, TLS13};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme, SupportedProtocolVersion,
};

use crate::Error;
use crate::options::{Environment, Options, is_socket};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verify {
    Nothing,
    Issuer,
    IssuerAndName,
}

/// Whether the driver must use TLS, and the configuration that verifies what the options ask for.
pub(crate) fn configure(
    options: &Options,
    environment: Environment,
) -> Result<(SslMode, ClientConfig), Error> {
    let default_file = |name| {
        let path = Path::new(&environment("HOME")?).join(".postgresql").join(name);
        path.exists().then_some(path)
    };
    let root_file = match options.get("sslrootcert") {
        Some("system") => None,
        Some(path) => Some(PathBuf::from(path)),
        None => default_file("root.crt"),
    };
    let (mode, verify) = mode(options, root_file.is_some())?;
    let has_revocations = options.get("sslcrl").or(options.get("sslcrldir")).is_some()
        || default_file("root.crl").is_some();
    let mut roots = RootCertStore::empty();
    match root_file {
        _ if verify == Verify::Nothing => {}
        _ if has_revocations => {
            return Err(Error::new(
                "revocation lists are not supported: sslcrl, sslcrldir and ~/.postgresql/root.crl",
            ));
        }
        Some(path) => roots = read_roots(&path)?,
        None => {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
    }

    #[allow(deprecated, reason = "the provider with post-quantum key exchange is a large C build")]
    let provider = crypto::ring::default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&protocol_versions(options)?)
        .map_err(|error| Error::new(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { verify, roots, algorithms }))
        .with_no_client_auth();
    config.enable_sni = options.get("sslsni") != Some("0");
    // A server takes `sslnegotiation=direct` only from a client that names the protocol.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok((mode, config))
}

fn mode(options: &Options, has_root_file: bool) -> Result<(SslMode, Verify), Error> {
    let trusts_system = options.get("sslrootcert") == Some("system");
    let name = match options.get("sslmode") {
        Some(name) => name,
        None if options.get("requiressl") == Some("1") => "require",
        None if trusts_system => "verify-full",
        None => "prefer",
    };
    let (mode, verify) = match name {
        "disable" => (SslMode::Disable, Verify::Nothing),
        "allow" | "prefer" => (SslMode::Prefer, Verify::Nothing),
        "require" if !has_root_file => (SslMode::Require, Verify::Nothing),
        "require" | "verify-ca" => (SslMode::Require, Verify::Issuer),
        "verify-full" => (SslMode::Require, Verify::IssuerAndName),
        _ => {
            return Err(Error::new(
                "sslmode must be disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    };
    // Anyone can get a certificate from one of the machine's roots, so only its name proves anything.
    if trusts_system && verify != Verify::IssuerAndName {
        return Err(Error::new(format!(
            "sslrootcert=system needs sslmode=verify-full, not {name}"
        )));
    }
    if options.get("sslnegotiation") == Some("direct") && mode != SslMode::Require {
        return Err(Error::new("sslnegotiation=direct needs sslmode=require, or a stricter one"));
    }
    if options.get("hostaddr").is_none() && options.servers().all(|(host, _)| is_socket(host)) {
        return Ok((SslMode::Disable, Verify::Nothing));
    }
    if verify == Verify::Issuer && !has_root_file {
        return Err(Error::new(
            "sslmode=verify-ca needs a root certificate: give sslrootcert=FILE, or use verify-full",
        ));
    }
    Ok((mode, verify))
}

fn read_roots(path: &Path) -> Result<RootCertStore, Error> {
    let name = path.display();
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| Error::new(format!("cannot read sslrootcert {name}: {error}")))?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(Error::new(format!("sslrootcert {name} has no certificate")));
    }
    Ok(roots)
}

fn protocol_versions(options: &Options) -> Result<Vec<&'static SupportedProtocolVersion>, Error> {
    const NAMES: [&str; 4] = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
    let rank = |option, default| {
        let wanted = options.get(option).unwrap_or(default);
        NAMES.iter().position(|name| name.eq_ignore_ascii_case(wanted))
    };
    let lowest = rank("ssl_min_protocol_version", "TLSv1.2");
    let range = lowest.zip(rank("ssl_max_protocol_version", "TLSv1.3"));
    let is_allowed =
        |rank| range.is_some_and(|(lowest, highest)| (lowest..=highest).contains(&rank));
    let supported = [(2, &TLS12), (3, &TLS13)].into_iter();
    let versions: Vec<_> = supported.filter(|it| is_allowed(it.0)).map(|it| it.1).collect();
    if versions.is_empty() {
        return Err(Error::new(
            "ssl_min_protocol_version and ssl_max_protocol_version must allow TLSv1.2 or TLSv1.3",
        ));
    }
    Ok(versions)
}

#[derive(Debug)]
struct Verifier {
    verify: Verify,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.verify != Verify::Nothing {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let (roots, all) = (&self.roots, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
            if self.verify == Verify::IssuerAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
