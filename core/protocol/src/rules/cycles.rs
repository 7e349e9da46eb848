//! Tasks that would wait on each other for ever.
//!
//! Each task has two moments, its submission and its close, and each link makes one moment wait for
//! another. Looking at moments rather than tasks lets a review block the very work that it waits for.

use std::collections::BTreeMap;

use super::TaskRecord;
use crate::{Code, Problem, TaskState};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    Submit(u32),
    Close(u32),
}

impl Moment {
    fn task(self) -> u32 {
        let (Self::Submit(number) | Self::Close(number)) = self;
        number
    }

    fn waits_for(self, task: &TaskRecord) -> Vec<Self> {
        match self {
            _ if task.state.is_final() => vec![],
            Self::Submit(_) => {
                let dependencies = task.dependencies.keys().copied().map(Self::Close);
                dependencies.chain(task.subjects.keys().copied().map(Self::Submit)).collect()
            }
            Self::Close(number) => {
                // A draft counts already, and so does a review of work that needs none yet, so that
                // neither publishing nor a rising need can make a loop.
                let blocking = task.reviews.iter().filter(|(_, review)| {
                    (review.state == TaskState::Draft && review.blocks_close) || review.holds_close()
                });
                blocking.map(|(number, _)| Self::Close(*number)).chain([Self::Submit(number)]).collect()
            }
        }
    }
}

/// Searches from the tasks numbered `starts`. A task that `find` doesn't have waits for nothing.
pub fn find_cycle<'a>(
    starts: impl IntoIterator<Item = u32>,
    find: impl Fn(u32) -> Option<&'a TaskRecord>,
    name: impl Fn(u32) -> String,
) -> Result<(), Problem> {
    let waits = |moment: Moment| find(moment.task()).map(|task| moment.waits_for(task)).unwrap_or_default();
    // An explicit stack, as a chain can be deeper than a thread's.
    let mut path: Vec<(Moment, Vec<Moment>)> = Vec::new();
    let mut on_path: BTreeMap<Moment, bool> = BTreeMap::new();
    let mut starts = starts.into_iter().map(Moment::Close);
    loop {
        let next = match path.last_mut() {
            Some((_, unexplored)) => unexplored.pop(),
            None => starts.next(),
        };
        let Some(next) = next else {
            let Some((done, _)) = path.pop() else { return Ok(()) };
            on_path.insert(done, false);
            continue;
        };
        match on_path.get(&next) {
            None => {
                on_path.insert(next, true);
                path.push((next, waits(next)));
            }
            Some(false) => {}
            Some(true) => {
                let mut tasks: Vec<u32> = path
                    .iter()
                    .map(|(moment, _)| *moment)
                    .skip_while(|moment| *moment != next)
                    .map(Moment::task)
                    .collect();
                tasks.dedup();
                if tasks.len() == 1 || tasks.last() != tasks.first() {
                    tasks.push(next.task());
                }
                return Err(refusal(tasks.into_iter().map(name).collect()));
            }
        }
    }
}

fn refusal(cycle: Vec<String>) -> Problem {
    const SHOWN: usize = 20;
    let more = if cycle.len() > SHOWN { " → …" } else { "" };
    let shown = cycle[..cycle.len().min(SHOWN)].join(" → ");
    let detail = format!("These tasks would wait on each other for ever: {shown}{more}. Remove one of the links.");
    Problem { cycle, ..Code::DependencyCycle.because(detail) }
}
