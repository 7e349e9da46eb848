//! The `[model]` table, and how well-known providers differ.

use std::time::Duration;

use countersign_protocol::Usd;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

/// The gateway sets these itself, or they would give a specialist tools, several answers or a secret.
const RESERVED_OPTIONS: [&str; 13] = [
    "model",
    "messages",
    "stream",
    "n",
    "tools",
    "tool_choice",
    "functions",
    "web_search_options",
    "plugins",
    "response_format",
    "max_tokens",
    "max_completion_tokens",
    "api_key",
];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    base_url: String,
    pub name: String,
    pub context_tokens: u64,
    pub output_tokens: u64,
    api_key_env: Option<String>,
    usd_per_million_input: Option<f64>,
    usd_per_million_output: Option<f64>,
    provider: Option<Provider>,
    output_limit_field: Option<String>,
    seed_field: Option<String>,
    response_format: Option<ResponseFormat>,
    check_input_count: Option<bool>,
    timeout_seconds: Option<f64>,
    retries: Option<u32>,
    /// Sent as they are: `temperature`, say.
    #[serde(default)]
    pub options: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Provider {
    Generic,
    OpenAi,
    OpenRouter,
    Mistral,
    Ollama,
    Vllm,
    #[serde(rename = "llama.cpp")]
    LlamaCpp,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResponseFormat {
    JsonSchema,
    JsonObject,
    None,
}

/// The provider's preset, under the file's own settings.
#[derive(Serialize)]
pub struct Dialect<'a> {
    pub output_limit_field: &'a str,
    /// Empty to send no seed.
    pub seed_field: &'a str,
    pub response_format: ResponseFormat,
    pub check_input_count: bool,
    pub timeout: Duration,
    pub retries: u32,
}

impl ModelConfig {
    pub(super) fn check(&self) -> Result<(), String> {
        let url = self.base_url.parse::<Url>().ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let is_amount = |price: Option<f64>| price.is_none_or(|price| Usd::from_dollars(price).is_some());
        let is_variable = |name: &String| {
            !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        let rules = [
            (url.is_some(), "base_url must be a URL like http://127.0.0.1:8080/v1"),
            (
                url.is_none_or(|url| url.username().is_empty() && url.password().is_none() && url.query().is_none()),
                "base_url can't hold a user, a password or a query; put the key in a variable, and name that in api_key_env",
            ),
            (!self.name.trim().is_empty(), "name is empty"),
            (
                0 < self.output_tokens && self.output_tokens < self.context_tokens,
                "output_tokens must be above 0 and below context_tokens",
            ),
            (
                self.api_key_env.as_ref().is_none_or(is_variable),
                "api_key_env must be the name of a variable, like OPENAI_API_KEY, and not the key",
            ),
            (
                self.usd_per_million_input.is_some() == self.usd_per_million_output.is_some(),
                "needs both prices, usd_per_million_input and usd_per_million_output, or neither",
            ),
            (
                is_amount(self.usd_per_million_input) && is_amount(self.usd_per_million_output),
                "can't have a price below 0",
            ),
            (
                self.timeout_seconds.is_none_or(|seconds| seconds > 0.0 && seconds <= 3600.0),
                "timeout_seconds must be above 0 and at most 3600",
            ),
        ];
        if let Some((_, rule)) = rules.iter().find(|(holds, _)| !holds) {
            return Err(format!("[model] {rule}"));
        }
        let reserved = RESERVED_OPTIONS.iter().find(|option| self.options.contains_key(**option));
        reserved.map_or(Ok(()), |option| Err(format!("[model.options] can't set {option}")))
    }

    /// Takes a `base_url` that is the whole endpoint already, too.
    pub fn endpoint(&self) -> String {
        format!("{}/chat/completions", self.base_url.trim().trim_end_matches('/').trim_end_matches("/chat/completions"))
    }

    fn provider(&self) -> Provider {
        let by_address = || match self.base_url.parse::<Url>().ok()?.host_str()? {
            "api.openai.com" => Some(Provider::OpenAi),
            "openrouter.ai" => Some(Provider::OpenRouter),
            "api.mistral.ai" => Some(Provider::Mistral),
            _ => None,
        };
        self.provider.or_else(by_address).unwrap_or(Provider::Generic)
    }

    pub fn provider_name(&self) -> &'static str {
        match self.provider() {
            Provider::Generic => "generic",
            Provider::OpenAi => "openai",
            Provider::OpenRouter => "openrouter",
            Provider::Mistral => "mistral",
            Provider::Ollama => "ollama",
            Provider::Vllm => "vllm",
            Provider::LlamaCpp => "llama.cpp",
        }
    }

    pub fn dialect(&self) -> Dialect<'_> {
        let (output_limit_field, seed_field) = match self.provider() {
            Provider::OpenAi => ("max_completion_tokens", "seed"),
            Provider::Mistral => ("max_tokens", "random_seed"),
            _ => ("max_tokens", "seed"),
        };
        // The others refuse a prompt that is too long. A generic endpoint may well be Ollama.
        let cuts_silently = matches!(self.provider(), Provider::Ollama | Provider::OpenRouter | Provider::Generic);
        Dialect {
            output_limit_field: self.output_limit_field.as_deref().unwrap_or(output_limit_field),
            seed_field: self.seed_field.as_deref().unwrap_or(seed_field),
            response_format: self.response_format.unwrap_or(ResponseFormat::JsonSchema),
            check_input_count: self.check_input_count.unwrap_or(cuts_silently),
            timeout: Duration::from_secs_f64(self.timeout_seconds.unwrap_or(120.0)),
            retries: self.retries.unwrap_or(3),
        }
    }

    /// Unknown without prices.
    pub fn cost(&self, input_tokens: u64, output_tokens: u64) -> Option<Usd> {
        let part =
            |tokens: u64, price: Option<f64>| Some(u128::from(tokens) * u128::from(Usd::from_dollars(price?)?.0));
        let sum = part(input_tokens, self.usd_per_million_input)?
            .saturating_add(part(output_tokens, self.usd_per_million_output)?);
        Some(Usd(sum.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)))
    }

    pub fn is_priced(&self) -> bool {
        self.usd_per_million_input.is_some() || self.provider() == Provider::OpenRouter
    }

    pub fn key(&self) -> Result<Option<SecretString>, String> {
        let read = |name: &String| {
            let key = std::env::var(name).ok().filter(|key| !key.trim().is_empty());
            let unset =
                || format!("The variable {name}, which should hold the provider's key, is not set for this process.");
            key.map(|key| key.trim().into()).ok_or_else(unset)
        };
        self.api_key_env.as_ref().map(read).transpose()
    }
}
