//! What reviews run on today, in the terms in which evidence records it.

use countersign_protocol::text::listed;
use countersign_protocol::{Limits, RuntimeFact};
use countersign_qualification::{
    ActionConfirmation, Configuration, Id, RuntimeObservation, Source, Suite, fingerprint,
};

use crate::config::{Config, Stage};
use crate::evaluation::suite;
use crate::{Setup, specialists};

const CLIENT_VERSION: &str = concat!("countersign-", env!("CARGO_PKG_VERSION"));

/// One stage on the live runtime: everything that evidence has to match.
#[derive(Clone, PartialEq)]
pub struct Preparation {
    pub(crate) stage: Stage,
    pub observation: RuntimeObservation,
    /// Of the sequential arm. The parallel one differs only in its concurrency.
    pub configuration: Configuration,
    /// The suite that this build maintains, for this stage.
    pub suite: Suite,
}

impl Preparation {
    pub(crate) fn observe(setup: &Setup, config: &Config, stage: &Stage) -> Self {
        let (model, declared) = (&config.model, &config.declared);
        let (platform, catalog) =
            (Id::naming(&format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)), fingerprint(&config.catalog));
        let observation = RuntimeObservation {
            backend: Id::naming("countersign"),
            source: if setup.model.is_some() { Source::Deterministic } else { Source::Production },
            request_model: Some(Id::naming(&model.name)),
            openhands_version: Some(Id::naming(CLIENT_VERSION)),
            model_options_fingerprint: Some(fingerprint(&(
                model.endpoint(),
                &model.name,
                &model.options,
                model.dialect(),
            ))),
            platform: platform.clone(),
            policy_fingerprint: fingerprint(&(
                "one approval in person for each group of calls",
                "no tools",
                specialists::instructions(""),
            )),
            action_confirmation: ActionConfirmation::AlwaysConfirm,
            max_input_tokens: Some(model.context_tokens),
            max_output_tokens: Some(model.output_tokens),
            tool_concurrency: 1,
            scoped_advisory_reviews: true,
            specialist_catalog_fingerprint: Some(catalog.clone()),
        };
        let or_undeclared = |value: Option<&Id>| value.cloned().unwrap_or_else(|| Id::naming("undeclared"));
        let configuration = Configuration {
            provider: Id::naming(model.provider_name()),
            model: Id::naming(&model.name),
            request_model: Id::naming(&model.name),
            model_revision: declared.model_revision.clone(),
            platform,
            hardware: if declared.hardware.is_empty() { vec![or_undeclared(None)] } else { declared.hardware.clone() },
            runtime: or_undeclared(declared.runtime.as_ref()),
            openhands_version: Id::naming(CLIENT_VERSION),
            driver: declared.driver.clone(),
            cuda: declared.cuda.clone(),
            precision: or_undeclared(declared.precision.as_ref()),
            context_tokens: model.context_tokens,
            output_tokens: model.output_tokens,
            tensor_parallelism: declared.tensor_parallelism.map_or(1, Into::into),
            tool_parser: Id::naming("none"),
            skill_tree_digest: fingerprint(&config.catalog.values().collect::<Vec<_>>()),
            harness_revision: suite::revision(),
            runtime_fingerprint: Some(fingerprint(&observation)),
            specialist_concurrency: 1,
            specialist_catalog_fingerprint: Some(catalog),
        };
        Self { stage: stage.clone(), observation, configuration, suite: suite::for_stage(stage) }
    }

    pub fn stage(&self) -> &str {
        self.stage.id.as_str()
    }

    pub fn specialists(&self) -> &[Id] {
        &self.stage.specialists
    }

    /// The most that the stage allows.
    pub fn workers(&self) -> u32 {
        self.stage.workers
    }

    pub fn limits(&self) -> Limits {
        self.stage.limits
    }

    /// Each fact of the live runtime, beside what some trials ran on.
    pub(crate) fn facts(&self, retained: Option<(&RuntimeObservation, &Configuration)>) -> Vec<RuntimeFact> {
        let mut retained = retained.into_iter().flat_map(|(observed, declared)| facts(observed, declared));
        let fact = |(name, observed, live): (&str, _, _)| RuntimeFact {
            name: name.into(),
            observed,
            live,
            retained: retained.next().map(|(.., value)| value),
        };
        facts(&self.observation, &self.configuration).map(fact).into()
    }
}

/// Each has its name, whether it is observed, and its value.
fn facts(observed: &RuntimeObservation, declared: &Configuration) -> [(&'static str, bool, String); 18] {
    fn shown(value: Option<impl ToString>) -> String {
        value.map_or_else(|| "none".into(), |value| value.to_string())
    }
    let tools = if observed.scoped_advisory_reviews && observed.tool_concurrency == 1 { "none" } else { "some" };
    [
        ("model", true, shown(observed.request_model.as_ref())),
        ("endpoint and model options", true, shown(observed.model_options_fingerprint.as_ref())),
        ("context limit", true, shown(observed.max_input_tokens)),
        ("output limit", true, shown(observed.max_output_tokens)),
        ("client version", true, shown(observed.openhands_version.as_ref())),
        ("source of answers", true, format!("{:?}", observed.source).to_lowercase()),
        ("platform", true, observed.platform.to_string()),
        ("approval policy and prompt", true, observed.policy_fingerprint.to_string()),
        ("tools", true, tools.into()),
        ("specialist catalog", true, shown(observed.specialist_catalog_fingerprint.as_ref())),
        ("specialists' files", true, declared.skill_tree_digest.to_string()),
        ("suite and scoring", true, declared.harness_revision.to_string()),
        ("model revision", false, shown(declared.model_revision.as_ref())),
        ("hardware", false, listed(&declared.hardware)),
        ("precision", false, declared.precision.to_string()),
        ("provider and runtime", false, format!("{}, {}", declared.provider, declared.runtime)),
        ("driver and CUDA", false, format!("{}, {}", shown(declared.driver.as_ref()), shown(declared.cuda.as_ref()))),
        ("tensor parallelism", false, declared.tensor_parallelism.to_string()),
    ]
}
