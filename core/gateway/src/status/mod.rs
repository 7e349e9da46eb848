//! The operator's question: can we run in parallel now, and if not, what do I do?

mod route;

use std::time::{Duration, Instant};

use countersign_board::Caller;
use countersign_protocol::text::seconds;
use countersign_protocol::*;
use countersign_qualification::{ReviewQualification, assess, file, fingerprint};

pub use route::route_status;

use crate::model::{Model, Prompt};
use crate::plan::not_admitted;
use crate::{Gateway, Preparation, admission};

const RECENT_REVIEWS: usize = 20;

impl Gateway {
    pub async fn status(&self, caller: &Caller) -> Result<GatewayStatus, Problem> {
        let reviews = self.board.advisory_reviews(caller, RECENT_REVIEWS).await?;
        let now = self.board.now().await?;
        self.off_thread(move |gateway| gateway.status_at(&reviews, now)).await
    }

    /// The same without the recent reviews, for whoever is on the server's own machine.
    pub async fn status_on_this_machine(&self, now: Timestamp) -> Result<GatewayStatus, Problem> {
        self.off_thread(move |gateway| gateway.status_at(&[], now)).await
    }

    /// Makes one tiny call, and says how it went.
    pub async fn test_connection(&self, caller: &Caller) -> Result<String, Problem> {
        caller.require_operator_in_person("Testing the connection")?;
        let config =
            self.off_thread(|gateway| gateway.setup.read_config()).await?.map_err(|cause| not_admitted(vec![cause]))?;
        let model = Model::new(self, config.model).map_err(|why| Code::NotAdmitted.because(why))?;
        let instructions = r#"This tests the connection. Answer with this JSON: {"summary": "ok", "items": []}"#.into();
        let began = Instant::now();
        let reply = model
            .complete(&Prompt { instructions, material: "Hello.".into(), seed: Some(1) }, Duration::from_secs(60))
            .await;
        reply.content.map_err(|fault| Code::NotAdmitted.because(fault.cause))?;
        let usage = match (reply.usage.tokens(), reply.usage.cost_usd) {
            (Some(tokens), Some(cost)) => format!("It used {tokens} tokens, for {}.", cost.shown()),
            (Some(tokens), None) => format!("It used {tokens} tokens. Without prices, its cost is unknown."),
            (None, _) => "It reports no usage, so it can't qualify for parallel reviews.".into(),
        };
        Ok(format!(
            "{} answered in {}. {usage}",
            reply.model.unwrap_or(model.config.name),
            seconds(began.elapsed().as_millis() as u64)
        ))
    }

    fn status_at(&self, reviews: &[(TaskId, Advisory)], now: Timestamp) -> GatewayStatus {
        let (setup, config) = (&self.setup, self.setup.read_config());
        let evidence = setup.read_evidence(config.as_ref().ok());
        let document = evidence.as_ref().and_then(|read| read.as_ref().ok());
        let refusal = evidence.as_ref().and_then(|read| read.as_ref().err());
        let stage = |live: Preparation| {
            let admitted = setup.admission(evidence.as_ref(), &live, now);
            let index = document.and_then(|document| {
                admission::matching(document, &live).map_or_else(|nearest| nearest, |all| all.first().copied())
            });
            let route = document.zip(index).map(|(document, index)| &document.routes[index]);
            let offer = admitted.as_ref().ok();
            StageStatus {
                stage: live.stage().into(),
                specialists: live.specialists().iter().map(ToString::to_string).collect(),
                parallel: offer.is_some(),
                workers: offer.map_or(1, |offer| offer.workers),
                limits: offer.map_or(live.limits(), |offer| offer.limits),
                expires_at: offer.map(|offer| offer.expires_at),
                route: index,
                runtime: admission::facts(route, &live),
                drift: route.and_then(|route| drift(route, &live, reviews, now)),
                causes: admitted.err().unwrap_or_default(),
            }
        };
        let summary = |(review, advisory): &(TaskId, Advisory)| ReviewSummary {
            review: *review,
            mode: advisory.plan.mode,
            state: advisory.state,
            milliseconds: advisory.elapsed_milliseconds(now),
            usage: advisory.usage(),
        };
        GatewayStatus {
            checked_at: now,
            model: config.as_ref().ok().map(|config| ModelStatus {
                endpoint: config.model.endpoint(),
                name: config.model.name.clone(),
                provider: config.model.provider_name().into(),
                context_tokens: config.model.context_tokens,
                output_tokens: config.model.output_tokens,
                priced: config.model.is_priced(),
            }),
            configuration_fault: match &config {
                Ok(config) => config.model.key().err(),
                Err(cause) => self.is_configured().then(|| cause.detail.clone()),
            },
            evidence: EvidenceStatus {
                state: match &evidence {
                    None => EvidenceState::Unconfigured,
                    Some(Err(_)) => EvidenceState::Refused,
                    Some(Ok(_)) => EvidenceState::Loaded,
                },
                cause: refusal.map(|refusal| refusal.cause),
                detail: refusal.map(|refusal| refusal.detail.clone()),
                path: setup.evidence.as_ref().map(|path| path.display().to_string()),
                rewritable_by_server: setup
                    .evidence
                    .as_deref()
                    .filter(|path| path.exists())
                    .map(file::is_rewritable_by_us),
                injected: setup.preparer.is_some(),
            },
            stages: config
                .iter()
                .flat_map(|config| config.stages.iter().map(|it| stage(Preparation::observe(setup, config, it))))
                .collect(),
            routes: document
                .iter()
                .flat_map(|document| &document.routes)
                .map(|route| route_status(route, now.into()))
                .collect(),
            reviews: reviews.iter().map(summary).collect(),
        }
    }
}

/// Whether real parallel reviews on this runtime are still as much faster than the sequential trials
/// as the policy asks.
fn drift(
    route: &ReviewQualification,
    live: &Preparation,
    reviews: &[(TaskId, Advisory)],
    now: Timestamp,
) -> Option<Drift> {
    let runtime = fingerprint(&live.observation).to_string();
    let is_comparable = |it: &&Advisory| {
        (it.plan.mode, it.plan.stage.as_str(), &it.plan.basis[&Basis::Runtime])
            == (ReviewMode::Parallel, live.stage(), &runtime)
            && matches!(it.state, AdvisoryState::Done | AdvisoryState::Stopped)
    };
    let real: Vec<&Advisory> = reviews.iter().map(|(_, advisory)| advisory).filter(is_comparable).collect();
    let (complete, incomplete): (Vec<&Advisory>, Vec<_>) =
        real.iter().partition(|it| it.calls.iter().all(|call| call.state == CallState::Done));
    let pace = |work: Vec<(f64, f64)>| {
        let (seconds, tokens) = work.iter().fold((0.0, 0.0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
        (seconds > 0.0 && tokens > 0.0).then(|| seconds / tokens)
    };
    let today = pace(
        complete
            .iter()
            .filter_map(|it| Some((it.milliseconds as f64 / 1000.0, it.spent.output_tokens? as f64)))
            .collect(),
    );
    let trials = assess(route, now.into()).comparisons;
    let baseline = pace(
        trials.iter().map(|case| (route::total(&case.sequential), case.sequential.output_tokens as f64)).collect(),
    );
    let change = today.zip(baseline).map(|(today, baseline)| today / baseline - 1.0);
    (!real.is_empty()).then(|| Drift {
        reviews: real.len() as u32,
        incomplete: incomplete.len() as u32,
        latency_percent: change.map(|change| (change * 100.0).round() as i64),
        matches: incomplete.is_empty()
            && change.is_some_and(|change| change <= -route.policy.minimum_latency_reduction.approximate()),
    })
}
