use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use countersign_client::Error;
use countersign_protocol::*;

use super::input::{self, Note, word};
use super::task_fields::Fields;
use super::{OnBoard, Session, show};
use crate::cli::terminal::say;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List or search a board's tasks
    List {
        /// Words that each start a word of the title, brief or labels
        words: Vec<String>,
        #[command(flatten)]
        board: OnBoard,
        #[arg(long, short, value_parser = word::<Column>())]
        column: Option<Column>,
        #[arg(long, value_parser = word::<TaskKind>())]
        kind: Option<TaskKind>,
        #[arg(long)]
        label: Option<String>,
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        #[arg(long, short, value_parser = input::priority)]
        priority: Option<i64>,
        /// Only work whose current submission names this revision
        #[arg(long)]
        revision: Option<String>,
        #[arg(long, default_value_t = 100)]
        limit: i64,
        /// Go on from where the page before ended
        #[arg(long, value_name = "CURSOR", allow_hyphen_values = true)]
        after: Option<String>,
    },
    /// A task, with its runs, its items and what keeps it from closing
    Show { task: TaskId },
    /// Publish a task, as its owner
    Add {
        title: String,
        #[command(flatten)]
        board: OnBoard,
        /// Two slots, for reviewers on different harnesses who are neither authors nor owners
        #[arg(long, requires = "subjects")]
        two_reviews: bool,
        /// Nobody can claim it until it is published
        #[arg(long)]
        draft: bool,
        #[command(flatten)]
        fields: Box<Fields>,
    },
    /// Publish a JSON list of tasks that may refer to each other: all or none
    Batch {
        /// Or - for standard input
        file: PathBuf,
        #[command(flatten)]
        board: OnBoard,
    },
    /// Change a task. A list replaces the task's own, and its flag alone empties it
    Edit {
        task: TaskId,
        #[arg(long)]
        title: Option<String>,
        /// Hand it over
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// Refuse if it has been edited since this version
        #[arg(long, value_name = "VERSION")]
        from_version: Option<i64>,
        #[command(flatten)]
        fields: Box<Fields>,
    },
    /// Close a task that you own
    Close {
        task: TaskId,
        /// The numbers of the checks that you verified, as `task show` lists them
        #[arg(long, value_name = "N", value_delimiter = ',')]
        verified: Vec<i64>,
        #[command(flatten)]
        note: Note,
    },
    /// Claim, submit and close a simple task of your own, in one step
    Finish(Noted),
    /// Open a draft
    Publish(Noted),
    /// Cancel a task, revoking its active runs
    Cancel(Noted),
    /// Forget a stalled task's lost runs
    Retry(Noted),
    /// Say why a task is not for you
    Pass(Noted),
    /// Add a comment
    Comment(Noted),
    /// Publish the next round of a review
    NextRound(Noted),
    /// Ask the gateway's specialists to review it. A person approves their calls
    AskSpecialists {
        task: TaskId,
        /// Which of the gateway's sets of specialists [default: plan]
        #[arg(long)]
        stage: Option<String>,
        /// Send the rows of tables, as well as their profiles
        #[arg(long)]
        send_rows: bool,
    },
    /// Every comment
    Comments { task: TaskId },
    /// For a next round: what has changed since the round before
    Changes { task: TaskId },
    /// Print an artifact's text
    Artifact { task: TaskId, name: String },
}

#[derive(clap::Args)]
pub struct Noted {
    task: TaskId,
    #[command(flatten)]
    note: Note,
}

pub async fn run(session: &Session, command: Command) -> Result<()> {
    let client = &session.client;
    let changed = match command {
        Command::Add { title, board, two_reviews, draft, fields } => {
            let preset = if two_reviews { NewTask::two_independent_reviews() } else { NewTask::default() };
            client.create_task(board.key(client).await?, &fields.new_task(NewTask { title, draft, ..preset })?).await?
        }
        Command::Edit { task, title, owner, from_version, fields } => {
            let edit = TaskEdit { title, owner, ..fields.edit()? };
            anyhow::ensure!(edit != TaskEdit::default(), "say what to change; --help lists the flags");
            let version = Some(match from_version {
                Some(version) => version,
                None => client.task(task).await?.version.into(),
            });
            client.edit_task(task, &TaskEdit { version, ..edit }).await?
        }
        Command::Close { task, verified, note } => {
            client.close(task, &Close { verified, note: note.remark()?.note, ..Close::default() }).await?
        }
        Command::Finish(it) => client.finish(it.task, &it.note.remark()?).await?,
        Command::Publish(it) => client.publish(it.task, &it.note.remark()?).await?,
        Command::Cancel(it) => client.cancel(it.task, &it.note.remark()?).await?,
        Command::Retry(it) => client.retry(it.task, &it.note.remark()?).await?,
        Command::Pass(it) => client.pass(it.task, &it.note.remark()?).await?,
        Command::Comment(it) => client.comment(it.task, &it.note.remark()?).await?,
        Command::NextRound(it) => client.next_round(it.task, &it.note.remark()?).await?,
        Command::AskSpecialists { task, stage, send_rows } => {
            client.ask_specialists(task, &AskForReview { stage, send_rows, consent: None }).await?
        }
        other => return show_several(session, other).await,
    };
    session.show(changed, show::task_line);
    Ok(())
}

/// The commands whose answer is more than where one task stands.
async fn show_several(session: &Session, command: Command) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { words, board, column, kind, label, owner, priority, revision, limit, after } => {
            let query = TaskQuery {
                q: Some(words.join(" ")),
                column,
                kind,
                label,
                owner,
                priority,
                revision,
                limit: Some(limit),
                after,
            };
            session.show(client.tasks(board.key(client).await?, &query).await?, show::cards);
        }
        Command::Show { task } => session.show(client.task(task).await?, show::task),
        Command::Batch { file, board } => {
            let published = client.create_tasks(board.key(client).await?, &input::json(&file, "tasks")?).await?;
            session.show(published, |list| list.items.iter().map(show::task_line).collect::<Vec<_>>().join("\n"));
        }
        Command::Comments { task } => session
            .show(List::whole(client.all(&format!("/tasks/{task}/comments")).await?), |list| show::notes(&list.items)),
        Command::Changes { task } => {
            let changes: List<Difference> = client.get(&format!("/tasks/{task}/changes"), &()).await?;
            session.show(changes, |list| {
                list.items.iter().map(|it| format!("=== {} {}\n{}", it.subject, it.name, it.diff)).collect()
            });
        }
        Command::Artifact { task, name } => {
            let shown = client.task(task).await?;
            let artifact = shown.artifacts().find(|it| it.name == name || it.sha256 == name);
            let text = client
                .artifact(
                    task,
                    artifact
                        .ok_or_else(|| Error::from(Problem::not_found(format_args!("artifact {name} on {task}"))))?,
                )
                .await?;
            // Into a file or a pipe it goes exactly as it was submitted.
            if std::io::stdout().is_terminal() {
                say(text.trim_end())
            } else {
                std::io::stdout().write_all(text.as_bytes())?
            }
        }
        _ => {}
    }
    Ok(())
}
