//! Who did what, on which evidence, and who approved. Everyone's text stays text: none of it can forge a line of the report.

use countersign_protocol::text::{count, listed};
use countersign_protocol::{Artifact, Item, ItemChange, ItemEntry, Run, Task, Verification};

/// `tasks` are as their reader may see them, so what is blind stays out.
pub fn report(verification: Option<&Verification>, tasks: &[Task]) -> String {
    let heading = match verification {
        Some(Verification { revision, verified: true, .. }) => {
            format!("# Revision {}\n\nIt has passed its review.\n", inline(revision))
        }
        Some(Verification { revision, missing, .. }) => format!(
            "# Revision {}\n\nIt has **not** passed a review.\n\n{}",
            inline(revision),
            bullets(missing.iter().map(|it| inline(it)))
        ),
        None => format!("# Report on {}\n", listed(tasks.first().map(|task| task.id))),
    };
    tasks.iter().map(task).fold(heading, |all, task| all + &task)
}

fn inline(text: &str) -> String {
    let escaped = |c: char| {
        [if "\\`*_[]<>&|#~!$".contains(c) { Some('\\') } else { None }, Some(if c.is_control() { ' ' } else { c })]
    };
    text.trim().chars().flat_map(escaped).flatten().collect()
}

fn block(label: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
    match text.trim() {
        "" => String::new(),
        line if line.len() < 300 && !line.contains('\n') => format!("\n{label}: {}\n", inline(line)),
        _ => format!("\n{label}:\n\n{fence}text\n{}\n{fence}\n", text.trim_end()),
    }
}

fn bullets(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("- {line}\n")).collect()
}

fn artifact(it: &Artifact) -> String {
    format!("File {}: {}, SHA-256 `{}`", inline(&it.name), count(it.bytes, "byte"), it.sha256)
}

fn task(task: &Task) -> String {
    let ids = |label: &str, ids: &[_]| {
        (!ids.is_empty())
            .then(|| format!("{label} {}", ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")))
    };
    let facts = [
        Some(format!(
            "A {} task, {}, owned by {}, created {}",
            task.kind,
            task.column,
            inline(&task.owner),
            task.created_at
        )),
        task.finished_at.map(|at| format!("Finished {at}")),
        task.imported.as_ref().map(|it| {
            format!(
                "**Imported** by {} from {}. Its history there is no run, review or approval",
                inline(&it.by),
                inline(&it.id)
            )
        }),
        ids("Depends on", &task.depends_on),
        ids("Reviews", &task.subjects),
        (!task.independence.is_empty()).then(|| format!("Enforces {}", inline(&listed(&task.independence)))),
        task.needs_review.as_ref().map(|need| format!("Needs a review with {}", inline(&need.describe()))),
        task.waiver.as_ref().map(|it| format!("**{} waived its review**: {}", inline(&it.by), inline(&it.reason))),
        task.advisory.as_ref().map(|it| {
            format!("Advisory: model calls approved by {}", inline(it.approved_by.as_deref().unwrap_or("nobody yet")))
        }),
        task.blind.then(|| "**Still blind**: what other reviewers filed may be left out".into()),
        task.outdated.then(|| "Outdated: the work has changed since it began".into()),
    ];
    let checks = task.checks.iter().map(|check| format!("Check: {}", inline(check)));
    let unmet = task.unmet.iter().map(|unmet| format!("Unmet: {}", inline(&unmet.detail)));
    let mut text = format!(
        "\n## {}: {}\n\n{}",
        task.id,
        inline(&task.title),
        bullets(facts.into_iter().flatten().chain(checks).chain(unmet))
    );
    text += &block("Brief", &task.body);
    text.extend(task.runs.iter().map(run).chain(task.items.iter().map(item)));
    if !task.comments.is_empty() {
        text += "\n### Latest comments\n";
    }
    text.extend(task.comments.iter().map(|note| block(&format!("{}, {}", inline(&note.by), note.at), &note.note)));
    text
}

fn run(run: &Run) -> String {
    let facts = [
        Some(format!("Claimed {}; {} {}", run.claimed_at, run.state, listed(run.finished_at))),
        run.returned.then(|| "**Returned** after that".into()),
        run.revision.as_ref().map(|revision| format!("Revision {}", inline(revision))),
        (!run.reviewed.is_empty()).then(|| {
            format!("Reviewed {}, {}", listed(&run.reviewed), if run.blind { "blind" } else { "**not blind**" })
        }),
        run.verdict.map(|verdict| format!("Verdict: **{}**", verdict.to_string().replace('_', " "))),
        (!run.confirmed.is_empty()).then(|| format!("Confirmed {}", inline(&run.confirmed.join(", ")))),
        run.sealed.then(|| "Sealed until every reviewer has submitted".into()),
    ];
    let facts = bullets(facts.into_iter().flatten().chain(run.artifacts.iter().map(artifact)));
    let mut text = format!("\n### {}, by {} ({})\n\n{facts}", run.id, inline(&run.actor), inline(&run.harness));
    text.extend(run.checkpoints.iter().map(|note| block(&format!("Checkpoint, {}", note.at), &note.note)));
    text.extend(run.summary.iter().map(|summary| block("Summary", summary)));
    text.extend(
        run.feedback.iter().map(|note| block(&format!("Feedback from {}, {}", inline(&note.by), note.at), &note.note)),
    );
    text
}

fn item(item: &Item) -> String {
    let facts = [
        Some(format!(
            "A {} from {}{}; {}",
            item.kind,
            inline(&item.reviewer),
            listed(item.severity.map(|it| format!(", {it}"))),
            item.status.to_string().replace('_', " ")
        )),
        item.location
            .as_ref()
            .map(|it| format!("At {}{}", inline(&it.path), listed(it.line.map(|line| format!(":{line}"))))),
        (!item.protocol_areas.is_empty()).then(|| format!("Changes the board's {}", listed(&item.protocol_areas))),
    ];
    let mut text = format!(
        "\n### {}: {}\n\n{}{}",
        item.id,
        inline(&item.title),
        bullets(facts.into_iter().flatten()),
        block("Evidence", &item.evidence)
    );
    let fields = [
        ("Affects", &item.affected),
        ("Impact", &item.impact),
        ("Correction", &item.correction),
        ("Acceptance check", &item.acceptance_check),
    ];
    text.extend(fields.map(|(label, text)| block(label, text.as_deref().unwrap_or_default())));
    text.extend(item.history.iter().map(entry));
    text
}

fn entry(ItemEntry { by, at, what }: &ItemEntry) -> String {
    let (did, note) = match what {
        ItemChange::Disposition { disposition: it, .. } => {
            let about = [
                it.reason.map(|why| format!(" as {}", inline(&why.to_string()))),
                it.duplicate_of.map(|root| format!(" of {root}")),
                it.follow_up.as_ref().map(|task| format!(" in {}", task.id)),
            ];
            (
                format!("decided to {} it{}", it.action, about.into_iter().flatten().collect::<String>()),
                it.note.as_deref(),
            )
        }
        ItemChange::Recheck { passed, evidence, artifacts } => {
            let files: String = artifacts.iter().map(|it| format!("; {}", artifact(it))).collect();
            (
                format!("rechecked it, and it {}{files}", if *passed { "passed" } else { "failed" }),
                Some(evidence.as_str()),
            )
        }
        ItemChange::Approved { note } => ("approved that".into(), note.as_deref()),
        ItemChange::Declined { note } => ("declined that".into(), note.as_deref()),
    };
    block(&format!("**{} {did}**, {at}", inline(by)), note.unwrap_or("(no note)"))
}
