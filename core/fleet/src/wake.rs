//! One start of a harness, to its end. It is judged by what changed on the board, never by its exit code.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::Result;
use countersign_client::{Client, Error};
use countersign_protocol::text::excerpt;
use countersign_protocol::{AgentMode, EventKind, Following, InboxEntry, NewWake, Remark, TaskId, WakeOutcome, limits};
use tokio::time::Instant;

use crate::private_file::create_private_directory;
use crate::process::Process;
use crate::workplace::Workplace;
use crate::{Agent, Fleet, News, usage};

/// Half of the shortest lease.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// What becomes of the runs that a harness leaves active.
#[derive(Clone, Copy)]
pub enum Parting<'a> {
    /// It counts toward the task's attempt limit.
    Fail(&'a str),
    Release(&'a str),
}

enum Ending {
    Exited,
    Failed(String),
    Stopped(&'static str),
}

/// It names the task and quotes none of it.
fn prompt(agent: &Agent, entry: &InboxEntry, place: &Workplace) -> String {
    let files = place.describe();
    format!(
        "You are {}, an agent on a Countersign board, which you reach through the MCP server countersign. {} needs you ({}): {} \
         Begin with the tool `read`, id {}, and follow the server's instructions. {files} Nobody can answer questions. \
         Submit or release any run that you claim, and stop when this one thing is done.",
        agent.name, entry.task, entry.reason, entry.detail, entry.task
    )
}

pub async fn wake(fleet: &Fleet, agent: &Agent, client: &Client, entry: &InboxEntry) -> NewWake {
    let (began, mut process, mut place) = (Instant::now(), None, None);
    let seq = client.board(entry.task.board).await.map(|board| board.seq).ok();
    let starting = async {
        start(fleet, agent, entry, place.insert(Workplace::prepare(fleet, agent, client, entry).await?)).await
    };
    let ending = match starting.await {
        Ok(started) => {
            (fleet.tell)(News::Woke { agent: &agent.name, entry });
            supervise(fleet, agent, client, process.insert(started)).await
        }
        Err(error) => Ending::Failed(format!("The harness could not be started: {error:#}.")),
    };
    let said = if process.is_some() {
        read_logs(fleet, agent, matches!(ending, Ending::Failed(_)))
    } else {
        usage::Report::default()
    };
    let complaint = said
        .error
        .map(|error| format!(" It said: {}", excerpt(&error.replace(&agent.token, "[token]").replace('\0', ""))))
        .unwrap_or_default();
    let why = match &ending {
        Ending::Exited => "The harness ended without submitting.",
        Ending::Failed(why) => why,
        Ending::Stopped(why) => why,
    };
    let why = why.to_owned() + &complaint;
    let parting = if matches!(ending, Ending::Stopped(_)) { Parting::Release(&why) } else { Parting::Fail(&why) };
    let left_runs = persist(fleet, || end_runs(client, &agent.name, parting)).await.unwrap_or_default();

    let (outcome, detail) = match ending {
        Ending::Stopped(_) => (WakeOutcome::Stopped, Some(why.clone())),
        _ if left_runs > 0 => (WakeOutcome::Failed, Some(why.clone())),
        _ if persist(fleet, || changed_the_board(client, &agent.name, entry.task, seq)).await == Some(true) => {
            (WakeOutcome::Progressed, None)
        }
        Ending::Failed(_) => (WakeOutcome::Failed, Some(why.clone())),
        Ending::Exited => (WakeOutcome::NoChange, Some(complaint.trim().to_owned()).filter(|text| !text.is_empty())),
    };
    let report = NewWake {
        task: Some(entry.task),
        reason: Some(entry.reason),
        outcome: Some(outcome),
        detail,
        milliseconds: Some(began.elapsed().as_millis() as u64),
        input_tokens: said.input_tokens,
        output_tokens: said.output_tokens,
        cost_usd: said.cost,
    };
    persist(fleet, || client.record_wake(&report)).await;
    if let Some(process) = process {
        process.dismiss_watchdog().await;
    }
    if let Some(place) = place {
        place.leave(fleet, agent, client).await;
    }
    report
}

async fn start(fleet: &Fleet, agent: &Agent, entry: &InboxEntry, place: &Workplace) -> Result<Process> {
    let mut command = agent.command(&fleet.config.url, &prompt(agent, entry, place), place)?;
    command.env("COUNTERSIGN_TASK", entry.task.to_string()).env("COUNTERSIGN_REASON", entry.reason.to_string());
    // Files and not pipes, which a process that the harness leaves behind could hold open.
    let [output, errors] = ["out", "err"].map(|stream| fleet.config.log(&agent.name, stream));
    create_private_directory(output.parent().unwrap_or(&output))?;
    command.stdout(File::create(output)?).stderr(File::create(errors)?);
    Process::start(command, &fleet.config.url, &fleet.lock).await
}

async fn supervise(fleet: &Fleet, agent: &Agent, client: &Client, process: &mut Process) -> Ending {
    let limit = fleet.config.limits.wake_seconds;
    let ending = tokio::select! {
        exit = process.exit() => match exit {
            Ok(status) if status.success() => Ending::Exited,
            Ok(status) => Ending::Failed(format!("The harness died ({status}).")),
            Err(error) => Ending::Failed(format!("The harness was lost: {error}.")),
        },
        () = tokio::time::sleep(Duration::from_secs(limit)) => Ending::Failed(format!("The harness reached its time limit of {limit} s.")),
        why = keep_leases(client, &agent.name) => Ending::Stopped(why),
        () = fleet.stopping.cancelled() => Ending::Stopped("Its fleet was stopped."),
    };
    process.kill().await;
    ending
}

/// Ends, with the reason, when the agent is to stop.
async fn keep_leases(client: &Client, name: &str) -> &'static str {
    let mut renewed = BTreeMap::new();
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let me = match client.agent(name).await {
            Ok(me) if me.mode == AgentMode::Paused => return "The agent was paused.",
            Ok(me) => me,
            Err(error) if error.may_pass() => continue,
            Err(_) => return "The agent's token was revoked.",
        };
        for slot in me.runs {
            let is_due = renewed
                .get(&slot.run)
                .is_none_or(|at: &Instant| at.elapsed() * 3 >= Duration::from_secs(slot.lease_seconds.into()));
            if is_due && client.heartbeat(slot.run, &Remark::default()).await.is_ok() {
                renewed.insert(slot.run, Instant::now());
            }
        }
    }
}

/// A harness that `failed` and says nothing in its own format may have said it on standard error.
fn read_logs(fleet: &Fleet, agent: &Agent, failed: bool) -> usage::Report {
    let open = |stream| File::open(fleet.config.log(&agent.name, stream)).map(BufReader::new).ok();
    let mut report =
        agent.harness.usage.zip(open("out")).map(|(format, output)| usage::read(format, output)).unwrap_or_default();
    let last_line = || open("err")?.lines().map_while(Result::ok).filter(|line| !line.trim().is_empty()).last();
    report.error = report.error.or_else(|| failed.then(last_line)?);
    report
}

/// Says how many there were.
pub async fn end_runs(client: &Client, name: &str, parting: Parting<'_>) -> Result<usize, Error> {
    let runs = client.agent(name).await?.runs;
    for slot in &runs {
        let ended = match parting {
            Parting::Fail(why) => client.fail(slot.run, &why.into()).await,
            Parting::Release(why) => client.release(slot.run, &why.into()).await,
        };
        // Any other refusal means that it has ended meanwhile.
        if let Some(error) = ended.err().filter(Error::may_pass) {
            return Err(error);
        }
    }
    Ok(runs.len())
}

/// Taking a slot and giving it back is no change.
async fn changed_the_board(client: &Client, name: &str, task: TaskId, since: Option<i64>) -> Result<bool, Error> {
    use EventKind::{RunCheckpointed, RunClaimed, RunFailed, RunReleased};
    let mut query = Following { after: since.map(|seq| seq.to_string()), limit: Some(limits::PAGE as i64), wait: None };
    while query.after.is_some() {
        let page = client.events(task.board, &query).await?;
        let mut own = page.items.iter().filter(|event| event.actor.as_deref() == Some(name));
        if own.any(|event| !matches!(event.kind, RunClaimed | RunCheckpointed | RunReleased | RunFailed)) {
            return Ok(true);
        }
        query.after = page.next;
    }
    Ok(false)
}

/// Waits for a server that is down, unless the fleet is stopping.
async fn persist<T, Call: Future<Output = Result<T, Error>>>(fleet: &Fleet, call: impl Fn() -> Call) -> Option<T> {
    loop {
        match call().await {
            Err(error) if error.may_pass() => {
                fleet.stopping.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await?
            }
            answer => return answer.ok(),
        }
    }
}

/// What the watchdog of a dead fleet does, as the agent, once the harness is gone.
pub async fn abandon(client: &Client, task: Option<TaskId>) -> Result<()> {
    const WHY: &str = "Its fleet was killed, so its harness was stopped.";
    end_runs(client, &client.me().await?.name, Parting::Fail(WHY)).await?;
    client
        .record_wake(&NewWake {
            task,
            outcome: Some(WakeOutcome::Failed),
            detail: Some(WHY.into()),
            ..NewWake::default()
        })
        .await?;
    Ok(())
}
