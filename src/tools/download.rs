//! Fetching a small file, over HTTPS on every hop.

use std::{str::FromStr, sync::Arc, time::Duration};

use ureq::{
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

use crate::{Code, Error, Result, transport::tls};

pub(super) const LARGEST: u64 = 5 << 20;
const MOST_REDIRECTS: u32 = 5;
const PATIENCE: Duration = Duration::from_secs(30);

/// An `https://` address.
#[derive(Debug, Clone)]
pub(crate) struct HttpsUrl(Uri);

impl FromStr for HttpsUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let uri = text.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("https"));
        uri.map(Self)
            .ok_or_else(|| Error::invalid(format!("{:?} is not an https:// address", crate::first_chars(text, 200))))
    }
}

/// Leaves out the user, password and query, where tokens go.
impl std::fmt::Display for HttpsUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = self.0.authority().and_then(|it| it.as_str().rsplit('@').next()).unwrap_or_default();
        write!(f, "https://{host}{}", self.0.path())
    }
}

/// A blocking client that speaks only HTTPS, and checks servers against the system's certificates.
pub(crate) fn agent() -> Result<ureq::Agent> {
    let tls =
        TlsConfig::builder().root_certs(system_roots()).unversioned_rustls_crypto_provider(Arc::new(tls::provider()?));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(true)
        .max_redirects(MOST_REDIRECTS)
        .timeout_global(Some(PATIENCE))
        .user_agent(concat!("adbwire/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().new_agent())
}

#[cfg(not(target_os = "android"))]
fn system_roots() -> RootCerts {
    RootCerts::PlatformVerifier
}

/// Termux's certificates. Android's own verifier needs a JVM, and panics without one.
#[cfg(target_os = "android")]
fn system_roots() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    found.iter().map(|der| ureq::tls::Certificate::from_der(der).to_owned()).into()
}

/// The body of a GET.
pub(super) async fn get(url: &HttpsUrl) -> Result<Vec<u8>> {
    get_as(url, None).await
}

/// The same with a bearer token, which no redirect is given.
pub(super) async fn get_as(url: &HttpsUrl, token: Option<&str>) -> Result<Vec<u8>> {
    let authorize =
        |request: ureq::RequestBuilder<_>, token| request.header("Authorization", format!("Bearer {token}"));
    let request = token.into_iter().fold(agent()?.get(url.0.clone()), authorize);
    let body = crate::offload(move || request.call()?.body_mut().with_config().limit(LARGEST).read_to_vec());
    body.await.map_err(|error| {
        let (code, cause) = match error {
            ureq::Error::BodyExceedsLimit(_) => (Code::LimitReached, "it is larger than 5 MiB".into()),
            ureq::Error::TooManyRedirects => {
                (Code::LimitReached, format!("it redirects more than {MOST_REDIRECTS} times"))
            }
            ureq::Error::RequireHttpsOnly(_) => {
                (Code::PolicyBlocked, "it redirects to an address that is not HTTPS".into())
            }
            ureq::Error::Timeout(_) => (Code::Timeout, format!("it took more than {} s", PATIENCE.as_secs())),
            ureq::Error::StatusCode(404) => (Code::NotFound, "HTTP status 404".into()),
            other => (Code::ConnectFailed, other.to_string()),
        };
        Error::new(code, format!("{url} was not fetched: {cause}"))
    })
}
