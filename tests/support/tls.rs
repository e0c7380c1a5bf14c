//! The server's side of TLS, with a certificate for loopback from a CA of the tests' own.

use std::sync::Arc;

use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::danger::ClientCertVerifier,
};

pub const TLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/tls");

pub fn server(clients: Arc<dyn ClientCertVerifier>) -> Arc<ServerConfig> {
    let certificate = CertificateDer::from_pem_file(format!("{TLS}/localhost.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(format!("{TLS}/localhost.key")).unwrap();
    let config = ServerConfig::builder_with_provider(rustls_graviola::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_client_cert_verifier(clients);
    Arc::new(config.with_single_cert(vec![certificate], key).unwrap())
}
