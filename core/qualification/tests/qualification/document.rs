//! A small route that qualifies, to be spoiled in one way at a time.

use countersign_qualification::*;
use serde_json::{Value, json};

pub const DAY: i64 = 86_400_000_000;
pub const NOW: Time = Time(20_000 * DAY);

fn sha(text: &str) -> Sha {
    Sha::of(text)
}

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

/// Three pairs, a day old: 10 seconds one after another, and 5 at once.
pub fn route() -> ReviewQualification {
    let checks = |more: Value| {
        REVIEW_CHECKS.map(|(id, dimension)| {
            let mut check = more.clone();
            (check["check_id"], check["dimension"]) = (json!(id), json!(dimension));
            check
        })
    };
    let suite: Suite = typed(json!({"suite_id": "s", "cases": [{
        "case_id": "c", "workflow_id": "w", "fixture_digest": sha("fixture"), "required_checks": checks(json!({})),
        "specialist_ids": ["a", "b"], "review_stage_id": "plan",
    }]}));
    let observed: RuntimeObservation = typed(json!({
        "backend": "b", "source": "production", "request_model": "m", "openhands_version": "1", "model_options_fingerprint": sha("options"),
        "platform": "p", "policy_fingerprint": sha("policy"), "action_confirmation": "always-confirm", "max_input_tokens": 100,
        "max_output_tokens": 10, "scoped_advisory_reviews": true, "specialist_catalog_fingerprint": sha("catalog"),
    }));
    let arm = |workers: u64| {
        json!({
            "provider": "p", "model": "m", "request_model": "m", "model_revision": "r", "platform": "p", "hardware": ["cpu"], "runtime": "r",
            "openhands_version": "1", "precision": "q8", "context_tokens": 100, "output_tokens": 10, "tool_parser": "none",
            "skill_tree_digest": sha("skills"), "harness_revision": sha("harness"), "runtime_fingerprint": fingerprint(&observed),
            "specialist_concurrency": workers, "specialist_catalog_fingerprint": sha("catalog"),
        })
    };
    let run = |number: i64| {
        let (workers, start) = (1 + number as u64 % 2, NOW.0 - DAY + number * 60_000_000);
        json!({
            "run_id": format!("{number:032x}"), "suite_id": "s", "suite_fingerprint": fingerprint(&suite), "case_id": "c",
            "fixture_digest": sha("fixture"), "seed": number / 2, "execution": "live_model", "configuration": arm(workers),
            "runtime_observation": observed, "started_at": Time(start), "finished_at": Time(start + 10_000_000 / workers as i64),
            "checks": checks(json!({"status": "passed"})),
            "usage": {"input_tokens": 80, "output_tokens": 20, "model_calls": 2, "reported_cost_usd": 0.1, "elapsed_seconds": 1},
        })
    };
    typed(
        json!({"suite": suite, "case_id": "c", "sequential": arm(1), "parallel": arm(2), "runs": (0..6).map(run).collect::<Vec<_>>()}),
    )
}

pub fn text() -> String {
    serde_json::to_string(&ReviewQualifications { schema_version: Default::default(), routes: vec![route()] }).unwrap()
}

#[test]
fn what_is_written_reads_back_the_same_with_or_without_a_byte_order_mark() {
    for text in [text(), format!("\u{feff}{}\r\n", text())] {
        assert_eq!(ReviewQualifications::parse(text.as_bytes()).unwrap().routes, [route()]);
    }
}

#[test]
fn a_document_is_read_strictly_and_its_fault_is_placed() {
    for (old, new, fault) in [
        (r#""seed":0"#, r#""seed":0,"eligible":true"#, "at routes[0].runs[0].eligible: unknown field"),
        (r#""seed":0"#, r#""seed":0,"seed":0"#, "duplicate field `seed`"),
        (r#""model_calls":2"#, r#""model_calls":2.0"#, "runs[0].usage.model_calls"),
        (r#""reported_cost_usd":0.1"#, r#""reported_cost_usd":"0.1""#, "without quotes"),
        (r#""model_revision":"r","#, "", "missing field `model_revision`"),
        (r#""status":"completed""#, r#""status":"incomplete""#, "must be not_run"),
        (r#"-000000000001""#, r#"-000000000000""#, "a run_id appears twice"),
        (r#":00Z""#, r#":00""#, "with a UTC offset"),
    ] {
        let error = ReviewQualifications::parse(text().replacen(old, new, 1).as_bytes()).unwrap_err();
        assert!(error.contains(fault), "{error}");
    }
    assert!(ReviewQualifications::parse(format!("{} x", text()).as_bytes()).unwrap_err().contains("trailing"));
}
