//! Making sense of what a provider sent back.

use std::time::Duration;

use countersign_protocol::text::{excerpt, grouped};
use countersign_protocol::{Usage, Usd};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{Fault, Model, Prompt, Reply, Retry};
use crate::tokens;

impl Model {
    pub(super) fn read(&self, prompt: &Prompt, status: u16, headers: &HeaderMap, body: &[u8]) -> Reply {
        let reply: Value = serde_json::from_slice(body).unwrap_or_default();
        // OpenRouter reports an error that comes late with the status 200.
        if status != 200 || reply["error"].is_object() {
            let status = reply["error"]["code"].as_u64().filter(|_| status == 200).unwrap_or(status.into());
            let usage = if reply["usage"].is_object() { self.usage(&reply["usage"]) } else { Usage::UNBILLED };
            return Reply { usage, model: None, content: Err(self.refusal(status, headers, &reply)) };
        }
        let usage = self.usage(&reply["usage"]);
        let content =
            self.content(prompt, &reply["choices"][0], usage).map_err(|cause| Fault { cause, retry: Retry::Never });
        Reply { usage, model: reply["model"].as_str().map(|model| excerpt(&self.without_key(model))), content }
    }

    fn usage(&self, reported: &Value) -> Usage {
        // No prompt has no tokens: a server that doesn't count fills in zeros.
        let input_tokens = reported["prompt_tokens"].as_u64().filter(|tokens| *tokens > 0);
        let output_tokens = reported["completion_tokens"].as_u64().filter(|_| input_tokens.is_some());
        let by_price = || self.config.cost(input_tokens?, output_tokens?);
        Usage {
            model_calls: 1,
            input_tokens,
            output_tokens,
            cost_usd: reported["cost"].as_f64().and_then(Usd::from_dollars).or_else(by_price),
        }
    }

    fn content(&self, prompt: &Prompt, choice: &Value, usage: Usage) -> Result<String, String> {
        let message = &choice["message"];
        if let Some(read) = usage
            .input_tokens
            .filter(|read| self.config.dialect().check_input_count && tokens::is_implausibly_low(*read, prompt.texts()))
        {
            return Err(format!(
                "The provider read only {} tokens, too few for what was sent, so it cut the analysis short. Raise its context length to context_tokens.",
                grouped(read)
            ));
        }
        match choice["finish_reason"].as_str() {
            _ if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => {
                Err("The model refused to answer.".into())
            }
            Some("content_filter") => Err("The provider's content filter refused the answer.".into()),
            Some("length" | "model_length") => Err(format!(
                "The answer was cut off before its end. The limit, output_tokens, is {}.",
                grouped(self.config.output_tokens)
            )),
            Some("error") => Err("The provider failed in mid-answer.".into()),
            _ => match &message["content"] {
                Value::String(text) => Ok(self.without_key(text)),
                // Mistral's reasoning models answer in chunks.
                Value::Array(chunks) => {
                    Ok(self.without_key(&chunks.iter().filter_map(|chunk| chunk["text"].as_str()).collect::<String>()))
                }
                _ => Err("The reply holds no answer. Is base_url an OpenAI-compatible endpoint?".into()),
            },
        }
    }

    fn refusal(&self, status: u64, headers: &HeaderMap, reply: &Value) -> Fault {
        let error = &reply["error"];
        let words = [&error["message"], error, &reply["message"], &reply["detail"]].into_iter().find_map(Value::as_str);
        let words = words
            .map(|words| format!(": {}", excerpt(&self.without_key(words).replace('\0', "")).trim_end_matches('.')));
        let cause = match status {
            // Their messages quote parts of the key.
            401 | 403 => {
                format!("The provider refused the key, or its access to this model ({status}). Check api_key_env.")
            }
            300..=399 => {
                format!("The provider redirected the call ({status}), which is never followed. Correct base_url.")
            }
            404 => format!(
                "The provider answered 404{}. Check the model's name, and base_url, which usually ends in /v1.",
                words.unwrap_or_default()
            ),
            _ => format!("The provider answered {status}{}.", words.unwrap_or_default()),
        };
        // OpenAI's for an empty account, and llama.cpp's for a prompt that is too long.
        let is_lasting = [&error["type"], &error["code"]]
            .iter()
            .any(|kind| matches!(kind.as_str(), Some("insufficient_quota" | "exceed_context_size_error")));
        let may_pass = matches!(status, 429 | 500..600) && !is_lasting;
        Fault {
            cause,
            retry: if may_pass { retry_after(headers).map_or(Retry::WithBackoff, Retry::After) } else { Retry::Never },
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number =
        |name, per_second: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? / per_second).ok();
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let at = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Some(at.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(status: u16, header: Option<(&'static str, &str)>, body: Value, words: usize) -> Reply {
        let config =
            crate::config::tests::with("usd_per_million_input = 0.15\nusd_per_million_output = 0.6").unwrap().model;
        let model =
            Model { config, key: Some("sk-0123456789".into()), connections: Default::default(), in_process: None };
        let headers = header.into_iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let prompt = Prompt { instructions: String::new(), material: "word ".repeat(words), seed: None };
        model.read(&prompt, status, &headers, body.to_string().as_bytes())
    }

    fn answered(content: Value, usage: Value) -> Value {
        json!({"choices": [{"finish_reason": "stop", "message": {"content": content}}], "usage": usage})
    }

    #[test]
    fn cost_is_what_is_reported_or_else_priced_or_else_unknown() {
        let cost = |usage| read(200, None, answered(json!("{}"), usage), 1).usage.cost_usd;
        assert_eq!(
            cost(json!({"prompt_tokens": 1000, "completion_tokens": 100, "cost": 0.25})),
            Some(Usd(250_000_000))
        );
        assert_eq!(cost(json!({"prompt_tokens": 1000, "completion_tokens": 100})), Some(Usd(210_000)));
        assert_eq!(cost(json!({"prompt_tokens": 0, "completion_tokens": 0})), None);
        assert_eq!(cost(Value::Null), None);
    }

    #[test]
    fn only_what_may_pass_is_tried_again() {
        let retry = |status, header, body| read(status, header, body, 1).content.err().unwrap().retry;
        assert_eq!(retry(429, Some(("retry-after", "2")), json!({})), Retry::After(Duration::from_secs(2)));
        assert_eq!(
            retry(503, Some(("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")), json!({})),
            Retry::After(Duration::ZERO)
        );
        assert_eq!(retry(200, None, json!({"error": {"code": 502}})), Retry::WithBackoff);
        assert_eq!(retry(429, None, json!({"error": {"code": "insufficient_quota"}})), Retry::Never);
        assert_eq!(retry(500, None, json!({"error": {"type": "exceed_context_size_error"}})), Retry::Never);
        assert_eq!(retry(400, None, json!({})), Retry::Never);
    }

    #[test]
    fn a_prompt_that_was_cut_silently_fails_and_chunks_are_joined() {
        let reply = |words| {
            read(
                200,
                None,
                answered(
                    json!([{"thinking": []}, {"text": "a"}, {"text": "b"}]),
                    json!({"prompt_tokens": 2048, "completion_tokens": 1}),
                ),
                words,
            )
        };
        assert_eq!(reply(1500).content.ok().unwrap(), "ab");
        assert!(reply(3000).content.err().unwrap().cause.contains("cut the analysis short"));
    }
}
