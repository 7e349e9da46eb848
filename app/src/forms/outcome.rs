//! What comes of sending a form.

use countersign_protocol::{Code, Problem};
use leptos::server_fn::codec::JsonEncoding;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use serde::{Deserialize, Serialize};

/// What every form's server function returns.
pub type Sent = Result<Done, Failure>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    pub go_to: Option<String>,
    pub notice: Option<String>,
    /// A token or a link, shown this once.
    pub secret: Option<String>,
    /// Nothing was changed, so the form stays as it is.
    pub is_preview: bool,
}

#[cfg(feature = "ssr")]
impl Done {
    pub fn go_to(path: impl Into<String>) -> Self {
        Self { go_to: Some(path.into()), ..Self::default() }
    }

    pub fn notice(notice: impl Into<String>) -> Self {
        Self { notice: Some(notice.into()), ..Self::default() }
    }

    pub fn secret(notice: impl Into<String>, secret: impl Into<String>) -> Self {
        Self { secret: Some(secret.into()), ..Self::notice(notice) }
    }

    /// For a command whose result the page itself shows.
    pub fn after<T>(_answer: T) -> Self {
        Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure(pub Problem);

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl FromServerFnError for Failure {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        Self(match error {
            ServerFnErrorErr::Args(_) | ServerFnErrorErr::MissingArg(_) => {
                Problem::invalid("form", "is not one of this server's")
            }
            _ => Code::Unavailable.because("The server didn't answer. What you typed is still here: try again."),
        })
    }
}

/// The last form that was sent from a page, and how it went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub form: String,
    pub result: Result<Done, Problem>,
    /// What was typed as a name, on a form that has no draft.
    pub name: Option<String>,
}

#[cfg(feature = "ssr")]
impl Outcome {
    /// Drops some of it, least useful first. Says whether there was any left to drop.
    pub fn shorten(&mut self) -> bool {
        let problem = match &mut self.result {
            Ok(done) => {
                return done
                    .notice
                    .as_mut()
                    .and_then(|notice| notice.rfind(['\n', ';']).map(|end| notice.truncate(end)))
                    .is_some();
            }
            Err(problem) => problem,
        };
        if !problem.unmet.is_empty() || !problem.cycle.is_empty() {
            (problem.unmet, problem.cycle) = Default::default();
        } else if problem.detail.chars().count() > 200 {
            problem.detail = problem.detail.chars().take(199).chain(['…']).collect();
        } else {
            return problem.errors.pop().is_some() || self.name.take().is_some();
        }
        true
    }
}
