//! Parsing a JSON body so that a refusal names every bad field, not just the first.

use std::fmt::Display;

use countersign_protocol::{Faults, Problem, Validate};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::{Path, Segment};

/// Each fault takes another pass over the body.
const PASSES: usize = 32;

pub fn parse<T: DeserializeOwned + Validate>(body: &[u8]) -> Result<T, Problem> {
    // Windows tools begin a file with a byte-order mark, which RFC 8259 lets a parser ignore.
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_end();
    let body = if body.is_empty() { b"{}" } else { body };
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::invalid("body", "must be a JSON object"));
    }
    serde_json::from_slice(body).map_err(|first| match serde_json::from_slice(body) {
        Ok(value) => every_fault::<T>(value).unwrap_or_else(|| Problem::invalid("body", reworded(&first))),
        Err(syntax) => Problem::invalid("body", format!("is not JSON: {syntax}")),
    })
}

/// Drops each field that doesn't parse until the rest does, and then validates the rest.
fn every_fault<T: DeserializeOwned + Validate>(mut body: Value) -> Option<Problem> {
    let mut faults = Faults::default();
    for pass in 0..PASSES {
        match serde_path_to_error::deserialize::<_, T>(&body) {
            // Only a repeated key fails as text and passes as a value.
            Ok(_) if pass == 0 => return None,
            Ok(rest) => {
                rest.find_faults(&mut faults);
                break;
            }
            Err(error) => {
                faults.add(&error.path().to_string(), reworded(error.inner()));
                if remove_field(&mut body, error.path()).is_none() {
                    break;
                }
            }
        }
    }
    Some(faults.into_problem())
}

/// Removes the innermost named field on a path. A list goes whole, so no index shifts.
fn remove_field(body: &mut Value, path: &Path) -> Option<Value> {
    let segments: Vec<&Segment> = path.iter().collect();
    let last = segments.iter().rposition(|segment| matches!(segment, Segment::Map { .. }))?;
    let parent = segments[..last].iter().try_fold(body, |value, segment| match segment {
        Segment::Seq { index } => value.get_mut(index),
        field => value.get_mut(field.to_string()),
    })?;
    parent.as_object_mut()?.remove(&segments[last].to_string())
}

/// Serde's message, made to follow a field's name. It may quote the input, so it is cut short.
pub fn reworded(error: &impl Display) -> String {
    let message: String = error.to_string().chars().take(400).collect();
    match message.strip_prefix("unknown field ").and_then(|rest| rest.split_once("`, ")) {
        Some((_, expected)) => format!("is not a field here ({expected})"),
        None if message.starts_with("must be") => message,
        None => format!("is wrong: {message}"),
    }
}
