//! What a dispatch does differently in a trial: it marks its prompts, and keeps a record of each try.

use std::sync::Mutex;
use std::time::Instant;

use countersign_qualification::{Sha, Uuid, fingerprint};
use serde::{Deserialize, Serialize};

use crate::model::{Prompt, Reply};

pub struct Trial {
    id: Uuid,
    pub seed: u64,
    origin: Instant,
    tries: Mutex<Vec<Try>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Try {
    pub specialist: String,
    /// In microseconds, on one monotonic clock.
    pub sent: u64,
    pub ended: u64,
    /// Of both messages, as they were sent.
    pub prompt: Sha,
    /// Whether the provider answered with a completion, usable or not.
    pub reached_model: bool,
    /// The model's content, or why there is none.
    pub answer: Result<String, String>,
}

impl Trial {
    pub fn new(id: Uuid, seed: u64) -> Self {
        Self { id, seed, origin: Instant::now(), tries: Mutex::default() }
    }

    /// It comes first in each prompt, so that a provider's cache flatters neither arm.
    pub fn preamble(&self) -> String {
        format!("Request {}\n\n", self.id)
    }

    pub(super) fn record(&self, specialist: &str, prompt: &Prompt, sent: Instant, reply: &Reply) {
        let [sent, ended] = [sent, Instant::now()].map(|at| at.duration_since(self.origin).as_micros() as u64);
        let answer = reply.content.as_ref().cloned().map_err(|fault| fault.cause.clone());
        let reached_model = answer.is_ok() || reply.model.is_some() || reply.usage.output_tokens > Some(0);
        let record = Try {
            specialist: specialist.into(),
            sent,
            ended,
            prompt: fingerprint(&prompt.texts()),
            reached_model,
            answer,
        };
        self.tries.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push(record);
    }

    pub fn tries(&self) -> Vec<Try> {
        self.tries.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).clone()
    }
}
