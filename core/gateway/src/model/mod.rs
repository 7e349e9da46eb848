//! One call to a model, over an OpenAI-compatible chat-completions endpoint. It never retries by itself.

mod reply;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use countersign_protocol::Usage;
use countersign_protocol::text::seconds;
use reqwest::Client;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::config::{ModelConfig, ResponseFormat};

const LARGEST_REPLY: usize = 8 << 20;

pub struct Prompt {
    pub instructions: String,
    pub material: String,
    pub seed: Option<u64>,
}

/// Stands in for the endpoint, in a program that embeds the gateway or tests it.
pub trait InProcessModel: Send + Sync {
    /// The content of the reply, and what it used.
    fn answer(&self, prompt: &Prompt) -> (String, Usage);
}

pub struct Reply {
    pub usage: Usage,
    /// The model that the provider says answered.
    pub model: Option<String>,
    pub content: Result<String, Fault>,
}

pub struct Fault {
    /// A sentence. It never holds the key or the model's own words.
    pub cause: String,
    pub retry: Retry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    Never,
    WithBackoff,
    After(Duration),
}

/// Built on first use, as reading the machine's certificates takes a while.
#[derive(Default)]
pub struct Connections {
    plain: OnceLock<reqwest::Result<Client>>,
    secure: OnceLock<reqwest::Result<Client>>,
}

pub struct Model {
    pub config: ModelConfig,
    key: Option<SecretString>,
    connections: Arc<Connections>,
    in_process: Option<Arc<dyn InProcessModel>>,
}

#[derive(Serialize)]
struct Request {
    #[serde(flatten)]
    fields: Map<String, Value>,
    /// Raw, so that the schema's properties keep their order.
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Box<RawValue>>,
}

impl Prompt {
    pub fn texts(&self) -> [&str; 2] {
        [&self.instructions, &self.material]
    }
}

impl Reply {
    fn failed(usage: Usage, cause: String) -> Self {
        Self { usage, model: None, content: Err(Fault { cause, retry: Retry::Never }) }
    }
}

impl Connections {
    fn to(&self, endpoint: &str) -> Result<&Client, &reqwest::Error> {
        // A redirect would send the analysis somewhere that nobody approved. Servers close idle
        // connections after a few seconds, and a call that meets one can't safely be sent again.
        let builder = || {
            Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .pool_idle_timeout(Duration::from_secs(2))
        };
        if endpoint.starts_with("http://") {
            // A proxy would read the key and the analysis.
            self.plain.get_or_init(|| builder().no_proxy().tls_certs_only([]).build()).as_ref()
        } else {
            self.secure.get_or_init(|| builder().build()).as_ref()
        }
    }
}

impl Model {
    pub fn new(gateway: &crate::Gateway, config: ModelConfig) -> Result<Self, String> {
        Ok(Self {
            key: config.key()?,
            config,
            connections: gateway.connections.clone(),
            in_process: gateway.setup.model.clone(),
        })
    }

    pub async fn complete(&self, prompt: &Prompt, within: Duration) -> Reply {
        if let Some(model) = &self.in_process {
            let (content, usage) = model.answer(prompt);
            return Reply { usage, model: None, content: Ok(content) };
        }
        let within = within.min(self.config.dialect().timeout);
        let silent = |_| {
            Reply::failed(
                Usage::UNKNOWN,
                format!("The provider gave no answer within {}.", seconds(within.as_millis() as u64)),
            )
        };
        tokio::time::timeout(within, self.send(prompt)).await.unwrap_or_else(silent)
    }

    async fn send(&self, prompt: &Prompt) -> Reply {
        let endpoint = self.config.endpoint();
        let unreachable = |error: &reqwest::Error| {
            Reply::failed(Usage::UNBILLED, format!("Nothing could be sent to {endpoint}: {}.", root_cause(error)))
        };
        let broken = |error| {
            Reply::failed(Usage::UNKNOWN, format!("The connection to the provider broke: {}.", root_cause(&error)))
        };
        let mut request = match self.connections.to(&endpoint) {
            Ok(client) => client.post(&endpoint).json(&self.request(prompt)),
            Err(error) => return unreachable(error),
        };
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose_secret());
        }
        let mut response = match request.send().await {
            Ok(response) => response,
            Err(error) if error.is_connect() || error.is_builder() => return unreachable(&error),
            Err(error) => return broken(error),
        };
        let mut body = Vec::new();
        while body.len() <= LARGEST_REPLY {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Ok(None) => return self.read(prompt, response.status().as_u16(), response.headers(), &body),
                Err(error) => return broken(error),
            }
        }
        Reply::failed(Usage::UNKNOWN, "The provider's reply is over 8 MiB.".into())
    }

    fn request(&self, prompt: &Prompt) -> Request {
        let (dialect, mut fields) = (self.config.dialect(), self.config.options.clone());
        let messages =
            json!([{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.material}]);
        fields.extend([
            ("model".into(), self.config.name.clone().into()),
            ("messages".into(), messages),
            (dialect.output_limit_field.into(), self.config.output_tokens.into()),
        ]);
        fields.extend(
            prompt.seed.filter(|_| !dialect.seed_field.is_empty()).map(|seed| (dialect.seed_field.into(), seed.into())),
        );
        let format = match dialect.response_format {
            ResponseFormat::JsonSchema => Some(format!(
                r#"{{"type":"json_schema","json_schema":{{"name":"review","strict":true,"schema":{}}}}}"#,
                *crate::answer::SCHEMA
            )),
            ResponseFormat::JsonObject => Some(r#"{"type":"json_object"}"#.into()),
            ResponseFormat::None => None,
        };
        Request { fields, response_format: format.and_then(|format| RawValue::from_string(format).ok()) }
    }

    fn without_key(&self, text: &str) -> String {
        // Local servers take placeholders such as "none", which are no secret and are common words.
        let key = self.key.as_ref().map(ExposeSecret::expose_secret).filter(|key| key.len() >= 8);
        key.map_or_else(|| text.into(), |key| text.replace(key, "[key]"))
    }
}

fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
