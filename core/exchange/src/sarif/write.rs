use countersign_protocol::text::listed;
use countersign_protocol::{Action, Item, ItemKind, ItemStatus, Problem, Severity, Task, TaskKind, Word};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The items that its reader may see. A settled fix has passed, and any other settled item is suppressed.
pub fn write(review: &Task, url: &str) -> Result<Value, Problem> {
    if review.kind != TaskKind::Review {
        return Err(Problem::invalid("format", format!("can be sarif only for a review, and {} is work", review.id)));
    }
    let rules: Vec<Value> = ItemKind::ALL
        .iter()
        .map(|kind| json!({"id": kind, "shortDescription": {"text": format!("A reviewer's {kind}")}}))
        .collect();
    let run = json!({
        "tool": {"driver": {"name": "Countersign", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "automationDetails": {"id": format!("{}/{}", review.board, review.id)},
        // So that the absence of results isn't taken for a clean review.
        "invocations": [{"executionSuccessful": !review.blind && review.submissions().count() > 0}],
        "results": review.items.iter().map(|item| result(item, url)).collect::<Vec<_>>(),
        "properties": {"review": review.id, "subjects": review.subjects, "state": review.state, "blind": review.blind, "outdated": review.outdated},
    });
    Ok(json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn result(item: &Item, url: &str) -> Value {
    let level = match (item.kind, item.severity) {
        (ItemKind::Finding, Some(Severity::High | Severity::Critical)) => "error",
        (ItemKind::Finding, _) => "warning",
        _ => "note",
    };
    // Viewers read brackets as links.
    let text =
        format!("{}\n\n{}", item.title, item.evidence).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    let mut result = json!({
        "ruleId": item.kind,
        "level": level,
        "message": {"text": text},
        "hostedViewerUri": format!("{url}{}", item.id.page()),
        "partialFingerprints": {"countersignItem/v1": item.id},
        "properties": {
            "reviewer": item.reviewer, "severity": item.severity, "affected": item.affected, "impact": item.impact, "correction": item.correction,
            "acceptanceCheck": item.acceptance_check, "status": item.status, "disposition": item.disposition, "history": item.history,
        },
    });
    if let Some(location) = &item.location {
        let mut physical =
            json!({"artifactLocation": {"uri": utf8_percent_encode(&location.path, IN_PATH).to_string()}});
        location.line.inspect(|line| physical["region"] = json!({"startLine": line}));
        result["locations"] = json!([{"physicalLocation": physical}]);
    }
    let is_settled = item.status == ItemStatus::Settled;
    match &item.disposition {
        Some(fix) if fix.action == Action::Fix && is_settled => {
            (result["kind"], result["level"]) = ("pass".into(), "none".into())
        }
        Some(it) if it.action != Action::Fix => {
            let why = it.follow_up.as_ref().map(|task| task.id.to_string()).into_iter().chain(it.note.clone());
            let status = if is_settled { "accepted" } else { "underReview" };
            result["suppressions"] = json!([{"kind": "external", "status": status, "justification": format!("{}: {}", it.action, listed(why))}]);
        }
        _ => {}
    }
    result
}
