//! One specialist's call, with its retries. The board allows each try before it is sent.

use std::time::{Duration, Instant};

use countersign_protocol::rules::{Charge, Report, Signal};
use countersign_protocol::text::{count, seconds};

use super::{Dispatch, HEARTBEAT};
use crate::answer::Answer;
use crate::model::{Fault, Prompt, Retry};
use crate::plan::Prepared;
use crate::tokens;

impl Dispatch {
    pub(super) async fn call(&self, specialist: &str, Prepared { snapshot, instructions, model, .. }: &Prepared) {
        let trial = self.gateway.trial.as_deref();
        let prompt = Prompt {
            instructions: trial.map(|trial| trial.preamble()).unwrap_or_default() + &instructions[specialist],
            material: snapshot.text.clone(),
            seed: trial.map(|trial| trial.seed),
        };
        let (input, output) = (tokens::at_most(prompt.texts()), model.config.output_tokens);
        let worst_case = Charge { tokens: input + output, cost: model.config.cost(input, output).unwrap_or_default() };

        for tries in 1.. {
            let Some(time_left) = self.await_turn(specialist, worst_case).await else { return };
            let sent = Instant::now();
            let reply = model.complete(&prompt, time_left).await;
            trial.inspect(|trial| trial.record(specialist, &prompt, sent, &reply));

            let (specialist, usage) = (specialist.to_owned(), reply.usage);
            let outcome = reply.content.and_then(|content| {
                Answer::parse(&content)
                    .and_then(|answer| answer.into_review(snapshot))
                    .map_err(|cause| Fault { cause, retry: Retry::Never })
            });
            let fault = match outcome {
                Ok(answer) => {
                    self.report(Report::Answered { specialist, usage, answer }).await;
                    return;
                }
                Err(fault) => fault,
            };
            match next_try(&fault, tries, model.config.dialect().retries, time_left.saturating_sub(sent.elapsed())) {
                Ok(wait) => {
                    self.report(Report::Retrying { specialist, usage, cause: fault.cause }).await;
                    self.call_ended.notify_waiters();
                    tokio::time::sleep(wait).await;
                }
                Err(cause) => {
                    self.report(Report::Failed { specialist, usage, cause }).await;
                    return;
                }
            }
        }
    }

    /// Gives the time that the review has left, unless this call is not to be sent.
    async fn await_turn(&self, specialist: &str, worst_case: Charge) -> Option<Duration> {
        loop {
            let another_ended = self.call_ended.notified();
            match self.report(Report::Sending { specialist: specialist.into(), worst_case }).await {
                Signal::Go { milliseconds_left } => return Some(Duration::from_millis(milliseconds_left)),
                Signal::Skip | Signal::Stop => return None,
                // A resume rings no bell here, as it may reach another server.
                Signal::Later => drop(tokio::time::timeout(HEARTBEAT, another_ended).await),
            }
        }
    }
}

/// How long to wait for another try, or else the cause that ends the call.
fn next_try(Fault { cause, retry }: &Fault, tries: u32, retries: u32, time_left: Duration) -> Result<Duration, String> {
    let wait = match retry {
        Retry::Never => return Err(cause.clone()),
        _ if tries > retries => return Err(format!("{cause} It was tried {}.", count(tries, "time"))),
        Retry::After(wait) => *wait,
        Retry::WithBackoff => Duration::from_millis(250 << tries.min(7)),
    };
    let too_long =
        || format!("{cause} A wait of {} would pass the review's time limit.", seconds(wait.as_millis() as u64));
    if wait < time_left { Ok(wait) } else { Err(too_long()) }
}
