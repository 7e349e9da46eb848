//! The parts of a SARIF log that a review has a use for. The rest is passed over as it streams by.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

macro_rules! objects {
    ($($item:item)+) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )+};
}

objects! {
    pub struct Log {
        pub version: String,
        pub runs: Option<Vec<Run>>,
    }

    pub struct Run {
        pub tool: Tool,
        /// Null if the tool failed to start.
        pub results: Option<Vec<Finding>>,
        pub artifacts: Vec<Artifact>,
        pub invocations: Vec<Invocation>,
    }

    pub struct Tool {
        pub driver: Component,
        pub extensions: Vec<Component>,
    }

    pub struct Component {
        pub name: String,
        pub version: Option<String>,
        pub semantic_version: Option<String>,
        pub rules: Vec<Rule>,
        pub global_message_strings: BTreeMap<String, Message>,
    }

    pub struct Rule {
        pub id: String,
        pub short_description: Option<Message>,
        pub full_description: Option<Message>,
        pub help: Option<Message>,
        pub help_uri: Option<String>,
        pub message_strings: BTreeMap<String, Message>,
        pub default_configuration: Configuration,
        pub properties: Properties,
    }

    pub struct Configuration {
        pub level: Option<String>,
    }

    pub struct Properties {
        /// From 0 to 10, as a number or in a string.
        #[serde(rename = "security-severity")]
        pub security_severity: Value,
    }

    pub struct Invocation {
        pub execution_successful: Option<bool>,
    }

    /// A `result`.
    pub struct Finding {
        pub rule_id: Option<String>,
        pub rule_index: Option<i64>,
        pub rule: Reference,
        pub kind: Option<String>,
        pub level: Option<String>,
        pub baseline_state: Option<String>,
        pub message: Message,
        pub locations: Vec<Location>,
        pub suppressions: Option<Vec<Suppression>>,
        pub fixes: Vec<Fix>,
    }

    pub struct Reference {
        pub id: Option<String>,
        pub index: Option<i64>,
        pub tool_component: Option<Box<Reference>>,
    }

    pub struct Message {
        pub text: Option<String>,
        pub id: Option<String>,
        pub arguments: Vec<String>,
    }

    pub struct Location {
        pub physical_location: Physical,
    }

    pub struct Physical {
        pub artifact_location: ArtifactLocation,
        pub region: Region,
        pub context_region: Region,
    }

    pub struct ArtifactLocation {
        pub uri: Option<String>,
        pub index: Option<i64>,
    }

    pub struct Artifact {
        pub location: ArtifactLocation,
    }

    pub struct Region {
        pub start_line: Option<i64>,
        pub snippet: Snippet,
    }

    pub struct Snippet {
        pub text: Option<String>,
    }

    pub struct Suppression {
        pub status: Option<String>,
    }

    pub struct Fix {
        pub description: Message,
    }
}
