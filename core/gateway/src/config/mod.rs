//! The `--gateway` file.

mod model;
mod stage;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use countersign_exchange::read_text;
use countersign_protocol::Cause;
use countersign_protocol::text::listed;
use countersign_qualification::Id;
use serde::{Deserialize, Serialize};

pub use model::{ModelConfig, ResponseFormat};
pub use stage::{DEFAULT_STAGE, Stage};

use crate::specialists::{self, Catalog};

pub struct Config {
    pub model: ModelConfig,
    pub declared: Declared,
    pub catalog: Catalog,
    pub stages: Vec<Stage>,
    pub project_roots: Vec<PathBuf>,
    /// As it was read. It never holds the key.
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    model: ModelConfig,
    #[serde(default)]
    declared: Declared,
    #[serde(default)]
    stages: BTreeMap<Id, stage::Settings>,
    /// A directory of Markdown files.
    specialists: Option<PathBuf>,
    #[serde(default)]
    project_roots: Vec<PathBuf>,
}

/// What only the operator can vouch for.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declared {
    pub model_revision: Option<Id>,
    pub hardware: Vec<Id>,
    pub precision: Option<Id>,
    pub runtime: Option<Id>,
    pub driver: Option<Id>,
    pub cuda: Option<Id>,
    pub tensor_parallelism: Option<NonZeroU64>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = read_text(path)?;
        Self::parse(text, path.parent().unwrap_or(path)).map_err(|fault| format!("{}: {fault}", path.display()))
    }

    /// Relative paths in it start from `directory`.
    fn parse(text: String, directory: &Path) -> Result<Self, String> {
        let File { model, declared, stages, specialists, project_roots } = countersign_exchange::parse_toml(&text)?;
        model.check()?;
        let catalog = specialists::catalog(specialists.map(|path| directory.join(path)).as_deref())?;
        let stages = stage::resolve(stages, &catalog)?;
        let project_roots = project_roots.iter().map(|root| directory.join(root)).collect();
        Ok(Self { model, declared, catalog, stages, project_roots, text })
    }

    pub fn stage(&self, name: &str) -> Result<&Stage, Cause> {
        self.stages.iter().find(|stage| stage.id.as_str() == name).ok_or_else(|| {
            let known = listed(self.stages.iter().map(|stage| &stage.id));
            Cause::new("unknown_stage", format!("There is no such stage. The gateway has {known}."))
        })
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    const SMALLEST: &str = "[model]\nbase_url = \"http://127.0.0.1:8901/v1\"\nname = \"smol\"\ncontext_tokens = 4096\noutput_tokens = 512\n";

    pub fn with(more: &str) -> Result<Config, String> {
        Config::parse(format!("{SMALLEST}{more}"), Path::new("/"))
    }

    #[test]
    fn the_smallest_file_has_one_stage_of_four_and_no_price() {
        let config = with("").unwrap();
        assert_eq!((config.stages.len(), config.stages[0].specialists.len(), config.stages[0].workers), (1, 4, 4));
        assert_eq!(config.model.cost(10, 10), None);
    }

    #[test]
    fn a_fault_is_named_and_a_pasted_key_is_never_repeated() {
        for (more, cause) in [
            ("api_key = \"sk-hunter2\"", "line 6: unknown field `api_key`"),
            ("api_key_env = \"sk-hunter2\"", "the name of a variable"),
            ("retries = \"sk-hunter2\"", "line 6: invalid type"),
            ("usd_per_million_input = 1", "both prices"),
            ("[model.options]\ntools = []", "can't set tools"),
            ("[declared]\nprecision = \"4 bit\"", "line 7: must be 1 to 256 ASCII"),
            ("[stages.plan]\nspecialists = [\"nobody\"]", "no specialist named nobody"),
            ("[stages.plan.budget]\nmaximum_actions = 3", "maximum_actions"),
        ] {
            let fault = with(more).err().unwrap();
            assert!(fault.contains(cause) && !fault.contains("hunter2"), "{fault}");
        }
    }
}
