//! From nothing to installed evidence, through the command line and over real HTTP.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use countersign_gateway::evaluation::{Evaluation, build};
use countersign_gateway::{Admission, InProcessModel, ParallelReviewPreparer, Preparation, Prompt, Setup};
use countersign_protocol::{Cause, ReviewMode, Timestamp, Usage};
use countersign_qualification::{Execution, RunStatus, Time, assess, file};
use serde_json::json;

use super::provider::*;
use super::rig::{Files, Rig, states};
use crate::process::{Finished, Running, countersign, finish};

/// Long enough that a busy machine can't make four calls at once look no faster than four in a row.
const LATENCY_MS: u64 = 250;

fn command(files: &Files, line: &str) -> Command {
    let mut command = countersign(&line.split(' ').collect::<Vec<_>>());
    command.current_dir(files.directory.path()).stdin(Stdio::null());
    command
}

async fn run(files: &Files, line: &str) -> Finished {
    finish(command(files, line)).await
}

const EVALUATE: &str = "evaluate --gateway gateway.toml --out trials --yes";
const BUILD: &str = "qualification build trials --out evidence.json";

#[track_caller]
fn assert_ends(finished: &Finished, code: i32, saying: &str) {
    assert!(finished.code == code && finished.text.contains(saying), "{}: {}", finished.code, finished.text);
}

#[tokio::test]
async fn a_killed_evaluation_resumes_and_its_evidence_admits_a_parallel_review() {
    // The first case takes 24 calls, so this is in the second one's second trial.
    const FATAL: usize = 29;
    let script = |call: &Call| if call.number == FATAL { Reply::Hang } else { Reply::Json(flawless(call)) };
    let rig = Rig::start(Provider::start(LATENCY_MS, script).await, "").await;
    let (files, provider) = (&rig.files, &rig.provider);
    let evaluating = Running(command(files, EVALUATE).stdout(Stdio::null()).spawn().unwrap());
    provider.until(|calls| calls.len() > FATAL).await;
    assert_ends(&run(files, EVALUATE).await, 2, "another evaluation is using");
    drop(evaluating);
    assert_ends(&run(files, BUILD).await, 1, "it was interrupted");

    let ledger = files.directory.path().join("trials/ledger.jsonl");
    fs::write(&ledger, fs::read_to_string(&ledger).unwrap() + "{\"line\":16,\"prev").unwrap();
    assert_ends(&run(files, EVALUATE).await, 0, "1 case already finished");
    assert_ends(&run(files, "qualification build trials --out trials/ledger.jsonl").await, 2, "not an evidence file");
    assert_ends(&run(files, BUILD).await, 0, "EARLIER ATTEMPT");
    assert_ends(&run(files, "qualification assess evidence.json --json").await, 0, "\"qualified\":true");
    let route = file::read(fs::File::open(&files.evidence).unwrap()).unwrap().routes.remove(0);
    let interrupted: Vec<_> = route.runs.iter().filter(|run| run.status == RunStatus::Incomplete).collect();
    assert_eq!((route.runs.len(), interrupted.len(), interrupted[0].finished_at), (38, 1, interrupted[0].started_at));
    assert_eq!(fs::metadata(&files.evidence).unwrap().permissions().mode() & 0o777, 0o644);

    let calls = provider.calls();
    let openings: BTreeSet<_> = calls.iter().map(|call| call.message(0).lines().next().unwrap().to_owned()).collect();
    assert_eq!(openings, route.runs.iter().map(|run| format!("Request {}", run.run_id)).collect());
    assert_eq!(calls.iter().map(|call| call.body["seed"].as_u64().unwrap()).collect::<BTreeSet<_>>().len(), 19);

    provider.hold(true);
    let review = rig.approve(&rig.ask(ReviewMode::Parallel).await).await;
    provider.until(|now| now.len() == calls.len() + 4).await;
    provider.hold(false);
    assert_eq!(states(&rig.at_rest(review.id).await), ["done"; 4]);

    let whole = fs::read_to_string(&ledger).unwrap();
    let without_line_3: String =
        whole.split_inclusive('\n').enumerate().filter(|(index, _)| *index != 2).map(|(_, line)| line).collect();
    for (tampered, cause) in [
        (without_line_3, "line 3 is missing"),
        (whole.replacen("\"microseconds\":", "\"microseconds\":1", 1), "before line 3 was changed"),
    ] {
        fs::write(&ledger, tampered).unwrap();
        assert_ends(&run(files, BUILD).await, 2, cause);
    }
}

/// Runs the whole loop, and gives the reasons for which the preview is refused.
async fn refusals(latency_ms: u64, script: fn(&Call) -> Reply) -> Vec<String> {
    let rig = Rig::start(Provider::start(latency_ms, script).await, "").await;
    run(&rig.files, &format!("{EVALUATE} --all")).await;
    assert_ends(&run(&rig.files, BUILD).await, 1, "It does not qualify");
    let preview = rig.preview(rig.analysis_by(rig.me()).await).await;
    assert!(preview.plan.is_none());
    preview.causes.into_iter().map(|cause| cause.code).collect()
}

#[tokio::test]
async fn a_provider_that_serializes_its_calls_is_refused() {
    let reasons = refusals(0, |call| Reply::Queued(Duration::from_millis(150), flawless(call))).await;
    assert!(
        !reasons.is_empty() && reasons.iter().all(|reason| reason.ends_with(":latency_benefit_insufficient")),
        "{reasons:?}"
    );
}

#[tokio::test]
async fn a_defect_missed_only_in_parallel_is_refused() {
    let script = |call: &Call| {
        if call.company > 1 && call.message(1).contains("ward_nights") {
            no_findings(call)
        } else {
            Reply::Json(flawless(call))
        }
    };
    assert_eq!(
        refusals(LATENCY_MS, script).await,
        ["parallel:outcome-leakage:failed_check", "parallel:outcome-leakage:review.findings:not_passed"]
    );
}

#[tokio::test]
async fn a_defect_invented_in_a_sound_plan_is_refused() {
    let script = |call: &Call| match call.message(1).contains("18 of 90") {
        true => Reply::Json(completion(json!([finding("wrong_denominator", "18 of 90, or 20.0%")]))),
        false => Reply::Json(flawless(call)),
    };
    let in_arm =
        |arm| [format!("{arm}:sound-rate:failed_check"), format!("{arm}:sound-rate:review.findings:not_passed")];
    assert_eq!(refusals(LATENCY_MS, script).await, [in_arm("parallel"), in_arm("sequential")].concat());
}

#[tokio::test]
async fn thirty_percent_more_tokens_in_parallel_are_refused() {
    let script = |call: &Call| {
        let mut reply = flawless(call);
        reply["usage"] =
            json!({"prompt_tokens": 900, "completion_tokens": if call.company > 1 { 400 } else { 100 }, "cost": 0.001});
        Reply::Json(reply)
    };
    let reasons = refusals(LATENCY_MS, script).await;
    assert!(
        reasons.len() == 6 && reasons.iter().all(|reason| reason.ends_with(":token_increase_excessive")),
        "{reasons:?}"
    );
}

#[tokio::test]
async fn a_provider_that_reports_no_usage_is_refused() {
    let reasons = refusals(LATENCY_MS, |call| Reply::Json(json!({"choices": flawless(call)["choices"]}))).await;
    assert!(reasons.len() == 6 && reasons.iter().all(|reason| reason.ends_with(":usage_unavailable")), "{reasons:?}");
}

#[tokio::test]
async fn it_asks_before_spending_and_stops_at_a_failure() {
    let provider = Provider::start(0, |_| Reply::Status(400, None, json!({}))).await;
    let files = Files::new(&provider.config("").replace("declared.", "#").replace("usd_", "#"));
    let hopeless = run(&files, EVALUATE).await;
    assert_ends(&hopeless, 2, "no prices");
    assert_ends(&hopeless, 2, "no model_revision");
    fs::write(&files.config, provider.config("")).unwrap();
    assert_ends(&run(&files, EVALUATE.trim_end_matches(" --yes")).await, 2, "At most: $1.26, 1,179,648 tokens");
    assert!(provider.calls().is_empty() && !files.directory.path().join("trials").exists());

    assert_ends(&run(&files, EVALUATE).await, 1, "Stopped at a failed trial");
    assert_ends(&run(&files, BUILD).await, 1, "review.connectivity: the model did not answer");
    assert!(provider.calls().len() == 4 && !files.evidence.exists());
    files.edit_config(|text| text + "options.temperature = 0");
    assert_ends(&run(&files, EVALUATE).await, 2, "another configuration");
}

struct Scripted;

impl InProcessModel for Scripted {
    fn answer(&self, _: &Prompt) -> (String, Usage) {
        (r#"{"items": []}"#.into(), Usage { input_tokens: Some(9), ..Usage::UNBILLED })
    }
}

impl ParallelReviewPreparer for Scripted {
    fn prepare(&self, _: &Preparation, _: Timestamp) -> Result<Admission, Vec<Cause>> {
        Err(vec![])
    }
}

#[tokio::test]
async fn an_in_process_model_or_an_injected_preparer_qualifies_nothing() {
    let provider = Provider::start(0, |call| Reply::Json(flawless(call))).await;
    let files = Files::new(&provider.config(""));
    let plain = Setup { evidence: None, ..files.setup() };
    for (name, setup) in [
        ("model", Setup { model: Some(Arc::new(Scripted)), ..plain.clone() }),
        ("preparer", Setup { preparer: Some(Arc::new(Scripted)), ..plain }),
    ] {
        let directory = files.directory.path().join(name);
        Evaluation::plan(setup, &directory, 3).unwrap().run(true, |_| ()).await.unwrap();
        let route = build(&directory).unwrap().document.unwrap().routes.remove(0);
        assert!(route.runs.len() == 36 && route.runs.iter().all(|run| run.execution == Execution::Deterministic));
        let assessment = assess(&route, Time::now());
        assert!(!assessment.qualified() && assessment.selected().next().is_none());
    }
}
