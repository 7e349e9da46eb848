//! Two scripts that check the summary against the table, each in its own way.

use countersign_protocol::text::{count, listed};
use countersign_protocol::*;

use crate::summary::{SUMMARY_FILE, Share, percent};
use crate::table::{SEX, UNKNOWN};
use crate::{Error, Result, Script, Stage};

/// Makes both cooperative checks against the live task, and claims on what it saw.
pub async fn claim(stage: &Stage<'_>, reviewer: &Script, id: TaskId) -> Result<RunId> {
    let review = reviewer.client.task(id).await?;
    if review.owner == reviewer.name || review.slot_holders().any(|run| run.harness == reviewer.harness) {
        return Err(Error::Derailed(format!("{} is not independent enough for {id}", reviewer.name)));
    }
    let claim =
        Claim { seen_runs: Some(review.slot_holders().map(|run| run.id).collect()), confirm: review.you.confirm };
    let run = reviewer.client.claim(id, &claim).await?.id;
    stage.beat(reviewer, format!("claimed a slot of {id}, as harness {}", reviewer.harness)).await;
    Ok(run)
}

/// Works the share of females out again.
pub async fn recount(stage: &Stage<'_>, reviewer: &Script, run: RunId, subject: TaskId) -> Result<()> {
    let (table, text) = (stage.table, reviewer.submitted_text(subject).await?);
    let (females, known) = Share::expected(table, "female");
    let mut items = Vec::from_iter(wrong_share(stage, &text, "female")?.map(|(share, finding)| NewItem {
        title: "The share of females uses the wrong denominator".into(),
        evidence: format!(
            "{} of {} rows have no sex, yet line {} divides {} by {}.",
            table.rows - known,
            table.rows,
            share.line,
            share.part,
            share.whole
        ),
        impact: Some(format!("It misstates the share among the {known} whose sex is known.")),
        correction: Some(format!("Divide by {known}, and say that {} are unknown.", table.rows - known)),
        acceptance_check: Some(format!("The summary says {} of {known}.", percent(females, known))),
        severity: Some(Severity::High),
        ..finding
    }));
    if !table.other_columns.is_empty() {
        let title = format!("{} went unchecked", count(table.other_columns.len(), "column"));
        let evidence = format!("This review read nothing from {}.", listed(&table.other_columns));
        items.push(NewItem { kind: Some(ItemKind::Gap), title, evidence, ..NewItem::default() });
    }
    submit(stage, reviewer, run, format!("Recomputed the share of females from {}.", table.name), items).await
}

/// Holds the number of males against the table, and looks for the source's name.
pub async fn crosscheck(stage: &Stage<'_>, reviewer: &Script, run: RunId, subject: TaskId) -> Result<()> {
    let (table, text) = (stage.table, reviewer.submitted_text(subject).await?);
    let (males, unknown) = (table.rows_with(SEX, "male"), table.rows_with(SEX, UNKNOWN));
    let mut items = Vec::from_iter(wrong_share(stage, &text, "male")?.map(|(share, finding)| NewItem {
        title: "Missing sex is counted as male".into(),
        evidence: format!(
            "The table has {males} males and {unknown} without a sex. Line {} reports {} males.",
            share.line, share.part
        ),
        impact: Some(format!("It adds {} that nobody recorded.", count(share.part.abs_diff(males), "male"))),
        correction: Some("Leave rows without a sex out of both shares.".into()),
        acceptance_check: Some(format!("The summary reports {males} males.")),
        severity: Some(Severity::Medium),
        ..finding
    }));
    if !text.contains(&table.name) {
        let evidence = format!("None of its {} lines mentions {}.", text.lines().count(), table.name);
        items.push(NewItem {
            kind: Some(ItemKind::Note),
            title: "The summary doesn't name its data".into(),
            evidence,
            ..NewItem::default()
        });
    }
    items.push(protocol_change());
    submit(stage, reviewer, run, format!("Compared the number of males with {}.", table.name), items).await
}

/// If the summary's share of one sex differs from the table's: the share, and the start of a finding.
fn wrong_share(stage: &Stage<'_>, summary: &str, sex: &str) -> Result<Option<(Share, NewItem)>> {
    let share =
        Share::find(summary, sex).ok_or_else(|| Error::Derailed(format!("the summary has no share of {sex}s")))?;
    let finding = NewItem {
        kind: Some(ItemKind::Finding),
        affected: Some(format!("“{}”", share.sentence)),
        location: Some(Location { path: SUMMARY_FILE.into(), line: Some(share.line as i64) }),
        ..NewItem::default()
    };
    Ok((!share.is_right(stage.table, sex)).then_some((share, finding)))
}

fn protocol_change() -> NewItem {
    NewItem {
        kind: Some(ItemKind::Finding),
        title: "Free a slot as soon as a worker goes quiet".into(),
        evidence:
            "A silent worker keeps its slot until its lease ends. (This item is fixed text, here to show an approval.)"
                .into(),
        affected: Some("How long a task waits after its worker dies".into()),
        impact: Some("A crash can hold work up for a whole lease.".into()),
        correction: Some("End a run after one missed heartbeat.".into()),
        acceptance_check: Some("A task is ready again within a minute of its worker's death.".into()),
        severity: Some(Severity::Medium),
        protocol_areas: [ProtocolArea::Leases].into(),
        location: None,
    }
}

async fn submit(stage: &Stage<'_>, reviewer: &Script, run: RunId, summary: String, items: Vec<NewItem>) -> Result<()> {
    let verdict = match &items[..] {
        [] => Verdict::Approve,
        items if items.iter().any(|item| item.location.is_some()) => Verdict::RequestChanges,
        _ => Verdict::ApproveWithNotes,
    };
    let did = format!("submitted {}: {verdict}, with {}", run.task, count(items.len(), "item"));
    reviewer
        .client
        .submit(run, &Submission { summary, verdict: Some(verdict), items, ..Submission::default() })
        .await?;
    stage.beat(reviewer, did).await;
    Ok(())
}
