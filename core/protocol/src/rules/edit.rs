//! Changing a task's fields.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Actor, Part, PartKey, Step, TaskRecord};
use crate::text::{count, listed};
use crate::{Capability, Code, EventKind, Faults, Problem, TaskEdit, TaskId, TaskState, name_key};

/// Someone who can own or claim tasks on the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub harness: String,
}

/// What the names in a publication or an edit stand for.
#[derive(Default)]
pub struct Directory {
    /// By [`name_key`].
    pub members: BTreeMap<String, Member>,
    /// A batch's `ref`s.
    pub(super) references: BTreeMap<String, u32>,
}

/// Trimmed, in order, each once.
fn distinct(texts: &[String]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    texts.iter().map(|text| text.trim()).filter(|text| seen.insert(*text)).map(Into::into).collect()
}

/// The names of the fields that an edit really changed.
#[derive(Default)]
pub(super) struct Changed(Vec<&'static str>);

impl Changed {
    fn set<T: PartialEq>(&mut self, name: &'static str, field: &mut T, new: Option<T>) {
        if let Some(new) = new.filter(|new| new != field) {
            *field = new;
            self.0.push(name);
        }
    }

    /// Keeps what is known about the tasks that stay linked.
    fn relink<T: Default>(&mut self, name: &'static str, links: &mut BTreeMap<u32, T>, new: Option<BTreeSet<u32>>) {
        if let Some(new) = new.filter(|new| !new.iter().eq(links.keys())) {
            *links = new.into_iter().map(|number| (number, links.remove(&number).unwrap_or_default())).collect();
            self.0.push(name);
        }
    }

    fn among<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'static str> + 'a {
        self.0.iter().copied().filter(|name| names.contains(name))
    }
}

impl TaskRecord {
    pub fn edit(
        &mut self,
        actor: &Actor,
        edit: &TaskEdit,
        directory: &Directory,
        step: &mut Step,
    ) -> Result<(), Problem> {
        self.manage(actor)?;
        if edit.version != Some(self.version.into()) {
            return Err(Code::VersionConflict.because(format!(
                "{} was edited meanwhile, and is now at version {}. Read it, and make your edit again from that version.",
                self.id, self.version
            )));
        }
        let (slots_before, owner_before) = (self.total_run_limit, self.owner.clone());
        let mut faults = Faults::default();
        let changed = self.apply(edit, directory, step.last_number, &mut faults);
        if self.is_review() && self.state != TaskState::Draft {
            for field in changed.among(&["subjects", "independence", "capabilities", "blocks_close"]) {
                faults.add(field, "is fixed once a review is published");
            }
            if self.total_run_limit < slots_before {
                faults.add("total_run_limit", "can only grow once a review is published");
            }
        }
        if self.advisory.is_some() {
            for field in changed.among(&["total_run_limit", "concurrent_run_limit", "assignees", "depends_on"]) {
                faults.add(field, "is fixed for an advisory review");
            }
        }
        // Otherwise a finding could be tracked, even with approval, and its follow-up then emptied.
        if let Some(item) = self.follow_up_of {
            for field in changed.among(&["title", "checks"]) {
                faults.add(field, format!("is part of the disposition of {item}; track that again to change it"));
            }
        }
        faults.finish()?;
        if changed.0.is_empty() {
            return Ok(());
        }
        if self.owner != owner_before {
            self.past_owners.insert(owner_before);
        }
        self.version += 1;
        self.passes.clear();
        self.log(step, EventKind::TaskEdited, Some(actor)).detail = Some(listed(changed.0));
        self.apply_policy(actor, step);
        Ok(())
    }

    /// Sets the fields that are given, and checks that they fit together.
    pub(super) fn apply(
        &mut self,
        edit: &TaskEdit,
        directory: &Directory,
        last_number: u32,
        faults: &mut Faults,
    ) -> Changed {
        let small = |number: i64| number as u32;
        let mut changed = Changed::default();
        changed.set("title", &mut self.title, edit.title.as_ref().map(|title| title.trim().into()));
        if let Some(body) = edit.body.as_ref().filter(|body| *body != self.parts.body()) {
            self.parts.put(PartKey::BODY, Part::Body(body.clone()));
            changed.0.push("body");
        }
        changed.set("labels", &mut self.labels, edit.labels.as_deref().map(distinct));
        changed.set("priority", &mut self.priority, edit.priority.map(|priority| priority as u8));
        changed.set("total_run_limit", &mut self.total_run_limit, edit.total_run_limit.map(small));
        changed.set(
            "concurrent_run_limit",
            &mut self.concurrent_run_limit,
            edit.concurrent_run_limit.map(|limit| limit.map(small)),
        );
        changed.set("attempt_limit", &mut self.attempt_limit, edit.attempt_limit.map(small));
        changed.set("lease_seconds", &mut self.lease_seconds, edit.lease_seconds.map(|seconds| seconds.map(small)));
        changed.set("checks", &mut self.checks, edit.checks.clone());
        changed.set("blocks_close", &mut self.blocks_close, edit.blocks_close);
        changed.set("independence", &mut self.independence, edit.independence.clone());
        changed.set(
            "capabilities",
            &mut self.capabilities,
            edit.capabilities.as_deref().map(|list| capabilities(list, faults)),
        );

        let board = self.id.board;
        // An invited reviewer is not a member yet.
        let assigned = self.assignees.clone();
        let mut member = |field: &str, name: &String| {
            let kept = || assigned.iter().find(|assignee| field == "assignees" && assignee.name == *name);
            let member = directory.members.get(&name_key(name)).or_else(kept).cloned();
            if member.is_none() {
                faults.add(field, format!("names {name}, who is not a member of {board}"));
            }
            member
        };
        changed.set(
            "owner",
            &mut self.owner,
            edit.owner.as_ref().and_then(|name| member("owner", name)).map(|owner| owner.name),
        );
        let assignees = edit.assignees.as_ref().map(|names| {
            let by_name: BTreeMap<_, _> = names
                .iter()
                .filter_map(|name| member("assignees", name))
                .map(|member| (member.name.clone(), member))
                .collect();
            by_name.into_values().collect()
        });
        changed.set("assignees", &mut self.assignees, assignees);

        let mut numbers = |field: &str, ids: &Option<Vec<String>>| {
            let resolve = |(index, id): (usize, &String)| {
                let existing = || id.parse::<TaskId>().ok().filter(|id| id.board == board && id.number <= last_number);
                let number = directory.references.get(id.trim()).copied().or_else(|| existing().map(|id| id.number));
                if number.is_none() {
                    faults.add(&format!("{field}[{index}]"), format!("names {id}, which is not a task on {board}"));
                }
                number
            };
            Some(ids.as_ref()?.iter().enumerate().filter_map(resolve).collect())
        };
        changed.relink("depends_on", &mut self.dependencies, numbers("depends_on", &edit.depends_on));
        changed.relink("subjects", &mut self.subjects, numbers("subjects", &edit.subjects));

        if !self.is_review() {
            for field in changed.among(&["subjects", "blocks_close", "independence"]) {
                faults.add(field, "belongs to a review, and this is a work task");
            }
        }
        self.check_limits(faults);
        changed
    }

    fn check_limits(&self, faults: &mut Faults) {
        let (held, active) = (self.slots().count(), self.active_runs().count());
        if (self.total_run_limit as usize) < held {
            faults.add("total_run_limit", format!("can't go below the {} already held", count(held, "slot")));
        }
        if self.concurrent_run_limit.is_some_and(|limit| (limit as usize) < active) {
            faults.add("concurrent_run_limit", format!("can't go below the {}", count(active, "active run")));
        }
        if self.assignees.len() > self.total_run_limit as usize {
            faults.add("assignees", format!("each need a slot, and the task has {}", self.total_run_limit));
        }
    }
}

fn capabilities(given: &[Capability], faults: &mut Faults) -> Vec<Capability> {
    let mut keys = BTreeSet::new();
    let mut tidied = Vec::new();
    for (index, Capability { key, description }) in given.iter().enumerate() {
        if !keys.insert(key.trim()) {
            faults.add(&format!("capabilities[{index}].key"), "is used by another capability");
        }
        tidied.push(Capability { key: key.trim().into(), description: description.trim().into() });
    }
    tidied
}
