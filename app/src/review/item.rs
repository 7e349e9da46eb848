//! How one item reads.

use crate::prelude::*;
use crate::task::{Shown, artifact};

pub fn kind_chip(item: &Item) -> AnyView {
    match (item.kind, item.severity) {
        (ItemKind::Finding, Some(severity)) => {
            chip(if severity >= Severity::High { "bad" } else { "warn" }, format!("Finding · {severity}"))
        }
        (ItemKind::Finding, None) => chip("warn", "Finding"),
        (kind, _) => chip("plain", capitalized(kind)),
    }
}

pub fn status_chip(item: &Item) -> AnyView {
    match (item.status, &item.disposition) {
        (ItemStatus::Sealed, _) => chip("plain", "Filed"),
        (ItemStatus::AwaitingApproval, _) if item.approver == Some(Approver::Operator) => {
            chip("bad", format!("Changes {}: waits for an operator", listed(&item.protocol_areas)))
        }
        (ItemStatus::AwaitingApproval, _) => chip("bad", "Overruled by its author: waits for a maintainer"),
        (ItemStatus::RecheckPending, _) => chip("warn", "To fix and recheck"),
        (ItemStatus::Settled, Some(disposition)) => chip("good", settled_as(disposition)),
        _ => chip("warn", "To decide"),
    }
}

fn settled_as(disposition: &Disposition) -> String {
    match (disposition.action, &disposition.follow_up) {
        (_, Some(follow_up)) => format!("Tracked as {}", follow_up.id),
        (Action::Fix, _) => "Fixed".into(),
        (Action::Reject, _) => format!("Rejected: {}", listed(disposition.reason).replace('_', " ")),
        _ => "Accepted".into(),
    }
}

pub fn details(item: &Item) -> AnyView {
    let location = item
        .location
        .as_ref()
        .map(|Location { path, line }| line.map_or(path.clone(), |line| format!("{path}, line {line}")));
    let areas = Some(listed(&item.protocol_areas)).filter(|areas| !areas.is_empty());
    let rows = [
        ("Evidence", Some(item.evidence.clone())),
        ("Where", location),
        ("Condition", item.condition.map(capitalized)),
        ("Affects", item.affected.clone()),
        ("Impact", item.impact.clone()),
        ("Smallest correction", item.correction.clone()),
        ("Acceptance check", item.acceptance_check.clone()),
        ("Changes the board's", areas),
    ];
    let rows = rows.into_iter().filter_map(|(name, text)| Some(view! { <dt>{name}</dt><dd>{typed(text?)}</dd> }));
    view! { <dl class="facts">{rows.collect_view()}</dl> }.into_any()
}

/// Its duplicates, and everything that was decided about it.
pub fn history(shown: &Shown, item: &Item) -> AnyView {
    let find = |id: &ItemId| shown.task.items.iter().find(|other| other.id == *id);
    let named = |other: &Item| view! { <a href=other.id.page()>{format!("“{}”", other.title)}</a>{format!(" ({})", other.reviewer)} };
    let entry = |entry: &ItemEntry| {
        let (did, link, note, files) = match &entry.what {
            ItemChange::Disposition { disposition: it, .. } => {
                let reason =
                    it.reason.map(|reason| format!(" as {}", reason.as_str().replace('_', " "))).unwrap_or_default();
                let root = it.duplicate_of.as_ref().and_then(find).map(|root| view! { " of "{named(root)} }.into_any());
                let follow_up = it.follow_up.as_ref().map(|task| view! { " in "{task_link(task.id)}{format!(" “{}”, done when: {}", task.title, task.done_when)} }.into_any());
                (format!("decided to {} it{reason}", it.action), root.or(follow_up), it.note.clone(), &[][..])
            }
            ItemChange::Recheck { passed, evidence, artifacts } => (
                format!("rechecked it, and it {}", if *passed { "passed" } else { "failed" }),
                None,
                Some(evidence.clone()),
                &artifacts[..],
            ),
            ItemChange::Approved { note } => ("approved that".into(), None, note.clone(), &[][..]),
            ItemChange::Declined { note } => ("declined that".into(), None, note.clone(), &[][..]),
        };
        view! {
            <li>
                <p><strong>{entry.by.clone()}</strong>{format!(" {did}")}{link}" "<span class="quiet"><Ago at=entry.at /></span></p>
                {note.map(|note| view! { <p>{typed(note)}</p> })}
                {files.iter().map(|file| artifact(shown, file, false)).collect_view()}
            </li>
        }
    };
    view! {
        {item.duplicates.iter().filter_map(find).map(|twin| view! { <p class="aside">"Same root cause, rejected as a duplicate: "{named(twin)}</p> }).collect_view()}
        {(!item.history.is_empty()).then(|| view! { <ol class="aside history" aria-label="History">{item.history.iter().map(entry).collect_view()}</ol> })}
        {item.pending.clone().map(|why| view! { <p class="banner warn">{why}</p> })}
    }
    .into_any()
}
