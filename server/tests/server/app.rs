//! A running server with one board, and ways to call it as a program or as a browser.

use countersign::Server;
use countersign_board::{Caller, ExposeSecret, SecretString};
use countersign_client::Client;
use countersign_gateway::Setup;
use countersign_protocol::{BoardKey, Role};
use countersign_store::scratch::Scratch;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const PASSWORD: &str = "a long enough password";

pub struct App {
    pub server: Server,
    pub key: BoardKey,
    pub operator: Login,
    http: reqwest::Client,
    pub scratch: Scratch,
}

/// Someone's credentials. An agent has no session.
#[derive(Clone)]
pub struct Login {
    pub caller: Caller,
    pub token: String,
    pub session: Option<String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub fn input<T: DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        text: response.text().await.unwrap(),
    }
}

pub async fn join(server: &Server, link: SecretString, name: &str) -> Login {
    let session =
        server.board.join(link.expose_secret().trim_start_matches("/join/"), name, PASSWORD.into()).await.unwrap();
    login(server, session).await
}

pub async fn login(server: &Server, session: SecretString) -> Login {
    let caller = server.board.authenticate_session(session.expose_secret()).await.unwrap();
    let token = server.board.create_token(&caller, "tests").await.unwrap().expose_secret().into();
    Login { caller, token, session: Some(session.expose_secret().into()) }
}

impl App {
    pub async fn start() -> Self {
        Self::reached_at(None).await
    }

    pub async fn reached_at(public_url: Option<&str>) -> Self {
        Self::with(public_url, Setup::default()).await
    }

    pub async fn with(public_url: Option<&str>, gateway: Setup) -> Self {
        let scratch = Scratch::new().await;
        let public_url = public_url.map(|url| url.parse().unwrap());
        let server =
            Server::start(&scratch.location, ([127, 0, 0, 1], 0).into(), public_url.as_ref(), gateway).await.unwrap();
        let operator = join(&server, server.board.first_operator_link().await.unwrap().unwrap(), "operator").await;
        let key = server
            .board
            .create_board(&operator.caller, input(json!({"key": "PEN", "name": "Penguins"})))
            .await
            .unwrap()
            .key;
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        Self { server, key, operator, http, scratch }
    }

    pub async fn person(&self, name: &str, role: Role) -> Login {
        let link = self
            .server
            .board
            .invite(&self.operator.caller, input(json!({"board": self.key, "role": role})))
            .await
            .unwrap();
        join(&self.server, link, name).await
    }

    pub async fn agent(&self, registrar: &Login, name: &str, role: Role) -> Login {
        let agent = input(json!({"name": name, "harness": name, "boards": [self.key], "role": role}));
        let token = self.server.board.register_agent(&registrar.caller, agent).await.unwrap().token.unwrap();
        Login { caller: self.server.board.authenticate_token(&token).await.unwrap(), token, session: None }
    }

    pub fn client(&self, login: &Login) -> Client {
        Client::new(&self.server.local_url, login.token.as_str()).unwrap()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.server.local_url))
    }

    /// A request to the API, as the operator's token.
    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.request(method, &format!("/api/v1{path}")).bearer_auth(&self.operator.token)
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.api(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        send(self.api(Method::POST, path).json(&body)).await
    }

    pub fn cookie(&self, session: &str) -> String {
        let port = reqwest::Url::parse(&self.server.url).unwrap().port().map(|port| format!("_{port}"));
        format!("countersign_session{}={session}", port.unwrap_or_default())
    }

    /// A request from the operator's browser.
    pub fn browse(&self, method: Method, path: &str) -> RequestBuilder {
        self.request(method, path).header("cookie", self.cookie(self.operator.session.as_ref().unwrap()))
    }
}

/// A JSON object of texts, as a browser would post it.
pub fn form(fields: &Value) -> Vec<(String, String)> {
    fields
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, text)| (format!("form[{name}]"), text.as_str().unwrap().into()))
        .collect()
}
