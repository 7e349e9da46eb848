//! Writing changed tasks: their rows, the indexes derived from them, and the events.

use std::collections::BTreeSet;

use countersign_protocol::rules::{Link, Part, TaskRecord};
use countersign_protocol::{EventKind, Word};
use countersign_store::{Error, Json, Value, values};

use super::spread::Tasks;
use super::{Change, search};

const UPSERT_TASKS: &str = "
    INSERT INTO tasks (board, number, place, rank, claimable, deadline, owner_to_move, record) VALUES ...
    ON CONFLICT (board, number) DO UPDATE SET place = excluded.place, rank = excluded.rank, claimable = excluded.claimable,
        deadline = excluded.deadline, owner_to_move = excluded.owner_to_move, record = excluded.record";

/// The rows of each statement. One without rows is never sent.
#[derive(Default)]
struct Rows {
    tasks: Vec<Vec<Value>>,
    new_links: Vec<Vec<Value>>,
    old_links: Vec<Vec<Value>>,
    new_marks: Vec<Vec<Value>>,
    old_marks: Vec<Vec<Value>>,
    words: Vec<Vec<Value>>,
}

impl Change<'_> {
    pub(super) async fn write(&mut self, tasks: &mut Tasks) -> Result<(), Error> {
        self.append_events(tasks);
        let mut rows = Rows::default();
        for task in tasks.values() {
            self.count(task);
            self.collect_rows(task, &mut rows);
        }
        let artifacts =
            std::mem::take(&mut self.step.artifacts).into_iter().map(|(sha256, text)| values![sha256, text]).collect();
        for (sql, rows) in [
            (UPSERT_TASKS, rows.tasks),
            ("INSERT INTO links (board, task, kind, target) VALUES ...", rows.new_links),
            ("INSERT INTO marks (board, mark, task) VALUES ...", rows.new_marks),
            ("INSERT INTO artifacts (sha256, text) VALUES ... ON CONFLICT DO NOTHING", artifacts),
            (search::INDEX, rows.words),
        ] {
            self.db().execute_rows(sql, rows).await?;
        }
        // One by one: SQLite scans the whole table for a list of row values.
        for link in rows.old_links {
            self.db()
                .execute("DELETE FROM links WHERE board = $1 AND task = $2 AND kind = $3 AND target = $4", link)
                .await?;
        }
        for mark in rows.old_marks {
            self.db().execute("DELETE FROM marks WHERE board = $1 AND mark = $2 AND task = $3", mark).await?;
        }
        Ok(())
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
            self.group.events.push(values![self.key.as_str(), event.seq, Json(&event)]);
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

    fn collect_rows(&mut self, task: &TaskRecord, rows: &mut Rows) {
        let (board, number) = (self.key.as_str(), task.id.number);
        let claimable = if task.open_slots() == 0 { 0 } else { 1 + u32::from(task.is_review()) };
        rows.tasks.push(values![
            board,
            number,
            task.column().as_str(),
            task.rank(),
            claimable,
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
            self.group.parts.push(values![board, number, key.shelf, key.run, key.number, Json(part)]);
            self.group.tasks_with_pending_parts.insert(task.id);
        }
        if reworded {
            rows.words.push(search::index_row(self.group.boards[&self.key].record.ordinal, task));
        }
    }
}
