//! What server functions share, and the cookies.

use std::pin::Pin;
use std::sync::Arc;

use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use countersign_board::{Board, Caller, ExposeSecret, SESSION_DAYS, SecretString};
use countersign_gateway::Gateway;
use countersign_protocol::{BoardKey, Code, Problem};
use leptos::prelude::expect_context;
use leptos_axum::ResponseOptions;

use crate::forms::{Failure, Outcome};

pub type StartExample =
    Arc<dyn Fn(Caller, BoardKey) -> Pin<Box<dyn Future<Output = Result<(), Problem>> + Send>> + Send + Sync>;

#[derive(Clone)]
pub struct Site {
    pub board: Board,
    pub(crate) gateway: Gateway,
    pub public_url: Arc<str>,
    pub(crate) start_example: StartExample,
}

const SESSION: &str = "session";
/// Carries a plain form post's outcome across its redirect.
const FLASH: &str = "flash";
const THEME: &str = "theme";
/// The last board that was looked at, for the pages that have none of their own.
const BOARD: &str = "board";
const THEMES: [&str; 2] = ["light", "dark"];

impl Site {
    pub fn new(board: Board, gateway: Gateway, public_url: &str, start_example: StartExample) -> Self {
        Self { board, gateway, public_url: public_url.into(), start_example }
    }

    /// The person whose browser sent these headers.
    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Caller, Problem> {
        let session = self
            .cookie(headers, SESSION)
            .ok_or_else(|| Code::Unauthenticated.because("You are signed out. Sign in again."))?;
        self.board.authenticate_session(&session).await
    }

    /// Browsers share cookies between ports, so two servers on one machine need different names.
    fn cookie_name(&self, purpose: &str) -> String {
        let port = self.public_url.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
        port.map_or_else(|| format!("countersign_{purpose}"), |port| format!("countersign_{purpose}_{port}"))
    }

    fn cookie(&self, headers: &HeaderMap, purpose: &str) -> Option<String> {
        let name = self.cookie_name(purpose);
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        lines
            .flat_map(Cookie::split_parse_encoded)
            .flatten()
            .find(|cookie| cookie.name() == name)
            .map(|cookie| cookie.value().into())
    }
}

/// One request, and the means to shape its response.
#[derive(Clone)]
pub struct Exchange {
    pub site: Site,
    pub headers: HeaderMap,
    /// From [`Site::authenticate`], which the server calls once for each request.
    pub(super) caller: Result<Caller, Problem>,
    response: ResponseOptions,
}

impl Exchange {
    pub fn current() -> Self {
        let Parts { headers, mut extensions, .. } = expect_context();
        let caller = extensions.remove().expect("the server has looked for a session");
        Self { site: expect_context(), headers, caller, response: expect_context() }
    }

    /// Whether the browser is navigating, as opposed to the WASM fetching.
    pub fn wants_html(&self) -> bool {
        self.headers
            .get(header::ACCEPT)
            .and_then(|accept| accept.to_str().ok())
            .is_some_and(|accept| accept.contains("text/html"))
    }

    pub fn fail(&self, problem: Problem) -> Failure {
        self.response.set_status(StatusCode::from_u16(problem.code.status()).unwrap_or(StatusCode::BAD_REQUEST));
        if problem.code.may_pass() {
            self.response.insert_header(header::RETRY_AFTER, HeaderValue::from(1));
        }
        Failure(problem)
    }

    pub fn redirect(&self, path: &str) {
        self.response.set_status(StatusCode::SEE_OTHER);
        self.response.insert_header(
            header::LOCATION,
            HeaderValue::from_str(crate::frame::local(path)).unwrap_or(HeaderValue::from_static("/")),
        );
    }

    /// With `None`, signs the browser out.
    pub fn set_session(&self, session: Option<&SecretString>) {
        self.set_cookie(SESSION, session.map(|session| session.expose_secret().into()), Duration::days(SESSION_DAYS));
    }

    /// Any other word leaves it to the system.
    pub fn set_theme(&self, theme: &str) {
        self.set_cookie(THEME, THEMES.contains(&theme).then(|| theme.into()), Duration::days(400));
    }

    pub fn theme(&self) -> Option<&'static str> {
        let chosen = self.site.cookie(&self.headers, THEME)?;
        THEMES.into_iter().find(|theme| *theme == chosen)
    }

    pub fn set_last_board(&self, key: BoardKey) {
        if self.last_board() != Some(key) {
            self.set_cookie(BOARD, Some(key.to_string()), Duration::days(400));
        }
    }

    pub fn last_board(&self) -> Option<BoardKey> {
        self.site.cookie(&self.headers, BOARD)?.parse().ok()
    }

    pub fn set_flash(&self, outcome: &Outcome) {
        // Browsers drop a cookie of over 4,096 bytes, and encoding can triple it.
        const ROOM: usize = 3_800;
        let mut outcome = outcome.clone();
        loop {
            let text = serde_json::to_string(&outcome).unwrap_or_default();
            let fits = Cookie::new(FLASH, text.as_str()).encoded().to_string().len() <= ROOM;
            if fits || !outcome.shorten() {
                return self.set_cookie(FLASH, Some(text), Duration::minutes(1));
            }
        }
    }

    pub fn take_flash(&self) -> Option<Outcome> {
        let flash = self.site.cookie(&self.headers, FLASH)?;
        self.set_cookie(FLASH, None, Duration::ZERO);
        serde_json::from_str(&flash).ok()
    }

    fn set_cookie(&self, purpose: &str, value: Option<String>, lifetime: Duration) {
        let lifetime = if value.is_some() { lifetime } else { Duration::ZERO };
        let cookie = Cookie::build((self.site.cookie_name(purpose), value.unwrap_or_default()))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.site.public_url.starts_with("https:"))
            .max_age(lifetime);
        if let Ok(line) = HeaderValue::from_str(&cookie.build().encoded().to_string()) {
            self.response.append_header(header::SET_COOKIE, line);
        }
    }
}
