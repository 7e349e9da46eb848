//! What every request passes through: the checks that keep other sites out.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use countersign_protocol::{Code, Problem};
use url::Url;

use crate::problem::document;

pub struct Guard {
    origin: String,
    public_host: String,
    listening_on: IpAddr,
}

impl Guard {
    pub fn new(public_url: Url, listening_on: IpAddr) -> Self {
        let public_host = public_url.host_str().unwrap_or_default().into();
        Self { origin: public_url.origin().ascii_serialization(), public_host, listening_on }
    }

    /// A page on another site can point its own name at this address, and so read the answers. Only
    /// the `Host` gives that away.
    fn check_host(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let authority = text(headers, header::HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
        let host = authority.as_ref().map_or(String::new(), |authority| authority.host().to_ascii_lowercase());
        let is_ours = |ip: IpAddr| ip.is_loopback() || ip == self.listening_on || self.listening_on.is_unspecified();
        if host == self.public_host || host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(is_ours) {
            return Ok(());
        }
        Err(Code::Forbidden.because(
            "This server doesn't answer to that Host. To reach it by another name, start it with --public-url.",
        ))
    }

    /// Browsers send cookies with a form that another site posts. The API takes no cookies.
    fn check_origin(&self, request: &Request) -> Result<(), Problem> {
        if request.method().is_safe() || request.uri().path().starts_with("/api/") {
            return Ok(());
        }
        let headers = request.headers();
        // MCP takes none either, but its specification asks that a browser's origin be checked.
        if request.uri().path() == crate::mcp::PATH && !headers.contains_key(header::ORIGIN) {
            return Ok(());
        }
        let is_ours = |origin: &str| origin == self.origin || origin.strip_prefix("http://") == text(headers, "host");
        // Another port of this host is `same-site`, and is not to be trusted either.
        let same_origin = match text(headers, "sec-fetch-site") {
            Some(site) => site == "same-origin",
            None => text(headers, "origin").is_some_and(is_ours),
        };
        if same_origin {
            Ok(())
        } else {
            Err(Code::Forbidden.because("This form was not sent from Countersign's own pages."))
        }
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub async fn guard(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.check_host(request.headers()).and_then(|()| guard.check_origin(&request)) {
        Ok(()) => next.run(request).await,
        Err(problem) => document(problem, &guard.origin),
    };
    if let Some(problem) = response.extensions_mut().remove() {
        response = document(problem, &guard.origin);
    }
    for (name, default) in [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'; sandbox"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(default));
    }
    response
}
