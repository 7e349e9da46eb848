//! What a harness says that it used, in the JSON lines of its output.

use std::io::BufRead;

use countersign_protocol::Usd;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    ClaudeCode,
    Codex,
    Opencode,
}

#[derive(Debug, Default, PartialEq)]
pub struct Report {
    /// Cached ones included.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost: Option<Usd>,
    /// Its last complaint, such as that nobody is signed in.
    pub error: Option<String>,
}

pub fn read(format: Format, output: impl BufRead) -> Report {
    let mut report = Report::default();
    for line in output.split(b'\n').map_while(Result::ok) {
        let event: Value = serde_json::from_slice(&line).unwrap_or_default();
        let sum = |pointers: &[&str]| {
            pointers.iter().filter_map(|pointer| event.pointer(pointer)?.as_u64()).reduce(u64::saturating_add)
        };
        let cost = |pointer| Usd::from_dollars(event.pointer(pointer)?.as_f64()?);
        let words =
            |pointers: &[&str]| pointers.iter().find_map(|pointer| event.pointer(pointer)?.as_str()).map(Into::into);
        match (format, event["type"].as_str().unwrap_or_default()) {
            // It has the totals.
            (Format::ClaudeCode, "result") => {
                report = Report {
                    input_tokens: sum(&[
                        "/usage/input_tokens",
                        "/usage/cache_read_input_tokens",
                        "/usage/cache_creation_input_tokens",
                    ]),
                    output_tokens: sum(&["/usage/output_tokens"]),
                    cost: cost("/total_cost_usd"),
                    error: words(&["/result", "/subtype"]).filter(|_| event["is_error"] == true),
                }
            }
            (Format::Codex, "turn.completed") => {
                report.add(sum(&["/usage/input_tokens"]), sum(&["/usage/output_tokens"]), None)
            }
            (Format::Opencode, "step_finish") => report.add(
                sum(&["/part/tokens/input", "/part/tokens/cache/read", "/part/tokens/cache/write"]),
                sum(&["/part/tokens/output", "/part/tokens/reasoning"]),
                cost("/part/cost"),
            ),
            (Format::Codex, "turn.failed") | (Format::Opencode, "error") => {
                report.error = words(&["/error/data/message", "/error/message", "/error/name"])
            }
            _ => {}
        }
    }
    report
}

impl Report {
    fn add(&mut self, input: Option<u64>, output: Option<u64>, cost: Option<Usd>) {
        self.input_tokens = self.input_tokens.into_iter().chain(input).reduce(u64::saturating_add);
        self.output_tokens = self.output_tokens.into_iter().chain(output).reduce(u64::saturating_add);
        self.cost = self.cost.into_iter().chain(cost).reduce(Usd::plus);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_tokens_count_once_and_what_is_not_said_is_unknown() {
        let used = |format, output: &str| {
            let report = read(format, output.as_bytes());
            (report.input_tokens, report.output_tokens, report.cost.map(|cost| cost.to_string()))
        };
        let claude = r#"{"type":"result","total_cost_usd":0.5,"usage":{"input_tokens":1,"cache_read_input_tokens":9,"output_tokens":2}}"#;
        assert_eq!(used(Format::ClaudeCode, &format!("warning\n{claude}")), (Some(10), Some(2), Some("0.5".into())));
        let codex =
            r#"{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":9,"output_tokens":2}}"#;
        assert_eq!(used(Format::Codex, codex), (Some(10), Some(2), None));
        let step = r#"{"type":"step_finish","part":{"cost":0.25,"tokens":{"input":1,"output":1,"cache":{"read":4}}}}"#;
        assert_eq!(used(Format::Opencode, &format!("{step}\n{step}\n")), (Some(10), Some(2), Some("0.5".into())));
        assert_eq!(read(Format::Codex, &b"killed"[..]), Report::default());
    }
}
