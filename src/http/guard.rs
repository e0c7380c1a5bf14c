//! Who may use a listener: the Host and Origin checks, the bearer token, and a browser's one-time code.

use std::{
    fs,
    io::{self, Write},
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::Path,
    sync::Arc,
};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderName, HeaderValue, Method, StatusCode, header::*, uri::Authority},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use crate::{Error, Result};

const TOKEN_VARIABLE: &str = "ADBWIRE_AUTH_TOKEN";
const TOKEN_FILE: &str = "auth-token";
const ALLOWED_HEADERS: &str =
    "authorization, content-type, last-event-id, mcp-method, mcp-name, mcp-protocol-version, mcp-session-id";

/// The rules of one listener.
pub(crate) struct Guard {
    token: String,
    /// Says where the token is, without giving it.
    pub token_source: String,
    origins: Vec<String>,
    address: SocketAddr,
    /// Good for one request, so that the browser's history holds no secret.
    code: Mutex<Option<String>>,
    /// Cookies go to every port of a host, so this is not the token, and dies with the process.
    session: String,
}

impl Guard {
    /// Takes the token from the environment, or else from the data folder, where it is made once.
    ///
    /// `origins` are the other web origins that may call. Their hosts are accepted as `Host`, for proxies.
    pub fn new(address: SocketAddr, data_dir: &Path, origins: Vec<String>) -> Result<Self> {
        let path = data_dir.join(TOKEN_FILE);
        let (token, token_source) = match std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty()) {
            Some(token) => (token, TOKEN_VARIABLE.into()),
            None => {
                (kept_token(data_dir, &path).map_err(|error| Error::local(&path, error))?, path.display().to_string())
            }
        };
        let token = token.trim().to_owned();
        if token.is_empty() {
            return Err(Error::invalid(format!("the token in {token_source} is blank")).with_hint("remove it"));
        }
        Ok(Self { token, token_source, origins, address, code: Mutex::default(), session: secret() })
    }

    /// An address that lets one browser in. It voids any earlier one that has not been used.
    pub fn invitation(&self, path: &str) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}{path}?code={}", self.code.lock().insert(secret()))
    }

    /// Puts the routes behind the checks, and adds `/health`, which needs no token.
    pub fn protect(self: &Arc<Self>, routes: Router) -> Router {
        routes.route("/health", get(async || "ok\n")).layer(middleware::from_fn_with_state(self.clone(), check))
    }

    /// Closes routes to a browser's cookie. Every server on this host is sent that, so it must not be able to act.
    pub fn require_token(self: &Arc<Self>, routes: Router) -> Router {
        let check =
            async |State(guard): State<Arc<Self>>, request: Request, next: Next| match guard.has_token(&request) {
                true => next.run(request).await,
                false => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], "send the bearer token\n")
                    .into_response(),
            };
        routes.route_layer(middleware::from_fn_with_state(self.clone(), check))
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// A name could have been pointed at us by another site. An IP address could not.
    fn knows_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        authority.host().eq_ignore_ascii_case("localhost")
            || authority.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.origins.iter().any(|origin| origin.split_once("://").is_some_and(|(_, it)| authority == it))
    }

    fn cookie_name(&self) -> String {
        format!("adbwire-{}", self.address.port())
    }

    fn has_token(&self, request: &Request) -> bool {
        let bearer = text(request, AUTHORIZATION).and_then(|value| value.split_once(' '));
        bearer.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && same(token, &self.token))
    }

    fn has_credential(&self, request: &Request) -> bool {
        let mut cookies =
            text(request, COOKIE).unwrap_or_default().split(';').filter_map(|it| it.trim().split_once('='));
        self.has_token(request) || cookies.any(|(name, value)| name == self.cookie_name() && same(value, &self.session))
    }

    fn redeem_code(&self, request: &Request) -> bool {
        let given = request.uri().query().and_then(|query| query.split('&').find_map(|it| it.strip_prefix("code=")));
        given.is_some_and(|given| self.code.lock().take_if(|code| same(given, code)).is_some())
    }
}

async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let host = text(&request, HOST).unwrap_or_default();
    let origin = request.headers().get(ORIGIN).cloned();
    let is_listed = origin.as_ref().is_some_and(|origin| guard.origins.iter().any(|listed| origin == listed));
    if origin.as_ref().is_some_and(|origin| !is_listed && *origin != format!("http://{host}")) {
        return (StatusCode::FORBIDDEN, "this Origin is not allowed\n").into_response();
    }
    if !guard.knows_host(host) {
        return (StatusCode::FORBIDDEN, "this Host is not allowed\n").into_response();
    }
    let mut response = if is_listed && request.method() == Method::OPTIONS {
        let allowed =
            [(ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"), (ACCESS_CONTROL_ALLOW_HEADERS, ALLOWED_HEADERS)];
        (StatusCode::NO_CONTENT, allowed).into_response()
    } else if request.uri().path() == "/health" || guard.has_credential(&request) {
        next.run(request).await
    } else if guard.redeem_code(&request) {
        let cookie = format!("{}={}; HttpOnly; SameSite=Strict; Path=/", guard.cookie_name(), guard.session);
        ([(SET_COOKIE, cookie)], next.run(request).await).into_response()
    } else {
        let advice = "send the bearer token, or open the address that adbwire printed, which works once\n";
        (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], advice).into_response()
    };
    let headers = response.headers_mut();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    // A page on another port of this host is the same site, and its `<img>` would carry the cookie.
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
    headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    if let Some(origin) = origin.filter(|_| is_listed) {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("mcp-session-id"));
    }
    response
}

fn text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

fn same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

pub(super) fn secret() -> String {
    format!("{:016x}{:016x}", crate::random(), crate::random())
}

fn kept_token(folder: &Path, path: &Path) -> io::Result<String> {
    if !path.exists() {
        crate::files::create_private_folder(folder)?;
        // Only its owner can read a temporary file. If another process is first, its token stands.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", secret())?;
        file.as_file().sync_all()?;
        if let Err(failure) = file.persist_noclobber(path)
            && failure.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(failure.error);
        }
    }
    fs::read_to_string(path)
}
