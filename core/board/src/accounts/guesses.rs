//! The limit on wrong passwords. It is by name, known or not, as a proxy hides where they come from.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use countersign_protocol::text::sha256;
use countersign_protocol::{Code, Problem, limits, name_key};

use crate::live::locked;

/// For each name: when its minute began, and how many tries it has had.
#[derive(Default)]
pub struct Guesses(Mutex<HashMap<String, (Instant, u32)>>);

/// Short, whatever was typed.
fn key(name: &str) -> String {
    sha256(name_key(name))
}

impl Guesses {
    /// Before the password is checked, so that guesses sent together are counted too.
    pub fn count(&self, name: &str) -> Result<(), Problem> {
        let mut names = locked(&self.0);
        names.retain(|_, (since, _)| since.elapsed() < Duration::from_secs(60));
        let (_, tries) = names.entry(key(name)).or_insert((Instant::now(), 0));
        if *tries == limits::PASSWORDS_A_MINUTE {
            return Err(
                Code::RateLimited.because("There have been too many wrong passwords for that name. Wait a minute.")
            );
        }
        *tries += 1;
        Ok(())
    }

    pub fn forget(&self, name: &str) {
        locked(&self.0).remove(&key(name));
    }
}
