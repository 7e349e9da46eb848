//! How a command fails: its message, and its exit code.

use countersign_client::Error;
use countersign_protocol::Code;

use super::terminal::plain;

pub const HELP: &str =
    "Commands on a board use COUNTERSIGN_URL and COUNTERSIGN_TOKEN, or else what `login` saved. They exit with:
  0  done                      3  refused as things stand      6  the server didn't answer
  1  nothing to claim or do    4  not found
  2  bad input                 5  not signed in, or not allowed";

pub fn by_cause(error: &anyhow::Error) -> u8 {
    match error.downcast_ref::<Error>().map(|error| error.code().status()) {
        Some(409) => 3,
        Some(404) => 4,
        Some(401 | 403) => 5,
        Some(429 | 503) => 6,
        _ => 2,
    }
}

/// On standard error, so that a script never takes it for an answer.
pub fn complain(error: &anyhow::Error, json: bool) {
    let (message, problem) = match error.downcast_ref::<Error>() {
        Some(Error::Refused(problem)) if problem.code == Code::CapabilityUnconfirmed => {
            (format!("{error} Name them with --confirm KEY,KEY."), problem.clone())
        }
        Some(Error::Refused(problem)) => (error.to_string(), problem.clone()),
        Some(Error::Unanswered { url, .. }) => {
            let plain =
                if url.starts_with("https:") { " Without a TLS proxy, its address starts with http://." } else { "" };
            let message =
                format!("{error} ({}). Is it running?{plain} COUNTERSIGN_URL names another.", error.root_cause());
            (message.clone(), Code::Unavailable.because(message))
        }
        None => (format!("{error:#}"), Code::Invalid.because(format!("{error:#}"))),
    };
    match json {
        true => eprintln!("{}", serde_json::json!(problem)),
        false => eprintln!("countersign: {}", plain(&message)),
    }
}
