use countersign_protocol::*;
use serde_json::{Value, json};

use super::export;
use crate::agents::home::Home;
use crate::app::*;

fn scan() -> Value {
    let rule = json!({"id": "sql", "shortDescription": {"text": "Injected SQL"}, "messageStrings": {"m": {"text": "{0} reaches {{it}}"}}, "properties": {"security-severity": "8.8"}});
    let place = json!([{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 7}}}]);
    let results = json!([
        {"rule": {"id": "sql", "index": 0, "toolComponent": {"index": 0}}, "message": {"id": "m", "arguments": ["SECRET"]}, "locations": place},
        {"level": "note", "message": {"text": "\n## Forged heading <script>"}},
        {"kind": "pass", "message": {"text": "Fine"}},
        {"message": {"text": "Known"}, "suppressions": [{"kind": "inSource"}]},
    ]);
    let tool = json!({"driver": {"name": "Scanner"}, "extensions": [{"name": "pack", "rules": [rule]}]});
    json!({"version": "2.1.0", "runs": [{"tool": tool, "artifacts": [{"location": {"uri": "src/a%20b.py"}}], "results": results}]})
}

#[tokio::test]
async fn a_scanner_takes_a_slot_stays_blind_and_its_review_is_exported_with_the_decisions() {
    let app = App::start().await;
    let (scanner, other) = (
        app.agent(&app.operator, "scanner", Role::Member).await,
        app.agent(&app.operator, "other", Role::Member).await,
    );
    app.post("/boards/PEN/tasks", json!({"title": "Review", "kind": "review", "total_run_limit": 2})).await;
    let home = Home::signed_in(&app.server.url, &scanner.token);
    home.write("project/scan.sarif", &scan().to_string());
    home.fails(
        "countersign import sarif scan.sarif --review PEN-1 --preview",
        0,
        "would submit 1 finding, 1 note and 0 gaps",
    )
    .await;
    home.fails("countersign import sarif scan.sarif --review PEN-1", 0, "Suppressed results (1)").await;
    home.fails("countersign import sarif scan.sarif --review PEN-1", 3, "already holds a slot").await;
    home.fails("echo '{\"version\": 2' | countersign import sarif - --review PEN-1", 2, "at line").await;

    let item = app.get("/items/PEN-1-r1-i1").await.json();
    let fields = ["title", "evidence", "severity", "correction", "location"].map(|field| &item[field]);
    assert_eq!(
        json!(fields),
        json!(["Injected SQL (sql)", "SECRET reaches {it}", "high", "Not given by the scanner.", {"path": "src/a b.py", "line": 7}])
    );
    app.post(
        "/items/PEN-1-r1-i1/disposition",
        json!({"action": "track", "follow_up": {"title": "SECRET", "done_when": "SECRET"}}),
    )
    .await;

    let (blind, owner) = (app.client(&other), app.client(&app.operator));
    for (subject, format) in [
        ("/boards/PEN", "csv"),
        ("/boards/PEN", "jsonl"),
        ("/tasks/PEN-1", "markdown"),
        ("/tasks/PEN-2", "markdown"),
        ("/tasks/PEN-1", "sarif"),
    ] {
        let format = ExportFormat::from_word(format).unwrap();
        assert!(
            !export(&blind, subject, format).await.contains("SECRET")
                && export(&owner, subject, format).await.contains("SECRET"),
            "{format}"
        );
    }
    let report = export(&owner, "/tasks/PEN-1", ExportFormat::Markdown).await;
    assert!(
        report.contains("**operator decided to track it in PEN-2**")
            && !report.contains("\n## Forged")
            && !report.contains("<script>"),
        "{report}"
    );
    let log: Value = serde_json::from_str(&export(&owner, "/tasks/PEN-1", ExportFormat::Sarif).await).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        result["suppressions"],
        json!([{"kind": "external", "status": "accepted", "justification": "track: PEN-2"}])
    );
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "src/a%20b.py");
}

#[test]
fn a_scan_that_failed_or_overflows_leaves_a_gap() {
    let read = |run: Value| {
        countersign_exchange::sarif::read(json!({"version": "2.1.0", "runs": [run]}).to_string().as_bytes())
            .unwrap()
            .review
    };
    assert_eq!(read(json!({"results": []})).verdict, Some(Verdict::Approve));
    assert_eq!(
        read(json!({"results": [], "invocations": [{"executionSuccessful": false}]})).items[0].kind,
        Some(ItemKind::Gap)
    );
    let results = [vec![json!({"level": "note"}); 1200], vec![json!({"level": "error"})]].concat();
    let review = read(json!({"results": results}));
    review.validate().unwrap();
    assert_eq!(
        (review.items[0].severity, &review.items[999].title[..]),
        (Some(Severity::High), "202 less severe results not filed")
    );
}
