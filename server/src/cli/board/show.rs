//! How the board's answers read in a terminal.

use countersign_protocol::text::{count, excerpt, listed};
use countersign_protocol::*;

use crate::cli::terminal::table;

/// `2027-01-02 12:00:00Z`
pub fn time(at: Timestamp) -> String {
    format!("{:.19}Z", at.to_string().replace('T', " "))
}

fn indented(text: &str) -> String {
    text.trim_end().lines().map(|line| format!("  {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// Each part that has content, under its name.
fn sections<const N: usize>(heading: String, parts: [(&str, String); N]) -> String {
    let parts = parts.iter().filter(|(_, text)| !text.trim().is_empty());
    parts.fold(heading, |all, (name, text)| {
        if text.trim_end().contains('\n') {
            format!("{all}\n{name}:\n{}", indented(text))
        } else {
            format!("{all}\n{name}: {}", text.trim_end())
        }
    })
}

fn lines<T>(things: &[T], line: impl Fn(&T) -> String) -> String {
    things.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn more(next: &Option<String>) -> String {
    next.as_ref().map(|next| format!("\nThere are more: add --after={next}")).unwrap_or_default()
}

pub fn profile(profile: &Profile) -> String {
    let kind = if profile.kind == ActorKind::Agent {
        &profile.harness
    } else if profile.operator {
        "operator"
    } else {
        "person"
    };
    format!("{} ({kind})", profile.name)
}

pub fn cards(list: &List<Card>) -> String {
    let row = |card: &Card| {
        let holders = card.slots.iter().map(|slot| slot.actor.as_str()).collect::<Vec<_>>().join(", ");
        let slots = format!("{}/{} {holders}", card.slots.len(), card.total_run_limit);
        [
            card.id.to_string(),
            card.kind.to_string(),
            card.column.to_string(),
            format!("P{}", card.priority),
            slots,
            excerpt(&card.title),
        ]
    };
    if list.items.is_empty() {
        "No task matches.".into()
    } else {
        table(["ID", "KIND", "COLUMN", "PRI", "SLOTS", "TITLE"], list.items.iter().map(row)) + &more(&list.next)
    }
}

/// After a command: where the task stands now.
pub fn task_line(task: &Task) -> String {
    let why = task.blocked.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    format!(
        "{} is {}{why}: {}",
        task.id,
        if task.draft { "a draft" } else { task.column.as_str() },
        excerpt(&task.title)
    )
}

pub fn task(task: &Task) -> String {
    let numbered: Vec<_> = task.checks.iter().enumerate().collect();
    let items = task.items.iter().map(|item| {
        [
            item.id.to_string(),
            item.kind.to_string(),
            item.status.to_string(),
            item.reviewer.clone(),
            excerpt(&item.title),
        ]
    });
    let ids = |ids: &[TaskId]| ids.iter().map(TaskId::to_string).collect::<Vec<_>>().join(", ");
    sections(
        format!(
            "{}\n{}, P{}, {}, owned by {}, version {}",
            task_line(task),
            task.kind,
            task.priority,
            count(task.total_run_limit, "slot"),
            task.owner,
            task.version
        ),
        [
            ("Labels", task.labels.join(", ")),
            ("Depends on", ids(&task.depends_on)),
            ("Subjects", ids(&task.subjects)),
            ("Reviews", ids(&task.reviews)),
            ("Kept for", task.assignees.join(", ")),
            ("Enforces", listed(&task.independence)),
            ("Confirm", lines(&task.capabilities, |it| format!("{}  {}", it.key, it.description))),
            ("Note", listed(&task.no_agent)),
            ("Imported", listed(task.imported.as_deref().map(imported))),
            ("Brief", task.body.clone()),
            ("Checks", lines(&numbered, |(index, check)| format!("{index}. {check}"))),
            ("Runs", lines(&task.runs, run)),
            (
                "Items",
                if task.items.is_empty() {
                    String::new()
                } else {
                    table(["ID", "KIND", "STATUS", "REVIEWER", "TITLE"], items)
                },
            ),
            ("Comments", notes(&task.comments)),
            ("Before it can close", lines(&task.unmet, |unmet| unmet.detail.clone())),
        ],
    )
}

fn imported(it: &Imported) -> String {
    let link = |link: &ImportedLink| {
        format!("{}: {} {}", link.kind, link.id, listed(link.task.map(|task| format!("({task})"))))
    };
    format!("{} by {}\n{}", it.id, it.by, [lines(&it.links, link), it.facts.clone()].join("\n").trim()).trim().into()
}

pub fn run_line(run: &Run) -> String {
    let state = if run.returned { "returned" } else { run.state.as_str() };
    let lease = run.lease_expires_at.map(|at| format!(", lease until {}", time(at))).unwrap_or_default();
    format!("{} is {state} ({}{lease})", run.id, run.actor)
}

pub fn run(run: &Run) -> String {
    let details = sections(
        String::new(),
        [
            ("Sealed", if run.sealed { "until every reviewer has submitted".into() } else { String::new() }),
            ("Checkpoints", notes(&run.checkpoints)),
            ("Verdict", listed(run.verdict)),
            ("Revision", listed(&run.revision)),
            ("Summary", listed(&run.summary)),
            ("Artifacts", lines(&run.artifacts, |it| format!("{} ({})", it.name, count(it.bytes, "byte")))),
            ("Feedback", notes(run.feedback.as_slice())),
        ],
    );
    run_line(run) + &indented(&details)
}

pub fn notes(notes: &[Note]) -> String {
    lines(notes, |note| format!("{}  {}: {}", time(note.at), note.by, note.note.trim_end()))
}

pub fn item_line(item: &Item) -> String {
    let follow_up =
        item.disposition.as_ref().and_then(|it| it.follow_up.as_ref()).map(|task| format!(", tracked as {}", task.id));
    let waits = item.approver.map(|approver| {
        format!(" from a{} {approver}, in the browser", if approver == Approver::Operator { "n" } else { "" })
    });
    let pending = item.pending.as_ref().map(|why| format!("\n{why}"));
    format!("{} is {}{}{}", item.id, item.status.as_str().replace('_', " "), listed(waits), listed(follow_up))
        + &listed(pending)
}

pub fn place(location: &Location) -> String {
    location.line.map_or(location.path.clone(), |line| format!("{}:{line}", location.path))
}

pub fn item(item: &Item) -> String {
    let history = |entry: &ItemEntry| {
        let (did, note) = match &entry.what {
            ItemChange::Disposition { disposition, .. } => {
                (format!("decided to {}", disposition.action), listed(&disposition.note))
            }
            ItemChange::Recheck { passed, evidence, .. } => {
                (format!("rechecked, and it {}", if *passed { "passed" } else { "failed" }), evidence.clone())
            }
            ItemChange::Approved { note } => ("approved".into(), listed(note)),
            ItemChange::Declined { note } => ("declined".into(), listed(note)),
        };
        format!("{} {did}. {note}", entry.by)
    };
    let severity = item.severity.map(|severity| format!(" ({severity})"));
    sections(
        format!("{}\n{}{} by {}: {}", item_line(item), item.kind, listed(severity), item.reviewer, item.title),
        [
            ("Where", listed(item.location.as_ref().map(place))),
            ("Evidence", item.evidence.clone()),
            ("Affects", listed(&item.affected)),
            ("Impact", listed(&item.impact)),
            ("Correction", listed(&item.correction)),
            ("Acceptance check", listed(&item.acceptance_check)),
            ("Changes the board's", listed(&item.protocol_areas)),
            ("History", lines(&item.history, history)),
        ],
    )
}

pub fn event(event: &Event) -> String {
    let about = event
        .item
        .map(|id| id.to_string())
        .or(event.run.map(|id| id.to_string()))
        .or(event.task.map(|id| id.to_string()));
    let words = [event.actor.clone(), about, event.detail.clone().or(event.title.clone())];
    format!(
        "{:>5}  {}  {:<20} {}",
        event.seq,
        time(event.at),
        event.kind.as_str(),
        words.into_iter().flatten().collect::<Vec<_>>().join("  ")
    )
}

pub fn agents(agents: &[Agent]) -> String {
    let row = |agent: &Agent| {
        let doing = if agent.retired {
            "retired".into()
        } else if agent.runs.is_empty() && agent.mode == AgentMode::Active {
            "idle".into()
        } else {
            format!("{} {}", agent.mode, listed(agent.runs.iter().map(|slot| slot.run)))
        };
        let seen = agent.last_seen.map_or("never".into(), time);
        [
            agent.name.clone(),
            agent.harness.clone(),
            listed(&agent.boards),
            doing,
            seen,
            agent.wakes.wakes.to_string(),
            agent.wakes.shown_tokens(),
            agent.wakes.shown_cost(),
        ]
    };
    if agents.is_empty() {
        "There are no agents.".into()
    } else {
        table(["AGENT", "HARNESS", "BOARDS", "NOW", "LAST SEEN", "WAKES", "TOKENS", "COST"], agents.iter().map(row))
    }
}

pub fn wake(wake: &NewWake) -> String {
    let time = wake.milliseconds.map(|milliseconds| format!(" after {}", text::seconds(milliseconds)));
    let (tokens, cost) =
        (wake.tokens().map_or("unknown".into(), text::grouped), wake.cost_usd.map_or("unknown".into(), Usd::shown));
    let outcome = listed(wake.outcome).replace('_', " ");
    format!("{}: {outcome}{} ({tokens} tokens, cost {cost}). {}", listed(wake.task), listed(time), listed(&wake.detail))
        .trim_end()
        .into()
}

pub fn gateway(status: &GatewayStatus) -> String {
    let stage = |stage: &StageStatus| match stage.parallel {
        true => format!(
            "{}: parallel, with {} workers, until {}",
            stage.stage,
            stage.workers,
            listed(stage.expires_at.map(time))
        ),
        false => format!(
            "{}: sequential only\n{}",
            stage.stage,
            indented(&lines(&stage.causes, |cause| cause.detail.clone()))
        ),
    };
    let model = status.model.as_ref().map_or("none; start the server with --gateway FILE".into(), |model| {
        format!("{} at {}", model.name, model.endpoint)
    });
    let evidence = format!("{} {}", status.evidence.state, listed(&status.evidence.detail));
    sections(
        format!("Model: {model}"),
        [
            ("Fault", listed(&status.configuration_fault)),
            ("Evidence", evidence),
            ("Stages", lines(&status.stages, stage)),
        ],
    )
}
