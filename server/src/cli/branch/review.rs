//! `countersign review`

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use countersign_fleet::{Config, Fleet, News};
use countersign_git::{Change, Repository, Snapshot, short};
use countersign_protocol::text::{count, listed, slug, usual_harness_name};
use countersign_protocol::{AgentEdit, BoardKey, Faults, NewTask, Submission, Task, TaskId, TaskState, Validate};
use indicatif::{ProgressBar, ProgressStyle};

use super::project::{Project, title};
use super::{findings, rounds};
use crate::cli::board::show;
use crate::cli::terminal::{confirm, note};
use crate::cli::{connection, local};

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if no finding is open, 1 if one is, and 2 if the review is not complete.")]
pub struct Options {
    /// What the branch started from [default: origin's default branch, or else main or master]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Review HEAD, and leave uncommitted changes out
    #[arg(long)]
    committed: bool,
    /// Who reviews: claude-code, codex, opencode [default: the first two that are installed]
    #[arg(long = "harness", env = "COUNTERSIGN_HARNESS", value_name = "NAME", value_delimiter = ',')]
    harnesses: Vec<String>,
    /// The board to use, from now on [default: one for this repository]
    #[arg(long, short, value_name = "KEY")]
    board: Option<BoardKey>,
    /// On a terminal, don't ask before the first review, or before sending untracked files
    #[arg(long, short)]
    yes: bool,
}

/// The state of the branch that is to be reviewed.
struct Subject {
    base: String,
    fork: String,
    snapshot: Snapshot,
    change: Change,
}

pub async fn run(options: Options, json: bool) -> Result<bool> {
    // All that can fail without a server comes first.
    let repository = Repository::around(&std::env::current_dir()?).await?;
    let subject = Subject::read(&repository, &options).await?;
    let (submission, harnesses) = (subject.submission()?, choose_harnesses(&options.harnesses)?);
    note(subject.describe());

    let project = connect(repository).await?;
    let (client, label) = (&project.client, project.label(Some(&subject.fork)).await?);
    let board = match options.board.or(project.board().await?) {
        Some(key) => key,
        None => project.create_board().await?,
    };
    let is_unchanged = |work: &Task| rounds::revision(work) == Some(&subject.snapshot.commit);
    let work = project.work(board, &label).await?;
    let work =
        work.filter(|work| work.state == TaskState::Open || (work.state == TaskState::Closed && is_unchanged(work)));
    let round = match work.as_ref().filter(|work| is_unchanged(work)) {
        Some(work) => rounds::rounds(client, work).await?.pop().filter(rounds::is_current),
        None => None,
    };
    let due = still_due(harnesses, round.as_ref());
    if let Some(work) = work.as_ref().filter(|_| due.is_empty()) {
        note("This state has been reviewed already.");
        return findings::report(&project, work.id, json).await;
    }

    let fleet_file = project.file("fleet.toml")?;
    note(format!("Starting {}, read-only, on your own sign-ins and models.", listed(&due)));
    let must_ask = !options.yes
        && std::io::stdin().is_terminal()
        && (!fleet_file.exists() || !subject.snapshot.untracked.is_empty());
    ensure!(!must_ask || confirm("Go on?")?, "nothing was sent or spent");
    let interrupted = crate::cli::interruption()?;
    let config = reviewers(&project, board, &due).await?;
    let names = config.agents.iter().map(|agent| agent.name.clone()).collect();
    let logs = config.path.with_extension("logs");
    let progress = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {elapsed}  {msg}")?);
    // Its lock also keeps two of these commands from changing the task at once.
    let fleet = Fleet::start(config, tell(progress.clone())).await?;

    let work = match work {
        Some(work) => work,
        None => {
            client
                .create_task(board, &NewTask { title: title(&label), labels: vec![label], ..NewTask::default() })
                .await?
        }
    };
    if !is_unchanged(&work) {
        rounds::submit(client, &work, &submission).await?;
    }
    let round = rounds::open_round(client, &work, names).await?;
    note(format!("Round {} is {}.", round.round, round.id));
    let woken = tokio::select! {
        woken = fleet.wake_for(round.id, interrupted) => woken,
        () = show_slots(&project, round.id, &progress) => Ok(()),
    };
    progress.finish_and_clear();
    woken?;

    let round = client.task(round.id).await?;
    let missing: Vec<_> =
        due.iter().filter(|harness| round.submissions().all(|run| run.harness != **harness)).collect();
    if !missing.is_empty() {
        bail!(
            "{} handed in no review. Check that each is signed in by running it yourself, or choose others with --harness. \
             Then run this again: the reviews that are in stay. Their output is in {}",
            listed(missing),
            logs.display()
        );
    }
    findings::report(&project, work.id, json).await
}

impl Subject {
    async fn read(repository: &Repository, options: &Options) -> Result<Self> {
        let (base, fork) = repository.fork_point(options.base.as_deref()).await?;
        let snapshot = repository.snapshot(options.committed).await?;
        let mut change = repository.change(&fork, &snapshot.commit).await?;
        change.left_out.extend(snapshot.left_out.clone());
        let beside = if change.left_out.is_empty() {
            String::new()
        } else {
            format!(" (left out: {})", listed(&change.left_out))
        };
        ensure!(
            change.files > 0,
            "nothing differs from {base}{beside}; make a change, or name an earlier base with --base"
        );
        Ok(Self { base, fork, snapshot, change })
    }

    fn what(&self) -> String {
        let kind = if self.snapshot.is_head { "Commit" } else { "Uncommitted changes, as the snapshot" };
        format!("{kind} {}, against {} ({})", short(&self.snapshot.commit), self.base, short(&self.fork))
    }

    fn describe(&self) -> String {
        const SHOWN: usize = 30;
        let list = |title: &str, lines: &[String]| {
            let more = (lines.len() > SHOWN).then(|| format!("and {} more, listed on the task", lines.len() - SHOWN));
            let lines: String = lines.iter().take(SHOWN).chain(&more).map(|line| format!("\n  {line}")).collect();
            if lines.is_empty() { lines } else { format!("\n{title}:{lines}") }
        };
        let (untracked, left_out) = (
            list("Untracked, and included", &self.snapshot.untracked),
            list("Left out of the diff", &self.change.left_out),
        );
        format!("{}: {}.{untracked}{left_out}", self.what(), self.change.size())
    }

    fn submission(&self) -> Result<Submission> {
        let summary = format!("{}: {}", self.what(), self.change.summary());
        let submission = Submission {
            summary,
            revision: Some(self.snapshot.commit.clone()),
            artifacts: self.change.artifacts()?,
            ..Submission::default()
        };
        submission.validate()?;
        Ok(submission)
    }
}

fn choose_harnesses(named: &[String]) -> Result<Vec<String>> {
    let installed = countersign_fleet::installed()
        .context("install two of Claude Code, Codex and OpenCode, and sign in to each")?;
    if let ([only], []) = (&installed[..], named) {
        bail!(
            "only {only} is installed, and two independent reviews need two harnesses. Install another of Claude Code, Codex and OpenCode, or ask for one review with --harness {only}"
        );
    }
    let mut chosen: Vec<String> = named.iter().map(|name| usual_harness_name(&slug(name)).into()).collect();
    chosen.sort();
    chosen.dedup();
    if let Some(unknown) = chosen.iter().find(|name| !installed.contains(&name.as_str())) {
        bail!("{unknown} is not an installed harness; there is {}", listed(installed));
    }
    Ok(if chosen.is_empty() { installed.into_iter().take(2).map(Into::into).collect() } else { chosen })
}

/// Those that have yet to review this state, as far as its round has room.
fn still_due(mut harnesses: Vec<String>, round: Option<&Task>) -> Vec<String> {
    if let Some(round) = round.filter(|round| round.submissions().count() > 0) {
        let slots =
            if round.state == TaskState::Open { harnesses.len().max(round.total_run_limit as usize) } else { 0 };
        harnesses.retain(|harness| round.submissions().all(|run| run.harness != *harness));
        harnesses.truncate(slots.saturating_sub(round.submissions().count()));
    }
    harnesses
}

async fn connect(repository: Repository) -> Result<Project> {
    let client = match connection::try_connect()? {
        Some(client) => client,
        None if connection::is_local() => {
            let is_a_name = |name: &String| {
                let mut faults = Faults::default();
                faults.name("name", name);
                faults.finish().is_ok()
            };
            local::set_up(&repository.user_name().await.filter(is_a_name).unwrap_or("you".into())).await?
        }
        None => connection::connect()?,
    };
    Project::new(repository, client).await
}

async fn reviewers(project: &Project, board: BoardKey, harnesses: &[String]) -> Result<Config> {
    let Project { client, repository, .. } = project;
    let config =
        countersign_fleet::reviewers(client, board, &repository.root, &project.file("fleet.toml")?, harnesses).await?;
    for agent in &config.agents {
        let mut boards = client.agent(&agent.name).await?.boards;
        if !boards.contains(&board) {
            boards.push(board);
            client.edit_agent(&agent.name, &AgentEdit { boards: Some(boards), ..AgentEdit::default() }).await?;
        }
    }
    countersign_fleet::write_private(&project.file("board")?, board.as_str())?;
    Ok(config)
}

fn tell(progress: ProgressBar) -> impl Fn(News) {
    move |news| {
        progress.suspend(|| match news {
            News::Woke { agent, .. } => note(format!("  {agent} has started")),
            News::Ended { agent, wake } => note(format!("  {agent} on {}", show::wake(wake))),
            News::Notice(text) => note(text),
        })
    }
}

/// Never ends.
async fn show_slots(project: &Project, round: TaskId, progress: &ProgressBar) {
    progress.enable_steady_tick(Duration::from_millis(200));
    loop {
        if let Ok(round) = project.client.task(round).await {
            let (submitted, held) = (round.submissions().count(), round.slot_holders().count());
            progress.set_message(format!(
                "{} at work, {submitted} of {} in",
                count(held - submitted, "reviewer"),
                round.total_run_limit
            ));
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
