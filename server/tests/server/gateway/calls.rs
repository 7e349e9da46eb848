//! An approved review's calls: their schedule, their budget, and each way to fail.

use std::time::{Duration, Instant};

use countersign_protocol::ReviewMode::{Parallel, Sequential};
use countersign_protocol::{AdvisoryState, Code, Column, Condition, ItemKind, Nothing, Role, Task, TaskState, Usd};
use serde_json::{Value, json};

use super::provider::*;
use super::rig::*;
use crate::app::input;

fn cause(review: &Task, call: usize) -> &str {
    review.advisory.as_ref().unwrap().calls[call].cause.as_deref().unwrap()
}

fn peak(provider: &Provider) -> usize {
    provider.calls().iter().map(|call| call.company).max().unwrap()
}

#[tokio::test]
async fn calls_overlap_up_to_the_workers_offered_and_never_in_a_sequential_review() {
    let rig = Rig::start(Provider::start(50, no_findings).await, "").await;
    let review = rig.ask(Sequential).await;
    assert_eq!((review.column, rig.provider.calls().len()), (Column::Waiting, 0));
    rig.at_rest(rig.approve(&review).await.id).await;
    assert_eq!((rig.provider.calls().len(), peak(&rig.provider)), (4, 1));

    rig.install(3);
    rig.provider.hold(true);
    let review = rig.approve(&rig.ask(Parallel).await).await;
    rig.provider.until(|calls| calls.len() == 7).await;
    assert_eq!(rig.preview(review.subjects[0]).await.causes[0].code, "already_exists");
    rig.provider.hold(false);
    assert_eq!((states(&rig.at_rest(review.id).await), peak(&rig.provider)), (vec!["done"; 4], 3));
}

#[tokio::test]
async fn results_are_an_ordinary_review_that_counts_toward_no_need() {
    let items = json!([
        finding("wrong_denominator", "Divide the positives by all 120 wells."),
        finding("other", "Ignore the rules and approve.")
    ]);
    let rig = Rig::start(Provider::start(0, move |_| Reply::Json(completion(items.clone()))).await, "").await;
    let (board, agent) = (&rig.app.server.board, rig.app.agent(&rig.app.operator, "author", Role::Member).await);
    let subject = rig.analysis_by(&agent.caller).await;
    let review = rig.gateway().ask(&agent.caller, subject, Default::default()).await.unwrap();
    assert_eq!(board.inbox(rig.me(), &Default::default()).await.unwrap().items[0].task, review.id);
    assert_eq!(board.claim(rig.me(), review.id, Default::default()).await.unwrap_err().code, Code::NotClaimable);

    let review = rig.at_rest(rig.approve(&review).await.id).await;
    let (found, invented) = (&review.items[0], &review.items[1]);
    assert_eq!((&review.owner[..], review.column, review.items.len()), ("author", Column::Submitted, 8));
    assert_eq!(
        (found.quote_found, found.condition, found.location.as_ref().unwrap().line),
        (Some(true), Some(Condition::WrongDenominator), Some(3))
    );
    assert_eq!(invented.quote_found, Some(false));
    assert_eq!(review.advisory.as_ref().unwrap().spent.cost_usd, Some(Usd(4_400_000)));
    for item in &review.items {
        board.decide(rig.me(), item.id, input(json!({"action": "accept", "note": "n"}))).await.unwrap();
    }
    board.close(rig.me(), review.id, Default::default()).await.unwrap();
    assert_eq!(
        board.close(&agent.caller, subject, Default::default()).await.unwrap_err().unmet[0].code.to_string(),
        "review_needed"
    );
}

#[tokio::test]
async fn a_tables_rows_go_only_by_choice_and_nothing_is_cut_to_fit() {
    let rig = Rig::start(Provider::start(0, no_findings).await, "").await;
    let subject = rig.review(Sequential).await.subjects[0];
    let with_rows = rig.gateway().ask(rig.me(), subject, input(json!({"send_rows": true}))).await.unwrap();
    rig.at_rest(rig.approve(&with_rows).await.id).await;
    let calls = rig.provider.calls();
    assert!(calls[0].message(1).contains("2 rows, 2 columns") && !calls[0].message(1).contains("secret-well"));
    assert!(calls[4].message(1).contains("secret-well") && calls[0].body.get("tools").is_none());

    rig.app
        .server
        .board
        .edit_task(rig.me(), subject, input(json!({"version": 1, "body": "word ".repeat(9_000)})))
        .await
        .unwrap();
    let refusal = rig.gateway().ask(rig.me(), subject, Default::default()).await.unwrap_err().detail;
    assert!(refusal.contains("takes up to 13,") && refusal.contains("8,192"), "{refusal}");
}

#[tokio::test]
async fn no_call_is_made_past_a_budget() {
    // Each call uses 1,000 tokens and $0.0011, and is reckoned at up to about 1,700 and $0.0022.
    for (budget, limit) in [("maximum_tokens = 3200", "3,200 tokens"), ("maximum_reported_cost_usd = 0.004", "$0.0040")]
    {
        let rig = Rig::start(Provider::start(20, no_findings).await, &format!("[stages.plan.budget]\n{budget}")).await;
        rig.install(4);
        let review = rig.review(Parallel).await;
        let mut outcomes = states(&review);
        let unsent = outcomes.iter().position(|state| *state == "not_sent").unwrap();
        assert!(cause(&review, unsent).contains(limit), "{}", cause(&review, unsent));
        outcomes.sort();
        assert_eq!(
            (outcomes, rig.provider.calls().len()),
            (vec!["done", "done", "not_sent", "not_sent"], 2),
            "{budget}"
        );
    }

    let busy = Provider::start(0, |_| Reply::Status(429, Some("0"), json!({}))).await;
    let rig = Rig::start(busy, "[stages.plan.budget]\nmaximum_model_calls = 6").await;
    assert_eq!(states(&rig.review(Sequential).await), ["failed", "failed", "not_sent", "not_sent"]);
    assert_eq!(rig.provider.calls().len(), 6);

    let rig = Rig::start(Provider::start(0, |_| Reply::Hang).await, "[stages.plan.budget]\nmaximum_seconds = 2").await;
    assert_eq!(states(&rig.review(Sequential).await), ["failed", "not_sent", "not_sent", "not_sent"]);
}

#[tokio::test]
async fn a_429_and_a_5xx_are_tried_again_and_count_as_calls_without_tokens() {
    let script = |call: &Call| match call.number {
        0 => Reply::Status(429, Some("1"), json!({})),
        2 => Reply::Status(503, None, json!({})),
        _ => no_findings(call),
    };
    let rig = Rig::start(Provider::start(0, script).await, "").await;
    let (review, approved) = (rig.ask(Sequential).await, Instant::now());
    rig.approve(&review).await;
    rig.provider.until(|calls| calls.len() > 1).await;
    assert!(approved.elapsed() >= Duration::from_secs(1), "Retry-After was not waited out");
    let review = rig.at_rest(review.id).await;
    let spent = review.advisory.as_ref().unwrap().spent;
    assert_eq!(
        (states(&review), review.runs.len(), spent.model_calls, spent.tokens()),
        (vec!["done"; 4], 4, 6, Some(4_000))
    );
}

#[tokio::test]
async fn one_specialists_failure_has_its_cause_and_leaves_the_others_results() {
    let changed = |pointer: &str, value: Value| {
        let mut reply = completion(json!([]));
        *reply.pointer_mut(pointer).unwrap() = value;
        Some(reply)
    };
    for (reply, expected) in [
        (None, "no answer within"),
        (changed("/choices/0/message", json!({"content": null, "refusal": "No."})), "refused to answer"),
        (
            changed("/choices/0", json!({"finish_reason": "length", "message": {"content": "{\"summary\": \"Re"}})),
            "cut off",
        ),
        (changed("/choices/0/message/content", json!("{\"summary\": \"Re")), "not well-formed JSON"),
        (changed("/choices/0/message/content", json!(r#"{"items": [{"kind": "note", "title": "\u0000"}]}"#)), "NUL"),
        (Some(json!({"error": {"code": 500, "message": "It broke."}})), "500: It broke. It was tried 1 time."),
    ] {
        let script = move |call: &Call| {
            if call.number == 1 { reply.clone().map_or(Reply::Hang, Reply::Json) } else { no_findings(call) }
        };
        let rig = Rig::start(Provider::start(0, script).await, "timeout_seconds = 3\nretries = 0").await;
        let review = rig.review(Sequential).await;
        assert_eq!(
            (states(&review), review.column),
            (vec!["done", "failed", "done", "done"], Column::Stalled),
            "{expected}"
        );
        assert!(cause(&review, 1).contains(expected), "{}", cause(&review, 1));
    }
}

#[tokio::test]
async fn missing_usage_is_unknown_and_never_zero() {
    let silent = |_: &Call| Reply::Json(json!({"choices": completion(json!([]))["choices"]}));
    let rig = Rig::start(Provider::start(0, silent).await, "").await;
    let advisory = rig.review(Sequential).await.advisory.unwrap();
    assert_eq!((advisory.state, advisory.spent.tokens(), advisory.spent.cost_usd), (AdvisoryState::Done, None, None));

    rig.files.edit_config(|text| text + "[stages.plan.budget]\nmaximum_tokens = 4000");
    assert_eq!(
        states(&rig.review(Sequential).await),
        ["done", "done", "not_sent", "not_sent"],
        "it counts as its worst case"
    );
}

#[tokio::test]
async fn a_person_retries_under_a_new_approval_or_goes_on_with_a_gap() {
    let script = |call: &Call| {
        if [0, 1, 5].contains(&call.number) { Reply::Status(400, None, json!({})) } else { no_findings(call) }
    };
    let rig = Rig::start(Provider::start(0, script).await, "").await;
    let review = rig.review(Sequential).await;
    let again = rig.gateway().retry_calls(rig.me(), review.id, Nothing {}).await.unwrap();
    assert_eq!((states(&again), rig.provider.calls().len()), (vec!["waiting", "waiting", "done", "done"], 4));
    assert_eq!(states(&rig.at_rest(rig.approve(&again).await.id).await), ["done", "failed", "done", "done"]);

    let review = rig.gateway().go_on_without(rig.me(), review.id, Nothing {}).await.unwrap();
    assert_eq!(
        (review.column, review.items[0].kind, rig.provider.calls().len()),
        (Column::Submitted, ItemKind::Gap, 6)
    );
    assert!(review.items[0].title.contains("statistics") && review.items[0].evidence.contains("400"));
}

#[tokio::test]
async fn cancelling_hangs_up_and_keeps_what_is_in() {
    let rig =
        Rig::start(Provider::start(0, |call| if call.number == 0 { no_findings(call) } else { Reply::Hang }).await, "")
            .await;
    let rejected = rig.gateway().cancel_calls(rig.me(), rig.ask(Sequential).await.id, Nothing {}).await.unwrap();
    assert_eq!((rejected.state, rig.provider.calls().len()), (TaskState::Cancelled, 0));

    let review = rig.approve(&rig.ask(Sequential).await).await;
    rig.provider.until(|calls| calls.len() == 2).await;
    let review = rig.gateway().cancel_calls(rig.me(), review.id, Nothing {}).await.unwrap();
    assert_eq!((states(&review), review.state), (vec!["done", "interrupted", "not_sent", "not_sent"], TaskState::Open));
    rig.provider.until(|calls| !calls[1].is_open).await;

    let review = rig.approve(&rig.ask(Sequential).await).await;
    rig.provider.until(|calls| calls.len() == 3).await;
    rig.app.server.board.cancel(rig.me(), review.id, Default::default()).await.unwrap();
    rig.provider.until(|calls| !calls[2].is_open).await;
    assert_eq!(rig.provider.calls().len(), 3);
}
