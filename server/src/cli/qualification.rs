use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use countersign_gateway::evaluation::{self, Built, TrialReport};
use countersign_gateway::{EVIDENCE_VARIABLE, route_status};
use countersign_protocol::text::{change, count, grouped, listed, seconds};
use countersign_protocol::{CaseResult, RouteStatus, TrialSummary, Usage, Usd};
use countersign_qualification::{ReviewQualification, ReviewQualifications, Time, assess, file, fingerprint};
use serde_json::{Value, json};

use super::terminal::{say, table};

#[derive(clap::Subcommand)]
#[command(after_help = "Both exit with 0 if every route qualifies, 1 if one doesn't, and 2 if the input is invalid.")]
pub enum Command {
    /// Write every trial of a ledger into an evidence file, and report on it
    Build {
        /// The directory that `countersign evaluate` wrote
        #[arg(value_name = "DIR")]
        directory: PathBuf,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Judge an evidence file by the gate alone: no file checks, and no live runtime
    Assess {
        file: PathBuf,
        /// Judge it as of this time, such as 2027-01-02T12:00:00Z [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<Time>,
    },
}

pub fn run(command: Command, json: bool) -> Result<bool> {
    match command {
        Command::Build { directory, out } => build(&directory, &out),
        Command::Assess { file, at } => {
            ensure!(!file.is_dir(), "{} is a directory; give the file that qualification build wrote", file.display());
            let opened = File::open(&file).with_context(|| format!("can't read {}", file.display()))?;
            let (document, now) =
                (file::read(opened).map_err(|refusal| Error::msg(refusal.detail))?, at.unwrap_or_else(Time::now));
            if !json {
                return Ok(report(&document, now));
            }
            let routes: Vec<Value> = document.routes.iter().map(|route| verdict(route, now)).collect();
            say(json!({"routes": routes}).to_string());
            Ok(routes.iter().all(|route| route["qualified"] == true))
        }
    }
}

fn verdict(route: &ReviewQualification, now: Time) -> Value {
    let assessment = assess(route, now);
    json!({
        "qualified": assessment.qualified(),
        "reasons": assessment.reasons.iter().map(|reason| &reason.code).collect::<Vec<_>>(),
        "suite_fingerprint": assessment.suite_fingerprint,
        "sequential_fingerprint": fingerprint(&route.sequential),
        "parallel_fingerprint": fingerprint(&route.parallel),
        "workers": route.parallel.specialist_concurrency,
        "expires_at": assessment.expires_at,
        "selected_runs": assessment.selected().map(|run| run.run_id).collect::<Vec<_>>(),
    })
}

fn build(directory: &Path, out: &Path) -> Result<bool> {
    ensure!(!directory.is_file(), "{} is a file; give the directory that evaluate wrote", directory.display());
    let Built { ledger, lines, digest, trials, document } = evaluation::build(directory).map_err(Error::msg)?;
    let total = trials.iter().fold(Usage::NOTHING, |sum, trial| sum.plus(trial.usage));
    say(format!("From {}: {lines} lines, the last with SHA-256 {digest}.", ledger.display()));
    if let (Some(first), Some(last)) = (trials.first(), trials.last()) {
        say(format!(
            "{}, the first begun at {} and the last at {}. In all: {}.",
            count(trials.len(), "trial"),
            first.started_at,
            last.started_at,
            spent(total)
        ));
    }
    let failed: Vec<String> = trials.iter().filter(|trial| !trial.faults.is_empty()).map(describe).collect();
    if !failed.is_empty() {
        say(format!("\nTrials that did not pass:\n{}", failed.join("\n")));
    }
    let Some(document) = document else {
        say("\nNothing was written: evidence needs at least 6 trials of each stage.");
        return Ok(false);
    };
    evaluation::write(&document, out).map_err(Error::msg)?;
    say("");
    let qualifies = report(&document, Time::now());
    say(match qualifies {
        true => format!(
            "Wrote {}. To install it, put it outside every project and give its absolute path in {EVIDENCE_VARIABLE}.",
            out.display()
        ),
        false => format!(
            "Wrote {}. A route that doesn't qualify admits nothing, and its reviews stay sequential.",
            out.display()
        ),
    });
    Ok(qualifies)
}

fn spent(usage: Usage) -> String {
    format!(
        "{} tokens, cost {}",
        usage.tokens().map_or("unknown".into(), grouped),
        usage.cost_usd.map_or("unknown".into(), Usd::shown)
    )
}

/// One line for a trial, and one under it for each fault.
pub fn describe(TrialReport { stage, case, mode, milliseconds, usage, faults, .. }: &TrialReport) -> String {
    let outcome = if faults.is_empty() { "passed" } else { "FAILED" };
    let faults: String = faults.iter().map(|fault| format!("\n          {fault}")).collect();
    format!(
        "  {outcome}  {:<29} {:<10} {:>7}  {}{faults}",
        format!("{stage}/{case}"),
        mode.to_string(),
        seconds(*milliseconds),
        spent(*usage)
    )
}

/// Says whether every route qualifies.
fn report(document: &ReviewQualifications, now: Time) -> bool {
    let mut all_qualify = true;
    for (number, route) in (1..).zip(&document.routes) {
        let (status, declared) = (route_status(route, now), &route.sequential);
        say(format!(
            "Route {number}: stage {}, {} workers, suite {}",
            listed(&status.stage),
            status.workers,
            status.suite
        ));
        say(format!(
            "Observed: {} through {}, on {}",
            declared.request_model, declared.openhands_version, declared.platform
        ));
        say(format!(
            "Declared: revision {}, {}, precision {}\n",
            listed(&declared.model_revision),
            listed(&declared.hardware),
            declared.precision
        ));
        say(cases(&status) + "\n");
        let earlier = |it: &TrialSummary| {
            [it.case.clone(), it.mode.to_string(), it.finished_at.to_string(), outcome(it), it.standing.clone()]
        };
        if status.attempts.iter().any(|attempt| !attempt.counted) {
            let rows = status.attempts.iter().filter(|attempt| !attempt.counted).map(earlier);
            say(table(["EARLIER ATTEMPT", "ARM", "FINISHED", "OUTCOME", ""], rows) + "\n");
        }
        match status.expires_at.filter(|_| status.qualified) {
            Some(expiry) => say(format!("It qualifies, until {expiry}.\n")),
            None => say(format!(
                "It does not qualify:\n{}",
                status.reasons.iter().map(|it| format!("  {} ({})\n", it.detail, it.code)).collect::<String>()
            )),
        }
        all_qualify &= status.qualified;
    }
    all_qualify
}

fn outcome(trial: &TrialSummary) -> String {
    match &trial.failed_checks[..] {
        _ if trial.interrupted => "interrupted".into(),
        [] => "passed".into(),
        failed => format!("failed {}", listed(failed)),
    }
}

fn cases(status: &RouteStatus) -> String {
    let mut names: Vec<&String> = status.attempts.iter().filter(|it| it.counted).map(|it| &it.case).collect();
    names.sort();
    names.dedup();
    let row = |name: &String| {
        let counted = || status.attempts.iter().filter(|it| it.counted && it.case == *name);
        let quality = format!(
            "{} of {}",
            counted().filter(|it| !it.interrupted && it.failed_checks.is_empty()).count(),
            counted().count()
        );
        let cost =
            counted().fold(Usage::NOTHING, |sum, it| sum.plus(it.usage)).cost_usd.map_or("unknown".into(), Usd::shown);
        let Some(CaseResult { pairs, changes, .. }) = status.cases.iter().find(|case| case.case == *name) else {
            return [name.clone(), quality, cost, "-".into(), "-".into(), "-".into(), "can't be compared".into()];
        };
        let pairs: Vec<String> = pairs
            .iter()
            .map(|[sequential, parallel]| format!("{} → {}", seconds(*sequential), seconds(*parallel)))
            .collect();
        [
            name.clone(),
            quality,
            cost,
            change(changes.latency),
            change(changes.tokens),
            change(changes.cost),
            pairs.join(", "),
        ]
    };
    let allowed = status.thresholds;
    let needs = [
        "(at most)".into(),
        "all".into(),
        String::new(),
        change(allowed.latency),
        change(allowed.tokens),
        change(allowed.cost),
        String::new(),
    ];
    table(
        ["CASE", "PASSED", "SPENT", "LATENCY", "TOKENS", "COST", "PAIRS, SEQUENTIAL → PARALLEL"],
        names.into_iter().map(row).chain([needs]),
    )
}
