//! Stages: each is one kind of review, with its specialists, workers and budget.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::{Limits, Usd};
use countersign_qualification::Id;
use serde::{Deserialize, Serialize};

use crate::specialists::{BUILT_IN, Catalog};

pub const DEFAULT_STAGE: &str = "plan";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub id: Id,
    pub workflow_id: Id,
    pub specialists: Vec<Id>,
    /// For parallel trials, and the most that evidence can admit.
    pub workers: u32,
    pub limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    workflow_id: Option<Id>,
    specialists: Option<Vec<Id>>,
    workers: Option<u32>,
    budget: Budget,
}

/// The names, defaults and ranges are those of the evidence format.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Budget {
    maximum_seconds: Option<f64>,
    maximum_model_calls: Option<u32>,
    maximum_tokens: Option<u64>,
    maximum_reported_cost_usd: Option<f64>,
    maximum_actions: Option<u32>,
}

/// The built-in stage comes first.
pub(super) fn resolve(mut settings: BTreeMap<Id, Settings>, catalog: &Catalog) -> Result<Vec<Stage>, String> {
    let built_in = Id::naming(DEFAULT_STAGE);
    let first = (built_in.clone(), settings.remove(&built_in).unwrap_or_default());
    let stage = |(id, settings): (Id, Settings)| {
        settings.resolve(id.clone(), catalog).map_err(|fault| format!("[stages.{id}] {fault}"))
    };
    [first].into_iter().chain(settings).map(stage).collect()
}

impl Settings {
    fn resolve(self, id: Id, catalog: &Catalog) -> Result<Stage, String> {
        let specialists =
            self.specialists.unwrap_or_else(|| BUILT_IN.iter().map(|(name, _)| Id::naming(name)).collect());
        if let Some(unknown) = specialists.iter().find(|name| !catalog.contains_key(*name)) {
            return Err(format!("has no specialist named {unknown}; add {unknown}.md to the specialists directory"));
        }
        let (calls, limits) = (specialists.len() as u32, self.budget.limits());
        let workers = self.workers.unwrap_or(calls.min(8));
        if !(1..=16).contains(&calls) || specialists.iter().collect::<BTreeSet<_>>().len() != specialists.len() {
            return Err("specialists must name 1 to 16, each once".into());
        } else if !(1..=calls.min(8)).contains(&workers) {
            return Err(format!("workers must be from 1 to {}", calls.min(8)));
        } else if limits.actions.min(limits.model_calls) < calls {
            return Err(format!("maximum_actions and maximum_model_calls must each allow its {calls} specialists"));
        }
        countersign_qualification::Budget::from(limits).validate()?;
        Ok(Stage {
            workflow_id: self.workflow_id.unwrap_or_else(|| Id::naming("analysis-review")),
            id,
            specialists,
            workers,
            limits,
        })
    }
}

impl Budget {
    fn limits(&self) -> Limits {
        let default = countersign_qualification::Budget::default().limits();
        Limits {
            milliseconds: self
                .maximum_seconds
                .map_or(default.milliseconds, |seconds| (seconds * 1000.0).round() as u64),
            model_calls: self.maximum_model_calls.unwrap_or(default.model_calls),
            tokens: self.maximum_tokens.unwrap_or(default.tokens),
            cost_usd: self
                .maximum_reported_cost_usd
                .map_or(default.cost_usd, |dollars| Usd::from_dollars(dollars).unwrap_or_default()),
            actions: self.maximum_actions.unwrap_or(default.actions),
        }
    }
}
