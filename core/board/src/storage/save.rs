//! From changed tasks to rows: their own, the indexes derived from them, and the events.

use std::collections::BTreeSet;

use countersign_protocol::rules::{Link, Part, TaskRecord};
use countersign_protocol::{EventKind, Word};
use countersign_store::{Json, values};

use super::spread::Tasks;
use super::{Change, search};

impl Change<'_> {
    pub(super) fn write(&mut self, tasks: &mut Tasks) {
        self.append_events(tasks);
        for task in tasks.values() {
            self.count(task);
            self.collect_rows(task);
        }
        let artifacts = std::mem::take(&mut self.step.artifacts);
        self.group.pending.artifacts.extend(artifacts.into_iter().map(|(sha256, text)| values![sha256, text]));
    }

    /// Numbers the command's events, adding one for each task that moved without any.
    fn append_events(&mut self, tasks: &mut Tasks) {
        let told: BTreeSet<u32> = self.step.events.iter().filter_map(|event| Some(event.task?.number)).collect();
        let mut affected = Vec::new();
        for task in tasks.values().filter(|task| !told.contains(&task.id.number)) {
            if self.stored.get(&task.id.number).is_some_and(|stored| stored.column != task.column()) {
                self.step.log(EventKind::TaskMoved, None).task = Some(task.id);
            } else {
                affected.push(task.id);
            }
        }
        for mut event in std::mem::take(&mut self.step.events) {
            if let Some(task) = event.task.and_then(|id| tasks.get_mut(&id.number)) {
                task.updated_at = event.at;
                task.note_if_ready(event.at);
                (event.title, event.column) = (task.public_title(), Some(task.column()));
            }
            event.affected = std::mem::take(&mut affected);
            let board = &mut self.board().record;
            board.seq += 1;
            event.seq = board.seq;
            self.group.pending.events.push(values![self.key.as_str(), event.seq, Json(&event)]);
        }
    }

    fn count(&mut self, task: &TaskRecord) {
        let (before, after) = (self.stored.get(&task.id.number).map(|stored| stored.column), task.column());
        let known_deadline = self.group.boards[&self.key].next_deadline;
        let deadline = [known_deadline, task.next_deadline()].into_iter().flatten().min();
        if before == Some(after) && deadline == known_deadline {
            return;
        }
        let board = self.board();
        board.next_deadline = deadline;
        board.record.last_number = board.record.last_number.max(task.id.number);
        *board.record.counts.entry(after).or_default() += 1;
        if let Some(count) = before.and_then(|column| board.record.counts.get_mut(&column)) {
            *count -= 1;
        }
    }

    fn collect_rows(&mut self, task: &TaskRecord) {
        self.group.ahead.note_changed(task);
        let rows = &mut self.group.pending;
        let is_first = rows.changed.insert(task.id);
        debug_assert!(is_first, "{} was read while a change to it was pending", task.id);
        let (board, number) = (self.key.as_str(), task.id.number);
        rows.tasks.push(values![
            board,
            number,
            task.column().as_str(),
            task.rank(),
            task.audience(),
            task.next_deadline(),
            task.owner_to_move(),
            Json(task)
        ]);

        let stored = self.stored.get(&number);
        let (links, marks) = (task.links().collect::<BTreeSet<_>>(), task.marks());
        let (no_links, no_marks) = (BTreeSet::new(), BTreeSet::new());
        let (stored_links, stored_marks) =
            stored.map_or((&no_links, &no_marks), |stored| (&stored.links, &stored.marks));
        let link_row = |(link, target): &(Link, u32)| values![board, number, *link as i64, *target];
        let mark_row = |mark: &String| values![board, mark.as_str(), number];
        rows.new_links.extend(links.difference(stored_links).map(link_row));
        rows.old_links.extend(stored_links.difference(&links).map(link_row));
        rows.new_marks.extend(marks.difference(stored_marks).map(mark_row));
        rows.old_marks.extend(stored_marks.difference(&marks).map(mark_row));

        let mut reworded =
            stored.is_none_or(|stored| (&stored.heading.0, &stored.heading.1) != (&task.title, &task.labels));
        for (key, part) in task.parts.unsaved() {
            reworded |= matches!(part, Part::Body(_));
            rows.parts.push(values![board, number, key.shelf, key.run, key.number, Json(part)]);
        }
        if reworded {
            rows.words.push(search::index_row(self.group.boards[&self.key].record.ordinal, task));
        }
    }
}
