//! Working out exactly what a review would send. Preview, consent and dispatch each do it from scratch.

use std::collections::BTreeMap;

use countersign_board::Caller;
use countersign_protocol::rules::Proposal;
use countersign_protocol::text::{grouped, sha256};
use countersign_protocol::{
    Artifact, Basis, Cause, Code, NewArtifact, Plan, Problem, ReviewMode, ReviewScope, Task, TaskId, Timestamp,
};
use countersign_qualification::fingerprint;

use crate::config::{Config, DEFAULT_STAGE};
use crate::model::Model;
use crate::snapshot::Snapshot;
use crate::{Gateway, Preparation, specialists, tokens};

#[derive(Clone)]
pub(crate) struct Wanted {
    pub subject: TaskId,
    pub scope: ReviewScope,
    pub mode: ReviewMode,
    /// For a retry: these of the stage's specialists.
    pub only: Option<Vec<String>>,
    /// For a resume: admitted work is left alone, whatever has become of its evidence.
    pub admitted: Option<Plan>,
}

pub(crate) struct Prepared {
    pub plan: Plan,
    pub snapshot: Snapshot,
    /// By specialist.
    pub instructions: BTreeMap<String, String>,
    pub model: Model,
}

/// The part of a plan that admission decides.
struct Schedule {
    workers: u32,
    limits: countersign_protocol::Limits,
    expires_at: Option<Timestamp>,
    evidence: String,
}

impl Wanted {
    pub fn new(subject: TaskId, scope: ReviewScope, mode: ReviewMode) -> Self {
        Self { subject, scope, mode, only: None, admitted: None }
    }

    /// What would give this plan again, if nothing has changed.
    pub fn again(plan: &Plan) -> Self {
        let scope = ReviewScope { stage: Some(plan.stage.clone()), send_rows: plan.send_rows };
        // A parallel plan is of the whole stage, so that a specialist added since changes its identity.
        let only =
            (plan.mode == ReviewMode::Sequential).then(|| plan.specialists.iter().map(|it| it.name.clone()).collect());
        Self { only, ..Self::new(plan.subject, scope, plan.mode) }
    }
}

impl Prepared {
    pub fn proposal(self) -> Proposal {
        let texts = self.instructions.into_iter().chain([(self.plan.snapshot.name.clone(), self.snapshot.text)]);
        Proposal { plan: self.plan, texts: texts.map(|(name, text)| NewArtifact { name, text }).collect() }
    }
}

pub(crate) fn sentences(causes: &[Cause]) -> String {
    const SHOWN: usize = 4;
    let more = (causes.len() > SHOWN).then(|| format!("There are {} more causes.", causes.len() - SHOWN));
    causes.iter().take(SHOWN).map(|cause| cause.detail.clone()).chain(more).collect::<Vec<_>>().join(" ")
}

pub(crate) fn not_admitted(causes: Vec<Cause>) -> Problem {
    Code::NotAdmitted.because(sentences(&causes))
}

impl Gateway {
    /// It calls no model.
    pub(crate) async fn prepare(
        &self,
        caller: &Caller,
        wanted: Wanted,
    ) -> Result<Result<Prepared, Vec<Cause>>, Problem> {
        let (task, artifacts) = self.board.task_with_work(caller, wanted.subject).await?;
        let now = self.board.now().await?;
        self.off_thread(move |gateway| gateway.plan(&wanted, &task, &artifacts, now)).await
    }

    fn plan(
        &self,
        wanted: &Wanted,
        task: &Task,
        artifacts: &BTreeMap<String, String>,
        now: Timestamp,
    ) -> Result<Prepared, Vec<Cause>> {
        let config = self.setup.read_config().map_err(|cause| vec![cause])?;
        let stage =
            config.stage(wanted.scope.stage.as_deref().unwrap_or(DEFAULT_STAGE)).map_err(|cause| vec![cause])?;
        let live = Preparation::observe(&self.setup, &config, stage);
        let asked = stage
            .specialists
            .iter()
            .filter(|name| wanted.only.as_ref().is_none_or(|only| only.contains(&name.to_string())));
        let instructions: Vec<(String, String)> =
            asked.map(|name| (name.to_string(), specialists::instructions(&config.catalog[name]))).collect();

        let sized = Snapshot::take(task, artifacts, wanted.scope.send_rows).and_then(|snapshot| {
            let longest =
                instructions.iter().map(|(_, text)| tokens::at_most([text, &snapshot.text])).max().unwrap_or_default();
            check_size(longest, &config, &live).map(|()| (snapshot, longest))
        });
        let model = Model::new(self, config.model.clone()).map_err(|detail| Cause::new("key_missing", detail));
        let ((snapshot, input_tokens), model, schedule) =
            match (sized, model, self.schedule(wanted, &config, &live, now)) {
                (Ok(sized), Ok(model), Ok(schedule)) => (sized, model, schedule),
                (sized, model, schedule) => {
                    return Err(schedule.err().into_iter().flatten().chain(sized.err()).chain(model.err()).collect());
                }
            };

        let artifact = |name: &str, text: &str| Artifact { name: name.into(), sha256: sha256(text), bytes: text.len() };
        let specialists: Vec<Artifact> = instructions.iter().map(|(name, text)| artifact(name, text)).collect();
        let basis = BTreeMap::from([
            (Basis::Snapshot, snapshot.digest()),
            (Basis::Specialists, fingerprint(&(&stage.id, &specialists)).to_string()),
            (Basis::Runtime, fingerprint(&live.observation).to_string()),
            (Basis::Declared, fingerprint(&config.declared).to_string()),
            (Basis::Limits, fingerprint(&(schedule.workers, schedule.limits)).to_string()),
            (Basis::Evidence, schedule.evidence),
        ]);
        let plan = Plan {
            identity: fingerprint(&(task.id, &basis)).to_string(),
            basis,
            subject: task.id,
            stage: stage.id.to_string(),
            mode: wanted.mode,
            workers: schedule.workers,
            limits: schedule.limits,
            endpoint: config.model.endpoint(),
            model: config.model.name.clone(),
            specialists,
            snapshot: artifact("snapshot", &snapshot.text),
            contents: snapshot.contents.clone(),
            send_rows: wanted.scope.send_rows,
            input_tokens,
            evidence_expires_at: schedule.expires_at,
        };
        Ok(Prepared { plan, snapshot, instructions: instructions.into_iter().collect(), model })
    }

    fn schedule(
        &self,
        wanted: &Wanted,
        config: &Config,
        live: &Preparation,
        now: Timestamp,
    ) -> Result<Schedule, Vec<Cause>> {
        let unproven = |workers| Schedule { workers, limits: live.limits(), expires_at: None, evidence: String::new() };
        Ok(match (wanted.mode, &wanted.admitted) {
            (_, Some(plan)) => Schedule {
                workers: plan.workers,
                limits: plan.limits,
                expires_at: plan.evidence_expires_at,
                evidence: plan.basis[&Basis::Evidence].clone(),
            },
            (ReviewMode::Sequential, None) => unproven(1),
            // A trial makes evidence, so it can't have any. The operator approved its spending.
            (ReviewMode::Parallel, None) if self.trial.is_some() => unproven(live.workers()),
            (ReviewMode::Parallel, None) => {
                let admitted = self.setup.admission(self.setup.read_evidence(Some(config)).as_ref(), live, now)?;
                Schedule {
                    workers: admitted.workers,
                    limits: admitted.limits,
                    expires_at: Some(admitted.expires_at),
                    evidence: admitted.evidence,
                }
            }
        })
    }
}

fn check_size(input_tokens: u64, config: &Config, live: &Preparation) -> Result<(), Cause> {
    let (context, output) = (config.model.context_tokens, config.model.output_tokens);
    let (limit, name) = (context, "the model's context limit").min((live.limits().tokens, "the stage's budget"));
    if input_tokens + output <= limit {
        return Ok(());
    }
    let [input, output, limit] = [input_tokens, output, limit].map(grouped);
    let detail = format!(
        "The analysis takes up to {input} tokens and its answer {output}, but {name} is {limit}. Nothing is ever cut: send less, or have an operator raise the limit."
    );
    Err(Cause::new("too_large", detail))
}
