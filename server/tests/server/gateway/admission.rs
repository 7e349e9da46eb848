//! What may run in parallel, and what happens when that changes before the dispatch.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use countersign_gateway::{Admission, ParallelReviewPreparer, Preparation, Setup};
use countersign_protocol::ReviewMode::{Parallel, Sequential};
use countersign_protocol::*;
use countersign_qualification::{Decimal, Id, ReviewQualification, Time};
use serde_json::{Value, json};

use super::evidence::{evidence, fresh, install};
use super::provider::{Provider, no_findings};
use super::rig::*;
use crate::app::*;

type Change<T> = fn(&T);
type Spoil = fn(&mut ReviewQualification);

async fn rig() -> Rig {
    let rig = Rig::start(Provider::start(0, no_findings).await, "").await;
    rig.install(4);
    rig
}

async fn assert_denied(rig: &Rig, review: &Task, cause: &str) {
    let denied = rig.approve(review).await;
    assert_eq!(
        (denied.advisory.as_ref().unwrap().state, denied.column),
        (AdvisoryState::Denied, Column::Stalled),
        "{cause}"
    );
    let page = rig.page(&review.id.page()).await;
    let banner = page.split("No call was made.").nth(1).unwrap().split('<').next().unwrap();
    assert!(banner.contains(cause), "{cause}: {banner}");
    assert!(rig.provider.calls().is_empty(), "{cause}");
}

#[tokio::test]
async fn a_change_between_consent_and_dispatch_makes_no_call_and_is_named() {
    let rig = rig().await;
    let changes: [(&str, Change<Files>); 8] = [
        ("The evidence file is missing", |files| fs::remove_file(&files.evidence).unwrap()),
        ("a change to the evidence", |files| install(&fresh(&files.live(), 4), &files.evidence)),
        ("can be written by its group", |files| {
            fs::set_permissions(&files.evidence, PermissionsExt::from_mode(0o664)).unwrap()
        }),
        ("is a symbolic link", |files| {
            fs::rename(&files.evidence, files.evidence.with_extension("real")).unwrap();
            std::os::unix::fs::symlink(files.evidence.with_extension("real"), &files.evidence).unwrap();
        }),
        ("which is ambiguous", |files| {
            let mut document: Value = serde_json::from_slice(&fs::read(&files.evidence).unwrap()).unwrap();
            let mut bad = document["routes"][0].clone();
            bad["runs"].as_array_mut().unwrap().truncate(6);
            document["routes"].as_array_mut().unwrap().push(bad);
            fs::write(&files.evidence, document.to_string()).unwrap();
        }),
        ("The endpoint and model options changed", |files| {
            files.edit_config(|text| text + "options.temperature = 0.7\n")
        }),
        ("The model revision changed", |files| files.edit_config(|text| text.replace("\"r1\"", "\"r2\""))),
        ("a change to the workers or the limits", |files| {
            files.edit_config(|text| text + "[stages.plan.budget]\nmaximum_seconds = 100\n")
        }),
    ];
    for (cause, change) in changes {
        rig.install(4);
        let review = rig.ask(Parallel).await;
        change(&rig.files);
        assert_denied(&rig, &review, cause).await;
    }

    let review = rig.ask(Parallel).await;
    rig.app
        .server
        .board
        .edit_task(rig.me(), review.subjects[0], input(json!({"version": 1, "body": "Also this."})))
        .await
        .unwrap();
    assert_denied(&rig, &review, "a change to the analysis").await;
    let used_up =
        rig.gateway().approve(rig.me(), review.id, Approval { identity: review.advisory.unwrap().plan.identity }).await;
    assert_eq!(used_up.unwrap_err().code, Code::VersionConflict);
}

#[tokio::test]
async fn evidence_that_expires_after_consent_admits_nothing() {
    let rig = rig().await;
    let expiry = Time::now().0 + 8_000_000;
    install(&evidence(&rig.files.live(), 4, 3, Time(expiry - 30 * 86_400_000_000)), &rig.files.evidence);
    let review = rig.ask(Parallel).await;
    tokio::time::sleep(Duration::from_micros((expiry + 5_000 - Time::now().0).max(0) as u64)).await;
    assert_denied(&rig, &review, "The evidence has expired").await;
}

#[tokio::test]
async fn reformatting_changes_nothing_and_removal_leaves_admitted_work_alone() {
    let rig = rig().await;
    rig.install(2);
    let review = rig.ask(Parallel).await;
    let mut document: Value = serde_json::from_slice(&fs::read(&rig.files.evidence).unwrap()).unwrap();
    document["routes"][0].as_object_mut().unwrap().remove("policy");
    fs::write(&rig.files.evidence, format!("\u{feff}{}\r\n", document.to_string().replace("0.0044", "44.0e-4")))
        .unwrap();

    rig.provider.hold(true);
    rig.approve(&review).await;
    rig.provider.until(|calls| calls.len() == 2).await;
    fs::remove_file(&rig.files.evidence).unwrap();
    rig.gateway().pause(rig.me(), review.id, Nothing {}).await.unwrap();
    rig.provider.hold(false);
    assert_eq!(states(&rig.at_rest(review.id).await), ["done", "done", "waiting", "waiting"]);
    rig.gateway().resume(rig.me(), review.id, Nothing {}).await.unwrap();
    assert_eq!(states(&rig.at_rest(review.id).await), ["done"; 4]);
    assert_eq!(rig.preview(review.subjects[0]).await.causes[0].code, "missing");
}

#[tokio::test]
async fn the_offer_is_the_least_of_both_budgets_and_a_stale_consent_is_refused() {
    let rig = rig().await;
    let subject = rig.analysis_by(rig.me()).await;
    let plan = rig.preview(subject).await.plan.unwrap();
    assert_eq!((plan.workers, plan.limits.tokens, plan.limits.model_calls), (4, 50_000, 20));
    let by_token = rig.app.post(&format!("/tasks/{subject}/advisory"), json!({"consent": plan.identity})).await;
    assert_eq!(by_token.json()["code"], "in_person_required");
    rig.install(4);
    let stale = rig.gateway().ask(rig.me(), subject, input(json!({"consent": plan.identity}))).await;
    assert_eq!(stale.unwrap_err().code, Code::NotAdmitted);
}

#[tokio::test]
async fn a_route_must_be_this_builds_and_this_stages() {
    let rig = rig().await;
    let subject = rig.analysis_by(rig.me()).await;
    let spoils: [(&str, Spoil); 5] = [
        ("policy_loosened", |route| route.policy.maximum_cost_ratio = Decimal::new(2_u8, 0)),
        ("suite_unmaintained", |route| route.suite.cases.truncate(1)),
        ("specialists_changed", |route| route.suite.cases[0].specialist_ids.truncate(2)),
        ("no_route", |route| route.case_id = Id::naming("unknown")),
        ("sound-prediction:usage_unavailable", |route| route.runs[0].usage.input_tokens = None),
    ];
    for (code, spoil) in spoils {
        let mut document = fresh(&rig.files.live(), 4);
        spoil(&mut document.routes[0]);
        install(&document, &rig.files.evidence);
        assert_eq!(rig.preview(subject).await.causes[0].code, code);
    }
    assert_eq!(states(&rig.review(Sequential).await), ["done"; 4]);
}

#[tokio::test]
async fn the_status_says_whether_parallel_reviews_can_run() {
    assert_eq!(App::start().await.get("/gateway").await.json()["evidence"]["state"], "unconfigured");
    let rig = rig().await;
    let review = rig.review(Parallel).await;
    let status = rig.app.get("/gateway").await.json();
    let seen = [
        &status["evidence"]["state"],
        &status["stages"][0]["parallel"],
        &status["routes"][0]["worst"]["latency"],
        &status["reviews"][0]["review"],
        &status["stages"][0]["drift"]["matches"],
    ];
    assert_eq!(json!(seen), json!(["loaded", true, -750, review.id, true]));

    let root = rig.files.directory.path().to_str().unwrap();
    rig.files.edit_config(|text| format!("project_roots = [{root:?}]\n{text}"));
    let status = rig.app.get("/gateway").await.json();
    assert_eq!(json!([status["evidence"]["state"], status["evidence"]["cause"]]), json!(["refused", "inside_project"]));
}

struct Generous;

impl ParallelReviewPreparer for Generous {
    fn prepare(&self, preparation: &Preparation, _: Timestamp) -> Result<Admission, Vec<Cause>> {
        let limits = Limits { tokens: u64::MAX, ..preparation.limits() };
        Ok(Admission { workers: 3, limits, expires_at: Timestamp(4_000_000_000_000), evidence: "ours".into() })
    }
}

#[tokio::test]
async fn an_injected_preparer_replaces_the_file_and_is_held_to_the_stage() {
    let provider = Provider::start(0, no_findings).await;
    let files = Files::new(&provider.config(""));
    let both = Setup { preparer: Some(Arc::new(Generous)), ..files.setup() };
    assert!(both.check().unwrap_err().contains("use one of the two"));
    let rig = Rig { app: App::with(None, Setup { evidence: None, ..both }).await, provider, files };
    let advisory = rig.review(Parallel).await.advisory.unwrap();
    assert_eq!((advisory.state, advisory.plan.workers, advisory.plan.limits.tokens), (AdvisoryState::Done, 3, 100_000));
}
