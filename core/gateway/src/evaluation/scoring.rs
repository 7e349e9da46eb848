//! From a trial's raw measurements to its checks. No verdict is ever stored, so none can be set.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::text::listed;
use countersign_protocol::{Column, Condition, Event, EventKind, ItemKind, RunId, RunState, Usage};
use countersign_qualification::{
    Check, CheckStatus, Decimal, EvaluationRun, Id, REVIEW_CHECKS, RunStatus, RunUsage, Sha, Time,
};
use serde::{Deserialize, Serialize};

use super::ledger::Started;
use super::suite::Fixture;
use crate::answer::Answer;
use crate::dispatch::Try;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measurements {
    /// From the approval to the last result being on the board.
    pub started_at: Time,
    pub microseconds: u64,
    pub usage: Usage,
    /// The snapshot's digest at the approval, and afterwards.
    pub snapshots: [String; 2],
    /// By specialist: the digest of the prompt that was approved.
    pub approved: BTreeMap<String, Sha>,
    pub tries: Vec<Try>,
    /// The rest is the review as the board had it at the end.
    pub column: Column,
    pub runs: Vec<(RunId, String, RunState)>,
    pub items: Vec<Filed>,
    pub events: Vec<Event>,
    /// Why specialists have no result.
    pub failures: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filed {
    pub reviewer: String,
    pub kind: ItemKind,
    pub title: String,
    pub condition: Option<Condition>,
    pub quote_found: bool,
}

pub struct Scored {
    pub run: EvaluationRun,
    /// In plain words, whatever would keep this trial from supporting a route.
    pub faults: Vec<String>,
}

pub fn score(Started { run, stage, .. }: &Started, measurements: Option<&Measurements>) -> Scored {
    let Some(measured) = measurements else {
        return Scored { run: run.clone(), faults: vec!["it was interrupted".into()] };
    };
    let outcomes = measured.outcomes(
        &stage.specialists,
        run.configuration.specialist_concurrency,
        Fixture::named(&run.case_id).and_then(|it| it.planted),
    );
    let check = |((id, dimension), outcome): (&(&str, _), &Result<(), String>)| Check {
        check_id: Id::naming(id),
        dimension: *dimension,
        status: if outcome.is_ok() { CheckStatus::Passed } else { CheckStatus::Failed },
    };
    let run = EvaluationRun {
        started_at: measured.started_at,
        finished_at: Time(measured.started_at.0 + measured.microseconds as i64),
        checks: REVIEW_CHECKS.iter().zip(&outcomes).map(check).collect(),
        usage: RunUsage::new(measured.usage, measured.approved.len() as u64, Decimal::new(measured.microseconds, 6)),
        status: RunStatus::Completed,
        ..run.clone()
    };
    let failed =
        REVIEW_CHECKS.iter().zip(outcomes).filter_map(|((id, _), outcome)| Some(format!("{id}: {}", outcome.err()?)));
    let mut faults: Vec<String> = failed.collect();
    if measured.usage.tokens().is_none() || measured.usage.cost_usd.is_none() {
        faults.push("usage_unavailable: the tokens or the cost of a call are unknown".into());
    }
    Scored { run, faults }
}

fn require(holds: bool, otherwise: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Measurements {
    /// In the order of [`REVIEW_CHECKS`].
    fn outcomes(&self, specialists: &[Id], workers: u64, planted: Option<Condition>) -> [Result<(), String>; 8] {
        let tries_of =
            |specialist: &Id| self.tries.iter().filter(|it| it.specialist == specialist.as_str()).collect::<Vec<_>>();
        let answer_of = |specialist: &Id| Answer::parse(tries_of(specialist).last()?.answer.as_ref().ok()?).ok();
        let unusable: Vec<&Id> = specialists.iter().filter(|specialist| answer_of(specialist).is_none()).collect();
        let why = self.failures.first().map(|failure| format!(" ({failure})")).unwrap_or_default();
        let is_approved = |it: &Try| self.approved.get(&it.specialist) == Some(&it.prompt);
        let answered_once = |specialist| tries_of(specialist).iter().filter(|it| it.answer.is_ok()).count() <= 1;
        let is_filed = |specialist: &Id| {
            let answered = answer_of(specialist)
                .into_iter()
                .flat_map(|answer| answer.items)
                .map(|entry| (entry.kind, entry.title()));
            let filed = self.items.iter().filter(|item| item.reviewer == format!("gateway/{specialist}"));
            answered.eq(filed.map(|item| (item.kind, item.title.clone())))
        };
        [
            require(
                specialists.iter().all(|it| tries_of(it).iter().any(|it| it.reached_model)),
                format!("the model did not answer every specialist{why}"),
            ),
            require(self.snapshots[0] == self.snapshots[1], "the analysis changed during the review"),
            require(unusable.is_empty(), format!("no usable answer came from {}{why}", listed(&unusable))),
            self.schedule(workers),
            // The approved prompts were fixed before any answer existed, so none can hold one.
            require(
                self.tries.iter().all(is_approved) && specialists.iter().all(answered_once),
                "a call differed from those approved",
            ),
            self.lineage(specialists),
            self.findings(planted),
            require(specialists.iter().all(is_filed), "the review doesn't hold exactly the items that were answered"),
        ]
    }

    fn schedule(&self, workers: u64) -> Result<(), String> {
        let under_way = |at: u64| self.tries.iter().filter(|it| it.sent <= at && at < it.ended).count() as u64;
        let peak = self.tries.iter().map(|it| under_way(it.sent)).max().unwrap_or_default();
        require(peak <= workers, format!("{peak} calls overlapped"))?;
        require(workers == 1 || peak > 1, "the calls never overlapped")
    }

    fn lineage(&self, specialists: &[Id]) -> Result<(), String> {
        let mut expected: Vec<_> =
            specialists.iter().map(|specialist| (format!("gateway/{specialist}"), RunState::Submitted)).collect();
        let mut runs: Vec<_> = self.runs.iter().map(|(_, actor, state)| (actor.clone(), *state)).collect();
        expected.sort();
        runs.sort();
        require(runs == expected, "not every specialist has exactly one submitted run")?;

        let mut replayed = BTreeMap::new();
        for (event, run) in self.events.iter().filter_map(|event| Some((event, event.run?))) {
            match event.kind {
                EventKind::RunClaimed => replayed.insert(run, (event.actor.clone(), RunState::Active)),
                EventKind::RunSubmitted if replayed.contains_key(&run) => {
                    replayed.insert(run, (event.actor.clone(), RunState::Submitted))
                }
                _ => replayed.remove(&run),
            };
        }
        let stored = self.runs.iter().map(|(run, actor, state)| (*run, (Some(actor.clone()), *state))).collect();
        require(
            replayed == stored && self.events.last().and_then(|event| event.column) == Some(self.column),
            "the board's events don't replay to its result",
        )
    }

    fn findings(&self, planted: Option<Condition>) -> Result<(), String> {
        let evidenced = self.items.iter().filter(|item| item.kind == ItemKind::Finding && item.quote_found);
        let named: BTreeSet<Condition> = evidenced.filter_map(|item| item.condition).collect();
        let missed = planted.filter(|planted| !named.contains(planted)).map(|planted| format!("missed {planted}"));
        let invented: Vec<_> = named.iter().filter(|named| Some(**named) != planted).collect();
        let invented = (!invented.is_empty()).then(|| format!("named {}, which is not there", listed(invented)));
        let errors: Vec<String> = missed.into_iter().chain(invented).collect();
        require(errors.is_empty(), format!("the specialists {}", errors.join(", and ")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Two specialists at once, of whom the first finds the planted defect.
    fn clean() -> Measurements {
        let answers = [r#"{"items": [{"kind": "finding", "title": "t"}]}"#, r#"{"items": []}"#];
        let prompt = Sha::of("prompt");
        let tries = [("a", 0, answers[0]), ("b", 5, answers[1])].map(|(specialist, sent, answer)| {
            json!({"specialist": specialist, "sent": sent, "ended": sent + 10, "prompt": prompt, "reached_model": true, "answer": {"Ok": answer}})
        });
        let events = [("claimed", "a", 1), ("claimed", "b", 2), ("submitted", "a", 1), ("submitted", "b", 2)].map(|(kind, actor, run)| {
            json!({"seq": 1, "at": "2027-01-01T00:00:00Z", "kind": format!("run.{kind}"), "actor": format!("gateway/{actor}"), "run": format!("T-2-r{run}"), "column": "submitted"})
        });
        let measured = json!({
            "started_at": "2027-01-01T00:00:00Z", "microseconds": 20, "usage": Usage::NOTHING, "snapshots": ["s", "s"],
            "approved": {"a": prompt, "b": prompt}, "tries": tries, "column": "submitted", "events": events, "failures": [],
            "runs": [["T-2-r1", "gateway/a", "submitted"], ["T-2-r2", "gateway/b", "submitted"]],
            "items": [{"reviewer": "gateway/a", "kind": "finding", "title": "t", "condition": "subject_overlap", "quote_found": true}],
        });
        serde_json::from_value(measured).unwrap()
    }

    #[test]
    fn each_check_fails_on_its_own_fault_and_on_no_other() {
        let failed = |workers, spoil: fn(&mut Measurements)| {
            let mut measured = clean();
            spoil(&mut measured);
            let outcomes = measured.outcomes(&["a", "b"].map(Id::naming), workers, Some(Condition::SubjectOverlap));
            REVIEW_CHECKS
                .iter()
                .zip(outcomes)
                .filter(|(_, outcome)| outcome.is_err())
                .map(|((id, _), _)| *id)
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(failed(2, |_| ()), "");
        assert_eq!(failed(2, |it| it.tries[1].reached_model = false), "review.connectivity");
        assert_eq!(failed(2, |it| it.snapshots[1].clear()), "review.artifacts");
        assert_eq!(failed(2, |it| it.tries[1].answer = Ok("{".into())), "review.structured-results");
        assert_eq!(failed(2, |it| it.tries[1].sent = 10), "review.schedule");
        assert_eq!(failed(1, |_| ()), "review.schedule");
        assert_eq!(failed(2, |it| it.tries[1].prompt = Sha::of("with another's answer")), "review.isolation");
        assert_eq!(failed(2, |it| drop(it.events.remove(0))), "review.lineage");
        assert_eq!(failed(2, |it| it.runs[1].2 = RunState::Failed), "review.lineage");
        assert_eq!(failed(2, |it| it.items[0].quote_found = false), "review.findings");
        assert_eq!(failed(2, |it| it.items[0].condition = Some(Condition::Other)), "review.findings");
        assert_eq!(failed(2, |it| it.items[0].title.clear()), "review.synthesis");
    }
}
