//! What a trial ran on: as the operator declared it, and as the gateway observed it.
//!
//! `deserialize_with` on an `Option` makes its key required, though its value may be null.

use super::{Id, Rules, Sha, one, require};

strings! {
    pub enum Source {
        Production = "production",
        Injected = "injected",
        Deterministic = "deterministic",
        Unconfigured = "unconfigured",
    }

    pub enum ActionConfirmation {
        AlwaysConfirm = "always-confirm",
        ConfirmRisky = "confirm-risky",
    }
}

records! {
    pub struct Configuration {
        pub provider: Id,
        pub model: Id,
        pub request_model: Id,
        #[serde(deserialize_with = "Option::deserialize")]
        pub model_revision: Option<Id>,
        pub platform: Id,
        pub hardware: Vec<Id>,
        pub runtime: Id,
        /// The version of the model client, whichever that is.
        pub openhands_version: Id,
        pub driver: Option<Id>,
        pub cuda: Option<Id>,
        pub precision: Id,
        pub context_tokens: u64,
        pub output_tokens: u64,
        #[serde(default = "one")]
        pub tensor_parallelism: u64,
        pub tool_parser: Id,
        pub skill_tree_digest: Sha,
        pub harness_revision: Sha,
        pub runtime_fingerprint: Option<Sha>,
        #[serde(default = "one")]
        pub specialist_concurrency: u64,
        pub specialist_catalog_fingerprint: Option<Sha>,
    }

    pub struct RuntimeObservation {
        pub backend: Id,
        pub source: Source,
        #[serde(deserialize_with = "Option::deserialize")]
        pub request_model: Option<Id>,
        #[serde(deserialize_with = "Option::deserialize")]
        pub openhands_version: Option<Id>,
        #[serde(deserialize_with = "Option::deserialize")]
        pub model_options_fingerprint: Option<Sha>,
        pub platform: Id,
        pub policy_fingerprint: Sha,
        pub action_confirmation: ActionConfirmation,
        pub max_input_tokens: Option<u64>,
        pub max_output_tokens: Option<u64>,
        #[serde(default = "one")]
        pub tool_concurrency: u64,
        #[serde(default)]
        pub scoped_advisory_reviews: bool,
        pub specialist_catalog_fingerprint: Option<Sha>,
    }
}

fn positive<const N: usize>(fields: [(&str, Option<u64>); N]) -> Result<(), String> {
    fields
        .iter()
        .find(|(_, value)| *value == Some(0))
        .map_or(Ok(()), |(field, _)| Err(format!("{field} must be above 0")))
}

impl Rules for Configuration {
    fn check(&self) -> Result<(), String> {
        require(!self.hardware.is_empty(), "hardware is empty")?;
        positive([
            ("context_tokens", Some(self.context_tokens)),
            ("output_tokens", Some(self.output_tokens)),
            ("tensor_parallelism", Some(self.tensor_parallelism)),
            ("specialist_concurrency", Some(self.specialist_concurrency)),
        ])
    }
}

impl Rules for RuntimeObservation {
    fn check(&self) -> Result<(), String> {
        positive([
            ("max_input_tokens", self.max_input_tokens),
            ("max_output_tokens", self.max_output_tokens),
            ("tool_concurrency", Some(self.tool_concurrency)),
        ])
    }
}
