//! From another tracker's tasks to this board's. What comes in is history: it is no run, review or approval.

use std::collections::{BTreeSet, HashMap};

use super::{Actor, Directory, Part, PartKey, Shelf, Step, TaskRecord};
use crate::text::sha256;
use crate::{Backlog, EventKind, Faults, ForeignTask, ImportReport, Imported, ImportedLink, Note, TaskKind, TaskState};

/// Where each of a file's tasks goes, worked out before anything is written.
pub struct ImportPlan<'a> {
    tasks: &'a [ForeignTask],
    /// The rest go by a task's index in the file.
    places: Vec<Place>,
    by_id: HashMap<&'a str, usize>,
    /// Tasks of earlier imports that only this file's links name.
    earlier: HashMap<&'a str, Place>,
    dependencies: Vec<Vec<Place>>,
    /// The new tasks, each after those that it depends on.
    pub order: Vec<usize>,
    /// The numbers of the tasks that something new depends on.
    pub awaited: BTreeSet<u32>,
    pub report: ImportReport,
}

#[derive(Clone, Copy)]
struct Place {
    number: u32,
    state: TaskState,
    /// Its index, if it is new.
    new: Option<usize>,
}

/// The number that a source starts with, and the space after it, so that it is no task's id.
pub fn bare_number(source: &str) -> Option<&str> {
    source
        .split_inclusive(' ')
        .next()
        .filter(|start| start.strip_suffix(' ').is_some_and(|it| it.parse::<u64>().is_ok()))
}

impl Backlog {
    /// What each task is known by. A bare number means another task in every file, and so counts only with its title.
    pub fn sources(&self) -> Vec<String> {
        let mut repeats = HashMap::<String, u32>::new();
        let source = |task: &ForeignTask| {
            if task.id.contains(char::is_alphabetic) {
                return task.id.clone();
            }
            let body = if task.id.is_empty() { task.body.as_str() } else { "" };
            let content = format!("{} {:.16}", task.id, sha256(format!("{}\0{body}", task.title)));
            format!("{content} {}", repeats.entry(content.clone()).and_modify(|count| *count += 1).or_insert(1))
        };
        self.tasks.iter().map(source).collect()
    }

    /// Every id that its tasks link to.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.tasks
            .iter()
            .flat_map(|task| task.depends_on.iter().chain(task.links.iter().map(|(_, id)| id)))
            .map(String::as_str)
    }
}

impl<'a> ImportPlan<'a> {
    /// `known` has the number, state and title of each source that is on the board already.
    pub fn new(
        backlog: &'a Backlog,
        sources: &[String],
        known: &HashMap<String, (u32, TaskState, String)>,
        mut last_number: u32,
    ) -> Self {
        let tasks = &backlog.tasks[..];
        let mut report = ImportReport { omissions: backlog.omissions.clone(), ..ImportReport::default() };
        let existing = |source: &str| known.get(source).map(|&(number, state, _)| Place { number, state, new: None });
        let place = |(index, (task, source)): (usize, (&ForeignTask, &String))| {
            if known.get(source).is_some_and(|(.., title)| title != task.title.trim()) {
                report.omissions.add("Tasks whose id is on the board already, under another title", task.place());
            }
            existing(source).unwrap_or_else(|| {
                if bare_number(source).is_some_and(|number| known.contains_key(number)) {
                    let what = "Tasks that count as new, though their number came in before under another title";
                    report.omissions.add(what, task.place());
                }
                last_number += 1;
                Place { number: last_number, state: task.state, new: Some(index) }
            })
        };
        let mut plan = Self {
            tasks,
            places: tasks.iter().zip(sources).enumerate().map(place).collect(),
            by_id: tasks.iter().enumerate().map(|(index, task)| (task.id.as_str(), index)).collect(),
            earlier: backlog.targets().filter_map(|id| Some((id, existing(id)?))).collect(),
            dependencies: vec![vec![]; tasks.len()],
            order: vec![],
            awaited: Default::default(),
            report,
        };
        plan.link();
        for task in plan.order.iter().map(|index| &tasks[*index]) {
            plan.report.finished += u32::from(task.state.is_final());
            plan.report.links += task.links.len() as u32;
            plan.report.comments += task.comments.len() as u32;
        }
        (plan.report.tasks, plan.report.already_there) =
            (plan.order.len() as u32, (tasks.len() - plan.order.len()) as u32);
        plan
    }

    fn find(&self, id: &str) -> Option<Place> {
        self.by_id.get(id).map(|index| self.places[*index]).or(self.earlier.get(id).copied())
    }

    /// Depth first, on a stack of its own, as a chain can be deeper than a thread's.
    fn link(&mut self) {
        let mut is_on_path = vec![None; self.tasks.len()];
        let mut path = Vec::new();
        for start in 0..self.tasks.len() {
            path.extend(self.places[start].new.filter(|_| is_on_path[start].is_none()).map(|index| (index, 0)));
            while let Some((index, next)) = path.pop() {
                let task = &self.tasks[index];
                is_on_path[index] = Some(next < task.depends_on.len());
                let Some(id) = task.depends_on.get(next) else {
                    self.order.push(index);
                    continue;
                };
                path.push((index, next + 1));
                let example = || format!("{} on {id}", task.place());
                match self.find(id) {
                    None => self.report.omissions.add("Dependencies on a task that is not in the file", example()),
                    Some(Place { new: Some(other), .. }) if is_on_path[other] == Some(true) => {
                        self.report.omissions.add("Dependencies that would make a loop", example())
                    }
                    Some(place) if self.dependencies[index].iter().any(|it| it.number == place.number) => {}
                    Some(place) => {
                        self.dependencies[index].push(place);
                        self.awaited.insert(place.number);
                        self.report.dependencies += 1;
                        path.extend(place.new.filter(|other| is_on_path[*other].is_none()).map(|other| (other, 0)));
                    }
                }
            }
        }
    }

    /// The record of a new task, in step with its neighbours.
    pub fn record(&self, index: usize, source: &str, actor: &Actor, step: &mut Step) -> TaskRecord {
        let (task, number, now) = (&self.tasks[index], self.places[index].number, step.clock.now);
        let mut record = TaskRecord::blank(actor, TaskKind::Work, false, step);
        record.apply(&task.as_new().as_edit(), &Directory::default(), 0, &mut Faults::default());
        (record.id.number, record.state, record.source) = (number, task.state, Some(source.into()));
        record.created_at = task.created_at.unwrap_or(now).min(now);
        record.finished_at =
            task.state.is_final().then(|| task.finished_at.unwrap_or(now).clamp(Default::default(), now));
        record.has_dependants = self.awaited.contains(&number);
        record.dependencies = self.dependencies[index]
            .iter()
            .map(|it| (it.number, Some(it.state).filter(|state| state.is_final())))
            .collect();

        let is_lost = |id: &&String| self.find(id).is_none_or(|place| !record.dependencies.contains_key(&place.number));
        let lost = task.depends_on.iter().filter(is_lost).map(|id| ("depended on", id));
        let link = |(kind, id): (&str, &String)| ImportedLink {
            kind: kind.into(),
            id: id.clone(),
            task: self.find(id).map(|it| actor.board.task(it.number)),
        };
        let links = task.links.iter().map(|(kind, id)| (kind.as_str(), id)).chain(lost).map(link).collect();
        let imported = Imported { id: task.id.clone(), by: actor.name.clone(), links, facts: task.facts.clone() };
        record.parts.put(PartKey::IMPORTED, Part::Imported(imported));
        for comment in &task.comments {
            record.comment_count += 1;
            // No person or agent can have a slash in its name, so no file can speak for one.
            let note = Note {
                by: format!("imported/{}", comment.by),
                at: comment.at.unwrap_or(now),
                note: comment.text.clone(),
            };
            record.parts.put(PartKey::on(Shelf::Comments, 0, record.comment_count), Part::Note(note));
        }
        record.log(step, EventKind::TaskImported, Some(actor)).detail =
            Some(task.id.clone()).filter(|id| !id.is_empty());
        record.apply_policy(actor, step);
        record
    }
}
