//! Making evidence: matched sequential and parallel trials of the planning-review suite.
//!
//! `trial` measures, `ledger` keeps what was measured, `scoring` computes the checks from that, and
//! [`build`] puts every record into the evidence document.

mod build;
mod ledger;
mod scoring;
pub(crate) mod suite;
mod trial;

use std::path::{Path, PathBuf};

use countersign_protocol::{Limits, ReviewMode, Usd};
use countersign_qualification::{
    Case, Configuration, Decimal, EvaluationRun, Execution, Policy, RunStatus, RunUsage, Source, Time, Uuid,
    fingerprint,
};

pub use build::{Built, TrialReport, build, write};
use ledger::{Appender, Entry, Ledger, Started};
use suite::Fixture;
use trial::Bench;

use crate::config::Config;
use crate::{Preparation, Setup};

/// The format holds 1,000 runs a route, and a resumed run needs room too.
const MOST_REPEATS: u64 = 40;

pub struct Evaluation {
    setup: Setup,
    config: Config,
    directory: PathBuf,
    repeats: u64,
    ledger: Ledger,
    /// The cases without a finished set of pairs.
    remaining: Vec<(Preparation, Case)>,
    /// The trials that failed in cases which are finished, and so are not run again.
    pub standing_failures: Vec<TrialReport>,
    pub finished_cases: usize,
}

/// What all remaining trials can use together, by their budgets.
pub struct Forecast {
    pub trials: u64,
    pub endpoint: String,
    pub model: String,
    pub at_most: Limits,
}

pub enum Progress<'a> {
    Starting { case: &'a str, mode: ReviewMode },
    Finished(&'a TrialReport),
}

impl Evaluation {
    /// Refuses a configuration that could never qualify. It calls no model and writes nothing.
    pub fn plan(setup: Setup, directory: &Path, repeats: u64) -> Result<Self, String> {
        let config = setup.read_config().map_err(|cause| cause.detail)?;
        check_can_qualify(&config, repeats)?;
        let ledger = Ledger::read(directory)?;
        let mut evaluation = Self {
            setup,
            config,
            directory: directory.into(),
            repeats,
            ledger,
            remaining: vec![],
            standing_failures: vec![],
            finished_cases: 0,
        };
        for stage in evaluation.config.stages.clone().iter().filter(|stage| stage.workers > 1) {
            evaluation.plan_stage(Preparation::observe(&evaluation.setup, &evaluation.config, stage))?;
        }
        Ok(evaluation)
    }

    fn plan_stage(&mut self, live: Preparation) -> Result<(), String> {
        let earlier: Vec<_> =
            self.ledger.trials.iter().filter(|(started, _)| started.stage.id == live.stage.id).collect();
        let is_comparable = |started: &Started| {
            let (arm, expected) = (&started.run.configuration, self.blank_run(&live, &live.suite.cases[0], 1, 0));
            (&started.stage, started.repeats, started.run.execution) == (&live.stage, self.repeats, expected.execution)
                && Configuration { specialist_concurrency: 1, ..arm.clone() } == expected.configuration
        };
        if !earlier.iter().all(|(started, _)| is_comparable(started)) {
            let directory = self.directory.display();
            return Err(format!(
                "{directory} holds trials of another configuration, build or --repeats, which can't be compared with today's; name a new directory"
            ));
        }
        let oldest = Time::now().0 - Policy::default().maximum_age_days as i64 * 86_400_000_000;
        for case in &live.suite.cases {
            // The gate takes the newest trials, so only a whole set of pairs at the end counts.
            let of_case = earlier.iter().filter(|(started, _)| started.run.case_id == case.case_id);
            let newest: Vec<_> = of_case.rev().take(2 * self.repeats as usize).collect();
            let is_whole = newest.len() as u64 == 2 * self.repeats
                && newest.chunks(2).all(|pair| pair[0].0.run.seed == pair[1].0.run.seed)
                && newest.iter().all(|(_, measured)| measured.as_ref().is_some_and(|it| it.started_at.0 > oldest));
            if is_whole {
                self.finished_cases += 1;
                let reports = newest.iter().map(|(started, measured)| TrialReport::new(started, measured.as_ref()));
                self.standing_failures.extend(reports.filter(|report| !report.faults.is_empty()));
            } else {
                self.remaining.push((live.clone(), case.clone()));
            }
        }
        Ok(())
    }

    pub fn forecast(&self) -> Forecast {
        let mut at_most = Limits { milliseconds: 0, model_calls: 0, tokens: 0, cost_usd: Usd(0), actions: 0 };
        let model = &self.config.model;
        for (live, _) in self.remaining.iter().flat_map(|case| std::iter::repeat_n(case, 2 * self.repeats as usize)) {
            let (budget, calls) = (live.limits(), live.specialists().len() as u64);
            // Each specialist is answered once at most, and no prompt is longer than the context.
            let by_price =
                model.cost(calls * (model.context_tokens - model.output_tokens), calls * model.output_tokens);
            at_most.milliseconds += budget.milliseconds;
            at_most.model_calls += budget.model_calls;
            at_most.tokens += budget.tokens.min(calls * model.context_tokens);
            at_most.cost_usd =
                at_most.cost_usd.plus(by_price.map_or(budget.cost_usd, |cost| cost.min(budget.cost_usd)));
            at_most.actions += calls as u32;
        }
        Forecast {
            trials: self.remaining.len() as u64 * 2 * self.repeats,
            endpoint: model.endpoint(),
            model: model.name.clone(),
            at_most,
        }
    }

    /// Says whether every trial passed. Without `all`, it stops at the first that doesn't.
    pub async fn run(&self, all: bool, progress: impl Fn(Progress)) -> Result<bool, String> {
        let mut ledger = self.ledger.append_to()?;
        let unwritable =
            |error: &dyn std::fmt::Display| format!("can't write in {}: {error}", self.directory.display());
        std::fs::write(self.directory.join("gateway.toml"), &self.config.text).map_err(|error| unwritable(&error))?;
        // A killed run leaves its boards behind.
        let boards = self.directory.join("boards");
        let _ = std::fs::remove_dir_all(&boards);
        let mut bench = Bench::open(self.setup.clone(), &boards).await.map_err(|error| unwritable(&error))?;
        let passed = self.run_trials(&mut ledger, &mut bench, all, progress).await;
        bench.close().await;
        let _ = std::fs::remove_dir_all(&boards);
        passed
    }

    async fn run_trials(
        &self,
        ledger: &mut Appender,
        bench: &mut Bench,
        all: bool,
        progress: impl Fn(Progress),
    ) -> Result<bool, String> {
        let mut passed = true;
        for (live, case) in self.remaining.iter().flat_map(|case| std::iter::repeat_n(case, self.repeats as usize)) {
            let (seed, fixture) = (ledger.next_seed(), Fixture::named(&case.case_id).ok_or("a case has no fixture")?);
            // Parallel goes first, so that a model that is still warming up can't flatter it.
            for (mode, workers) in [(ReviewMode::Parallel, live.workers()), (ReviewMode::Sequential, 1)] {
                if self.setup.preparation(live.stage()).as_ref().ok() != Some(live) {
                    return Err("the gateway file changed during the trials; restore it, and run this again".into());
                }
                progress(Progress::Starting { case: fixture.id, mode });
                let started = Started {
                    stage: live.stage.clone(),
                    repeats: self.repeats,
                    run: self.blank_run(live, case, workers, seed),
                };
                ledger.append(Entry::Started(Box::new(started.clone())))?;
                let measured =
                    bench.measure(fixture, live.stage(), &started.run).await.map_err(|problem| problem.detail)?;
                let report = TrialReport::new(&started, Some(&measured));
                ledger.append(Entry::Finished { run_id: started.run.run_id, measurements: Box::new(measured) })?;
                progress(Progress::Finished(&report));
                passed &= report.faults.is_empty();
                if !passed && !all {
                    return Ok(false);
                }
            }
        }
        Ok(passed)
    }

    fn blank_run(&self, live: &Preparation, case: &Case, workers: u32, seed: u64) -> EvaluationRun {
        let (mut observation, now) = (live.observation.clone(), Time::now());
        if self.setup.preparer.is_some() && observation.source == Source::Production {
            observation.source = Source::Injected;
        }
        let unknown = RunUsage {
            input_tokens: None,
            output_tokens: None,
            model_calls: None,
            proposed_actions: None,
            reported_cost_usd: None,
            elapsed_seconds: Decimal::new(0_u8, 0),
        };
        EvaluationRun {
            schema_version: Default::default(),
            run_id: Uuid::random(),
            suite_id: live.suite.suite_id.clone(),
            suite_fingerprint: fingerprint(&live.suite),
            case_id: case.case_id.clone(),
            fixture_digest: case.fixture_digest.clone(),
            seed: seed.into(),
            execution: if observation.source == Source::Production {
                Execution::LiveModel
            } else {
                Execution::Deterministic
            },
            configuration: Configuration { specialist_concurrency: workers.into(), ..live.configuration.clone() },
            runtime_observation: Some(observation),
            started_at: now,
            finished_at: now,
            checks: vec![],
            usage: unknown,
            budget: live.limits().into(),
            status: RunStatus::Incomplete,
            session_id: None,
        }
    }
}

fn check_can_qualify(config: &Config, repeats: u64) -> Result<(), String> {
    if !(Policy::default().minimum_repeats..=MOST_REPEATS).contains(&repeats) {
        return Err(format!("--repeats must be from 3, which the gate asks for, to {MOST_REPEATS}"));
    }
    config.model.key()?;
    let lacks = [
        (
            !config.model.is_priced(),
            "it has no prices (set usd_per_million_input and usd_per_million_output; 0 for a local model)",
        ),
        (config.declared.model_revision.is_none(), "it declares no model_revision (set it under [declared])"),
        (config.stages.iter().all(|stage| stage.workers < 2), "no stage has two or more workers"),
    ];
    let lacks: Vec<&str> = lacks.iter().filter_map(|(lacking, what)| lacking.then_some(*what)).collect();
    if lacks.is_empty() {
        Ok(())
    } else {
        Err(format!("this configuration could never qualify: {}", lacks.join(", and ")))
    }
}
