//! TLS as wireless debugging uses it: version 1.3, the host's key as a client certificate.

use std::sync::Arc;

use adb_proto::key::Key;
use rustls::{
    DigitallySignedStruct, SignatureScheme,
    client::{
        ResolvesClientCert,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
    sign::CertifiedKey,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::{TlsConnector, client::TlsStream};

use crate::{Code, Error, Result};

/// Runs the client's handshake. The device judges our key afterwards, so a refusal shows on the first read.
pub(crate) async fn connect<S: AsyncRead + AsyncWrite + Unpin>(socket: S, keys: Arc<[Key]>) -> Result<TlsStream<S>> {
    let provider = Arc::new(provider()?);
    let mut config = rustls::ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .expect("the provider has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyDevice(provider.clone())))
        .with_client_cert_resolver(Arc::new(HostKeys { keys, provider }));
    config.enable_sni = false;
    config.resumption = rustls::client::Resumption::disabled();
    let name = ServerName::try_from("adb").expect("a valid name");
    Ok(TlsConnector::from(Arc::new(config)).connect(name, socket).await?)
}

pub(crate) fn provider() -> Result<CryptoProvider> {
    #[cfg(feature = "ring")]
    if !graviola::util::is_cpu_supported() {
        #[allow(deprecated, reason = "it has no post-quantum key exchange, and the choice here is no TLS at all")]
        return Ok(rustls::crypto::ring::default_provider());
    }
    graviola::util::is_cpu_supported().then(rustls_graviola::default_provider).ok_or_else(|| {
        Error::new(Code::Unsupported, "this processor lacks the instructions that the built-in TLS needs")
            .with_hint("build adbwire with `--features ring`")
    })
}

/// adbd makes a new certificate each time it starts, so there is nothing to pin. Its signature is still checked.
#[derive(Debug)]
struct AnyDevice(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyDevice {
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
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.0.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}

/// There is one attempt for each connection, so this presents a key that the device says it trusts.
#[derive(Debug)]
struct HostKeys {
    keys: Arc<[Key]>,
    provider: Arc<CryptoProvider>,
}

impl ResolvesClientCert for HostKeys {
    fn resolve(&self, trusted_names: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let is_trusted = |key: &&Key| {
            let fingerprint = key.fingerprint();
            trusted_names.iter().any(|name| memchr::memmem::find(name, fingerprint.as_bytes()).is_some())
        };
        let key = self.keys.iter().find(is_trusted).or(self.keys.first())?;
        let signer = self.provider.key_provider.load_private_key(PrivatePkcs8KeyDer::from(key.to_der()).into()).ok()?;
        Some(Arc::new(CertifiedKey::new(vec![key.certificate().into()], signer)))
    }

    fn has_certs(&self) -> bool {
        true
    }
}
