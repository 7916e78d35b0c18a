//! Who may use the server.

use std::net::IpAddr;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use subtle::ConstantTimeEq;

use crate::refusal::Refusal;

pub(crate) struct Guard {
    /// Whether only this machine can reach the server.
    pub is_local: bool,
    /// What every request must show, if anything.
    pub token: Option<String>,
}

impl Guard {
    /// Refuses a request for a `uri` that another site's page may have made, or that lacks the token.
    pub fn check(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let forbidden = |words| Err(Refusal::new(StatusCode::FORBIDDEN, words));
        let host = header(HOST).unwrap_or_default();
        // Another site can point a name of its own at this machine. Where the server has names that it
        // cannot know, the token keeps such a site out.
        if self.is_local && !is_loopback(host) {
            return forbidden("this server answers only to localhost");
        }
        let own_origins = ["http", "https"].map(|scheme| format!("{scheme}://{host}"));
        if header(ORIGIN).is_some_and(|origin| own_origins.iter().all(|own| own != origin)) {
            return forbidden("another site's page may not use this server");
        }
        let Some(token) = &self.token else { return Ok(()) };
        let in_header = header(AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let in_address = uri.query().and_then(|query| query.strip_prefix("token="));
        let shown = in_header.or(in_address).unwrap_or_default();
        if shown.as_bytes().ct_eq(token.as_bytes()).into() {
            return Ok(());
        }
        let advice = "the token is missing or old; open the address that `kosumi serve` printed";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, advice))
    }
}

/// Whether a `Host` header names this machine. Its port may be any, as that of a tunnel is.
fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost")
        || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderName;

    use super::*;

    fn allows(guard: &Guard, uri: &str, headers: &[(HeaderName, &str)]) -> bool {
        let headers = headers.iter().map(|(name, value)| (name.clone(), value.parse().unwrap()));
        guard.check(&uri.parse().unwrap(), &headers.collect()).is_ok()
    }

    #[test]
    fn a_local_server_answers_only_its_own_page_under_a_local_name() {
        let guard = Guard { is_local: true, token: None };
        for host in ["localhost:8000", "127.0.0.1:1", "[::1]:5", "LOCALHOST"] {
            let origin = format!("http://{host}");
            assert!(allows(&guard, "/", &[(HOST, host), (ORIGIN, &origin)]), "{host}");
        }
        for host in ["example.test", "localhost.example.test", "127.0.0.1.example.test", ""] {
            assert!(!allows(&guard, "/", &[(HOST, host)]), "{host}");
        }
        for origin in ["http://example.test", "http://localhost:8001", "null", ""] {
            assert!(
                !allows(&guard, "/", &[(HOST, "localhost:8000"), (ORIGIN, origin)]),
                "{origin}"
            );
        }
        assert!(!allows(&guard, "/", &[]));
    }

    #[test]
    fn an_open_server_needs_its_token_and_still_refuses_other_sites() {
        let guard = Guard { is_local: false, token: Some("secret".into()) };
        let host = (HOST, "box.test:8000");
        assert!(allows(&guard, "/?token=secret", std::slice::from_ref(&host)));
        assert!(allows(&guard, "/", &[host.clone(), (AUTHORIZATION, "Bearer secret")]));
        for uri in ["/", "/?token=", "/?token=secre", "/?token=secrets"] {
            assert!(!allows(&guard, uri, std::slice::from_ref(&host)), "{uri}");
        }
        assert!(!allows(&guard, "/?token=secret", &[host, (ORIGIN, "http://example.test")]));
    }
}
