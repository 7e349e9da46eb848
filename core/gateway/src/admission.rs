//! Whether a stage may run in parallel now.

use std::collections::BTreeSet;

use countersign_protocol::text::{listed, sha256};
use countersign_protocol::{Cause, Limits, RuntimeFact, Timestamp};
use countersign_qualification::{
    Assessment, ReviewQualification, ReviewQualifications, Standing, assess, file, fingerprint,
};

use crate::{EVIDENCE_VARIABLE, Preparation, Setup};

const MAKE_NEW: &str = "run countersign evaluate again";

pub struct Admission {
    pub workers: u32,
    pub limits: Limits,
    pub expires_at: Timestamp,
    /// Names what the decision rests on. If it differs at dispatch, the consent is void.
    pub evidence: String,
}

/// An embedding program's own source of admissions. It is trusted, and is asked at each preview,
/// consent and dispatch. The gateway still holds it to the stage's workers and limits.
pub trait ParallelReviewPreparer: Send + Sync {
    fn prepare(&self, preparation: &Preparation, now: Timestamp) -> Result<Admission, Vec<Cause>>;
}

impl Setup {
    /// `evidence` is the operator's file, freshly read.
    pub(crate) fn admission(
        &self,
        evidence: Option<&Result<ReviewQualifications, file::Refusal>>,
        live: &Preparation,
        now: Timestamp,
    ) -> Result<Admission, Vec<Cause>> {
        let admission = match (&self.preparer, evidence) {
            (Some(preparer), _) => preparer.prepare(live, now)?,
            (None, Some(Ok(document))) => admit(document, live, now)?,
            (None, Some(Err(refusal))) => return Err(vec![Cause::new(refusal.cause.to_string(), &refusal.detail)]),
            (None, None) => {
                let detail = format!(
                    "No evidence is installed. An operator makes it with countersign evaluate, and names the file in {EVIDENCE_VARIABLE}."
                );
                return Err(vec![Cause::new("evidence_unconfigured", detail)]);
            }
        };
        let (limits, calls) = (admission.limits.least(live.limits()), live.specialists().len() as u32);
        let cause = if admission.expires_at <= now {
            expired()
        } else if !(2..=live.workers()).contains(&admission.workers) {
            Cause::new(
                "workers",
                format!("The evidence is for {} workers, and the stage allows {}.", admission.workers, live.workers()),
            )
        } else if limits.actions.min(limits.model_calls) < calls {
            Cause::new("budget", format!("The evidence's budget doesn't allow the stage's {calls} calls."))
        } else {
            return Ok(Admission { limits, ..admission });
        };
        Err(vec![cause])
    }
}

fn expired() -> Cause {
    Cause::new("expired", format!("The evidence has expired. To renew it, {MAKE_NEW}."))
}

/// The routes for a stage that match the live runtime, or else the one that comes nearest. By index.
pub(crate) fn matching(document: &ReviewQualifications, live: &Preparation) -> Result<Vec<usize>, Option<usize>> {
    let runtime = fingerprint(&live.observation);
    let for_stage = || {
        document
            .routes
            .iter()
            .enumerate()
            .filter(|(_, route)| route.is_for_stage(&live.stage.workflow_id, &live.stage.id))
    };
    let matches: Vec<usize> =
        for_stage().filter(|(_, route)| route.is_for_runtime(&runtime)).map(|(index, _)| index).collect();
    let nearest = || for_stage().min_by_key(|(_, route)| changed_facts(route, live).len()).map(|(index, _)| index);
    if matches.is_empty() { Err(nearest()) } else { Ok(matches) }
}

pub(crate) fn facts(route: Option<&ReviewQualification>, live: &Preparation) -> Vec<RuntimeFact> {
    live.facts(route.and_then(|route| {
        let own = route
            .runs
            .iter()
            .rev()
            .find(|run| run.configuration == route.sequential && run.runtime_observation.is_some());
        Some((own?.runtime_observation.as_ref()?, &route.sequential))
    }))
}

fn changed_facts(route: &ReviewQualification, live: &Preparation) -> Vec<String> {
    facts(Some(route), live).into_iter().filter(RuntimeFact::has_changed).map(|fact| fact.name).collect()
}

fn changed_since_trials(code: &str, route: &ReviewQualification, live: &Preparation) -> Cause {
    let what =
        Some(listed(changed_facts(route, live))).filter(|names| !names.is_empty()).unwrap_or_else(|| "runtime".into());
    Cause::new(code, format!("The {what} changed since the trials. Restore that, or {MAKE_NEW}."))
}

/// Judges a document that the caller trusts, as the gateway judges the operator's file.
pub fn admit(document: &ReviewQualifications, live: &Preparation, now: Timestamp) -> Result<Admission, Vec<Cause>> {
    let stage = live.stage();
    let route = match matching(document, live).as_deref() {
        Ok([only]) => &document.routes[*only],
        Ok(several) => {
            let detail = format!(
                "{} routes match the stage {stage} on this runtime, which is ambiguous. Leave one in the file.",
                several.len()
            );
            return Err(vec![Cause::new("ambiguous", detail)]);
        }
        Err(Some(nearest)) => {
            return Err(vec![changed_since_trials("runtime_changed", &document.routes[*nearest], live)]);
        }
        Err(None) => {
            return Err(vec![Cause::new(
                "no_route",
                format!("The evidence has no route for the stage {stage}. To make one, {MAKE_NEW}."),
            )]);
        }
    };
    let assessment = assess(route, now.into());
    let causes = objections(route, &assessment, live);
    let (Some(expires_at), true) = (assessment.expires_at, causes.is_empty()) else { return Err(causes) };

    let mut selected: Vec<_> = assessment.selected().collect();
    selected.sort_by_key(|run| run.run_id);
    let retained = selected.iter().filter(|run| run.case_id == route.case_id).map(|run| run.budget.limits());
    Ok(Admission {
        workers: route.parallel.specialist_concurrency as u32,
        limits: retained.fold(live.limits(), Limits::least),
        expires_at: expires_at.into(),
        // Of what was parsed, so that reformatting the file leaves it alone.
        evidence: sha256(
            serde_json::to_vec(&(&route.policy, &route.case_id, selected)).expect("evidence is plain data"),
        ),
    })
}

fn objections(route: &ReviewQualification, assessment: &Assessment, live: &Preparation) -> Vec<Cause> {
    let mut causes = Vec::new();
    let retained = route.case().map(|case| BTreeSet::from_iter(&case.specialist_ids)).unwrap_or_default();
    if retained != BTreeSet::from_iter(live.specialists()) {
        causes.push(Cause::new(
            "specialists_changed",
            format!("The trials were of {}, and the stage has other specialists now.", listed(retained)),
        ));
    } else if route.suite != live.suite {
        causes.push(Cause::new(
            "suite_unmaintained",
            format!("The trials' suite is not the one that this build maintains, so {MAKE_NEW}."),
        ));
    }
    if route.sequential != live.configuration {
        causes.push(changed_since_trials("declaration_changed", route, live));
    }
    if let loosened @ [_, ..] = &route.policy.loosened()[..] {
        causes.push(Cause::new(
            "policy_loosened",
            format!("The route's policy is looser than the default, in {}.", listed(loosened)),
        ));
    }
    // Old trials show up as too few in every case, which would bury the one cause.
    let is_shortage = |code: &str| code.ends_with(":insufficient_repeats") || code.ends_with(":unmatched_trials");
    let has_aged = assessment.attempts.iter().any(|attempt| attempt.standing == Standing::TooOld)
        && assessment.reasons.iter().any(|reason| is_shortage(&reason.code));
    causes.extend(has_aged.then(expired));
    let reasons = assessment.reasons.iter().filter(|reason| !(has_aged && is_shortage(&reason.code)));
    causes.extend(reasons.map(|reason| Cause::new(&reason.code, &reason.explanation)));
    causes
}
