use std::path::PathBuf;

use anyhow::{Error, Result};
use countersign_gateway::Setup;
use countersign_gateway::evaluation::{Evaluation, Forecast, Progress};
use countersign_protocol::text::{count, grouped};
use indicatif::{ProgressBar, ProgressStyle};

use super::qualification::describe;
use super::terminal::{confirm, say};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if every trial passed, 1 if one failed or you declined, and 2 on any other error."
)]
pub struct Options {
    /// The TOML file that the server uses
    #[arg(long, env = "COUNTERSIGN_GATEWAY", value_name = "FILE")]
    gateway: PathBuf,
    /// The directory for the ledger. Name it again to resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Pairs of trials for each case
    #[arg(long, default_value_t = 3)]
    repeats: u64,
    /// Go on after a trial has failed
    #[arg(long)]
    all: bool,
    /// Agree to the spending without being asked
    #[arg(long)]
    yes: bool,
}

pub async fn run(Options { gateway, out, repeats, all, yes }: Options) -> Result<bool> {
    let evaluation =
        Evaluation::plan(Setup { config: Some(gateway), ..Setup::default() }, &out, repeats).map_err(Error::msg)?;
    let Forecast { trials, endpoint, model, at_most } = evaluation.forecast();
    let next = format!("countersign qualification build {} --out FILE", out.display());
    if evaluation.finished_cases > 0 {
        say(format!(
            "{} already finished in {}, and not run again.",
            count(evaluation.finished_cases, "case"),
            out.display()
        ));
    }
    let is_spoiled = !evaluation.standing_failures.is_empty();
    evaluation.standing_failures.iter().for_each(|trial| say(describe(trial)));
    if is_spoiled && (!all || trials == 0) {
        say(
            "A finished case has a failed trial, so these trials can't qualify. Correct the cause, and name a new directory.",
        );
        return Ok(false);
    } else if trials == 0 {
        say(format!("Nothing is left to run. Next:\n\n  {next}"));
        return Ok(true);
    }

    say(format!("{trials} trials of {model}, at {endpoint}. They send only synthetic analyses.\n"));
    say(format!(
        "At most: {}, {} tokens, {} calls and {} minutes.",
        at_most.cost_usd.shown(),
        grouped(at_most.tokens),
        at_most.model_calls,
        at_most.milliseconds.div_ceil(60_000)
    ));
    if !yes && !confirm("Spend up to that?")? {
        say("Nothing was spent.");
        return Ok(false);
    }
    say("");

    let bar = ProgressBar::new(trials)
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len}  {elapsed}, about {eta} left  {msg}")?);
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    let progress = |progress: Progress| match progress {
        Progress::Starting { case, mode } => bar.set_message(format!("{case}, {mode}")),
        Progress::Finished(trial) => {
            bar.suspend(|| say(describe(trial)));
            bar.inc(1);
        }
    };
    let passed = evaluation.run(all, progress).await;
    bar.finish_and_clear();
    let passed = passed.map_err(Error::msg)? && !is_spoiled;
    say(match (passed, all) {
        (true, _) => format!("\nEvery trial passed its checks. To compare the arms and write the evidence:\n\n  {next}"),
        (false, true) => format!("\nSome trials failed, and the ledger keeps them. For the report:\n\n  {next}"),
        (false, false) => "\nStopped at a failed trial, which the ledger keeps. Run this again for fresh pairs of that case, or add --all to go on past failures.".into(),
    });
    Ok(passed)
}
