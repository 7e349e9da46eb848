//! What a specialist answers, and turning that into a review's items. It is only ever data.

use std::sync::LazyLock;

use countersign_protocol::rules::{SpecialistAnswer, SpecialistItem};
use countersign_protocol::text::excerpt;
use countersign_protocol::{Condition, ItemKind, Location, NewItem, Severity, Word};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::snapshot::Snapshot;

/// Written by hand to keep the order, in which a model then writes: the evidence before the judgement.
/// OpenAI's strict mode wants every property required, and no others allowed.
pub static SCHEMA: LazyLock<Box<RawValue>> = LazyLock::new(|| {
    fn words<T: Word>(more: &[&'static str]) -> String {
        json!({"type": "string", "enum": T::ALL.iter().map(|word| word.as_str()).chain(more.iter().copied()).collect::<Vec<_>>()}).to_string()
    }
    let object = |fields: &[(&str, &str)]| {
        let properties: Vec<String> = fields.iter().map(|(name, schema)| format!(r#""{name}":{schema}"#)).collect();
        let required = json!(fields.iter().map(|(name, _)| name).collect::<Vec<_>>());
        format!(
            r#"{{"type":"object","properties":{{{}}},"required":{required},"additionalProperties":false}}"#,
            properties.join(",")
        )
    };
    let text = r#"{"type":"string"}"#;
    let item = object(&[
        ("artifact", text),
        ("quote", text),
        ("title", text),
        ("kind", &words::<ItemKind>(&[])),
        ("condition", &words::<Condition>(&["none"])),
        ("severity", &words::<Severity>(&[])),
        ("affected", text),
        ("impact", text),
        ("correction", text),
        ("acceptance_check", text),
    ]);
    let items = format!(r#"{{"type":"array","items":{item},"maxItems":8}}"#);
    RawValue::from_string(object(&[("summary", text), ("items", &items)])).expect("the schema is JSON")
});

#[derive(Deserialize)]
pub struct Answer {
    summary: Option<String>,
    pub items: Vec<Entry>,
}

/// A finding is too valuable to lose over a detail, so only its kind and title must be there.
#[derive(Deserialize)]
pub struct Entry {
    pub kind: ItemKind,
    title: String,
    artifact: Option<String>,
    quote: Option<String>,
    condition: Option<String>,
    severity: Option<String>,
    affected: Option<String>,
    impact: Option<String>,
    correction: Option<String>,
    acceptance_check: Option<String>,
}

impl Answer {
    /// Passes over a code fence, and the thinking that some models write first.
    pub fn parse(content: &str) -> Result<Self, String> {
        let content = content
            .split_once("</think>")
            .filter(|(before, _)| !before.trim_start().starts_with('{'))
            .map_or(content, |(_, rest)| rest);
        let object = content.find('{').and_then(|start| content.get(start..=content.rfind('}')?));
        // The parser's own message could quote the answer, which is blind.
        serde_json::from_str(object.unwrap_or(content)).map_err(|error| match error.is_data() {
            true => "The answer is JSON, but not of the schema that was asked for.".into(),
            false => "The answer is not well-formed JSON.".into(),
        })
    }

    pub fn into_review(self, snapshot: &Snapshot) -> Result<SpecialistAnswer, String> {
        let items = self.items.into_iter().map(|entry| entry.into_item(snapshot)).collect();
        let review = SpecialistAnswer { summary: self.summary.unwrap_or_default(), items };
        let unfit = |problem: countersign_protocol::Problem| {
            let fault = problem.errors.first().map(|error| format!("{} {}", error.field, error.message));
            format!("The answer can't be filed: {}.", fault.unwrap_or_default())
        };
        review.validate().map(|()| review).map_err(unfit)
    }
}

impl Entry {
    pub fn title(&self) -> String {
        if self.title.trim().is_empty() { "(No title)".into() } else { excerpt(&self.title) }
    }

    fn into_item(self, snapshot: &Snapshot) -> SpecialistItem {
        let (title, is_finding) = (self.title(), self.kind == ItemKind::Finding);
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let detail = |text| given(text).or_else(|| is_finding.then(|| "Not given.".into()));
        let quote = given(self.quote);
        let place = quote.as_ref().and_then(|quote| snapshot.find(self.artifact.as_deref().unwrap_or_default(), quote));
        let mut evidence = quote.unwrap_or_else(|| "No quote was given.".into());
        if title.ends_with('…') {
            evidence += &format!("\n\nIts whole title: {}", self.title);
        }
        let condition = self.condition.as_deref().and_then(Condition::from_word).unwrap_or(Condition::Other);
        SpecialistItem {
            quote_found: Some(place.is_some()),
            condition: is_finding.then_some(condition),
            item: NewItem {
                kind: Some(self.kind),
                title,
                evidence,
                affected: detail(self.affected),
                impact: detail(self.impact),
                correction: detail(self.correction),
                acceptance_check: detail(self.acceptance_check),
                severity: self.severity.as_deref().and_then(Severity::from_word).filter(|_| is_finding),
                location: place.map(|(path, line)| Location { path: path.into(), line }),
                protocol_areas: Default::default(),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_is_passed_over_and_anything_else_is_refused() {
        let answer = r#"{"summary": "s", "items": [{"kind": "note", "title": "a </think> b"}]}"#;
        for content in [answer.into(), format!("<think>{{hm}}</think>\n```json\n{answer}\n```")] {
            assert_eq!(Answer::parse(&content).unwrap().items[0].title(), "a </think> b");
        }
        for content in [&answer[..50], "Looks fine!", r#"{"summary": "s"}"#, "} {"] {
            assert!(Answer::parse(content).is_err(), "{content}");
        }
    }
}
