//! Between a task and the fields of its editor.

use crate::prelude::*;

/// What the editor can make, beside a review with settings of one's own.
pub const WORK: &str = "work";
pub const TWO_REVIEWS: &str = "two";
pub const CUSTOM_REVIEW: &str = "custom";

pub fn independence_options() -> Options {
    options(|rule| match rule {
        Independence::NotAuthor => "No one who worked on the subject".into(),
        Independence::NotOwner => "No one who has owned the review or the subject".into(),
        Independence::DistinctHarness => "No two reviewers on the same harness".into(),
    })
}

pub fn blank(subject: &str, title: &str) -> Fields {
    let mut blank = ticked("independence", &independence_options(), |rule| rule == Independence::NotAuthor.as_str());
    let shape = if subject.is_empty() { WORK } else { TWO_REVIEWS };
    blank.extend(fields([
        ("shape", shape.into()),
        ("priority", "2".into()),
        ("subjects", subject.into()),
        ("title", title.into()),
    ]));
    blank.extend((!subject.is_empty()).then(|| ("blocks_close".into(), "yes".into())));
    blank
}

pub fn of_task(task: &Task) -> Fields {
    let ids = |ids: &[TaskId]| ids.iter().map(TaskId::to_string).collect::<Vec<_>>().join(", ");
    let mut all = fields([
        ("version", task.version.to_string()),
        ("title", task.title.clone()),
        ("body", task.body.replace("\r\n", "\n")),
        ("priority", task.priority.to_string()),
        ("labels", task.labels.join(", ")),
        ("owner", task.owner.clone()),
        ("depends_on", ids(&task.depends_on)),
        ("checks", task.checks.join("\n")),
        ("total_run_limit", task.total_run_limit.to_string()),
        ("concurrent_run_limit", listed(task.concurrent_run_limit)),
        ("attempt_limit", task.attempt_limit.to_string()),
        ("lease_seconds", listed(task.lease_seconds)),
        ("assignees", task.assignees.join(", ")),
        ("subjects", ids(&task.subjects)),
        ("capabilities_count", task.capabilities.len().to_string()),
    ]);
    for (index, Capability { key, description }) in task.capabilities.iter().enumerate() {
        all.extend([
            (format!("capabilities.{index}.key"), key.clone()),
            (format!("capabilities.{index}.description"), description.clone()),
        ]);
    }
    all.extend(task.blocks_close.then(|| ("blocks_close".into(), "yes".into())));
    all.extend(ticked("independence", &independence_options(), |rule| {
        task.independence.iter().any(|held| held.as_str() == rule)
    }));
    all
}

#[cfg(feature = "ssr")]
pub use reading::{edit, new_task};

#[cfg(feature = "ssr")]
mod reading {
    use super::*;

    pub fn new_task(post: &Post) -> Result<NewTask, Problem> {
        let task = typed(post)?;
        Ok(match post.text("shape").as_str() {
            TWO_REVIEWS => {
                let NewTask { kind, total_run_limit, capabilities, independence, .. } =
                    NewTask::two_independent_reviews();
                NewTask { kind, total_run_limit, capabilities, independence, ..task }
            }
            CUSTOM_REVIEW => NewTask { kind: TaskKind::Review, ..task },
            _ => NewTask { subjects: vec![], blocks_close: false, independence: None, ..task },
        })
    }

    /// Leaves out what the form didn't show, and lists that weren't touched: a label with a comma,
    /// made through the API, would not survive the trip through a text field.
    pub fn edit(post: &Post, current: &Task) -> Result<TaskEdit, Problem> {
        let (before, mut edit) = (of_task(current), typed(post)?.as_edit());
        let touched = |name: &str| post.fields().get(name).is_some_and(|text| before.get(name) != Some(text));
        edit.version = post.number("overwrite")?.or(post.number("version")?);
        edit.owner = post.optional("owner").filter(|_| touched("owner"));
        edit.body.take_if(|_| !touched("body"));
        edit.labels.take_if(|_| !touched("labels"));
        edit.checks.take_if(|_| !touched("checks"));
        edit.assignees.take_if(|_| !touched("assignees"));
        edit.capabilities.take_if(|_| !post.is_checked("capabilities_count"));
        if !post.is_checked("subjects") {
            (edit.subjects, edit.blocks_close, edit.independence) = (None, None, None);
        }
        Ok(edit)
    }

    /// Checks are often pasted from a Markdown list.
    fn without_bullet(line: &str) -> &str {
        ["- [ ] ", "- ", "* ", "• "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line)
    }

    fn typed(post: &Post) -> Result<NewTask, Problem> {
        let capability = |field: &dyn Fn(&str) -> String| Capability {
            key: post.text(&field("key")),
            description: post.text(&field("description")),
        };
        Ok(NewTask {
            reference: None,
            kind: TaskKind::Work,
            draft: post.is_checked("draft"),
            title: post.text("title"),
            body: post.text("body"),
            labels: post.list("labels", &[',']),
            priority: post.number("priority")?,
            depends_on: post.list("depends_on", &[',', ';', ' ']),
            total_run_limit: post.number("total_run_limit")?,
            concurrent_run_limit: post.number("concurrent_run_limit")?,
            attempt_limit: post.number("attempt_limit")?,
            lease_seconds: post.number("lease_seconds")?,
            capabilities: post.rows("capabilities").map(|field| capability(&field)).collect(),
            checks: post.list("checks", &['\n']).iter().map(|line| without_bullet(line).into()).collect(),
            assignees: post.list("assignees", &[',']),
            subjects: post.list("subjects", &[',', ';', ' ']),
            blocks_close: post.is_checked("blocks_close"),
            independence: Some(post.checked_words("independence")),
        })
    }
}
