//! Carrying a change to the tasks that are linked to it, and refusing links that make a loop.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::TaskState;
use countersign_protocol::rules::{Link, TaskRecord, find_cycle};
use countersign_store::values;

use super::Change;
use crate::Stop;

pub(super) type Tasks = BTreeMap<u32, TaskRecord>;

/// A task that must learn of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct News {
    to: u32,
    of: u32,
}

fn to_subjects_and_reviews(task: &TaskRecord) -> impl Iterator<Item = News> {
    task.links().filter(|(link, _)| *link != Link::DependsOn).map(|(_, to)| News { to, of: task.id.number })
}

/// Every unfinished task that the given ones wait for, however indirectly.
const UPSTREAM: &str = "
    WITH RECURSIVE reached (number) AS (
        SELECT number FROM tasks WHERE board = $1 AND number {among $2}
        UNION
        SELECT target FROM reached
        {probing tasks ON tasks.board = $1 AND tasks.number = reached.number}
        {probing links ON links.board = $1 AND links.task = reached.number}
        WHERE place NOT IN ('closed', 'cancelled')
    )
    SELECT record FROM reached {probing tasks ON board = $1 AND tasks.number = reached.number}
    WHERE place NOT IN ('closed', 'cancelled')";

impl Change<'_> {
    /// Gives the commanded records, and every other record that changed with them.
    pub(super) async fn spread(&mut self, commanded: Vec<TaskRecord>) -> Result<Tasks, Stop> {
        let (mut news, mut relinked) = (BTreeSet::new(), Vec::new());
        for task in &commanded {
            if self.gather_news(task, &mut news).await? {
                relinked.push(task.id.number);
            }
        }
        let mut tasks: Tasks = commanded.into_iter().map(|task| (task.id.number, task)).collect();
        let mut changed: BTreeSet<u32> = tasks.keys().copied().collect();

        while !news.is_empty() {
            let missing: BTreeSet<u32> =
                news.iter().flat_map(|news| [news.to, news.of]).filter(|number| !tasks.contains_key(number)).collect();
            tasks.extend(self.load_all(missing).await?.into_iter().map(|task| (task.id.number, task)));
            for News { to, of } in std::mem::take(&mut news) {
                let Some(mut listener) = tasks.remove(&to) else { continue };
                let before = listener.outward();
                // A task linked to itself is not found here. The search for loops refuses it below.
                if let Some(source) = tasks.get(&of)
                    && listener.learn(source, &mut self.step)?
                {
                    changed.insert(to);
                    if listener.outward() != before {
                        news.extend(to_subjects_and_reviews(&listener));
                    }
                }
                tasks.insert(to, listener);
            }
        }
        self.refuse_loops(&relinked, &tasks).await?;
        tasks.retain(|number, _| changed.contains(number));
        Ok(tasks)
    }

    /// Says whether the task may now wait for, or hold up, one that it didn't before.
    async fn gather_news(&mut self, task: &TaskRecord, news: &mut BTreeSet<News>) -> Result<bool, Stop> {
        let of = task.id.number;
        let stored = self.stored.get(&of);
        let (links, no_links) = (task.links().collect(), BTreeSet::new());
        let stored_links = stored.map_or(&no_links, |stored| &stored.links);
        for (_, other) in stored_links.symmetric_difference(&links) {
            news.extend([News { to: of, of: *other }, News { to: *other, of }]);
        }
        let shows_change = stored.is_none_or(|stored| stored.outward != task.outward());
        if shows_change {
            news.extend(to_subjects_and_reviews(task));
        }
        let relinked =
            !links.is_subset(stored_links) || (shows_change && task.is_review() && task.state == TaskState::Draft);

        if task.has_dependants && task.state.is_final() && stored.is_some_and(|stored| !stored.state.is_final()) {
            let sql = "SELECT task FROM links WHERE board = $1 AND target = $2 AND kind = $3";
            let dependants = values![self.key.as_str(), of, Link::DependsOn as i64];
            for row in self.db().await?.rows(sql, dependants).await? {
                news.insert(News { to: row.int(0)? as u32, of });
            }
        }
        Ok(relinked)
    }

    async fn refuse_loops(&mut self, relinked: &[u32], tasks: &Tasks) -> Result<(), Stop> {
        // A loop through stored tasks needs one of them to wait for a relinked one. Adding to the
        // end of a chain has none, and so costs the same however long the chain is.
        let is_stored = |number| number <= self.group.boards[&self.key].record.last_number;
        let is_awaited = |task: &TaskRecord| {
            (task.has_dependants && is_stored(task.id.number))
                || to_subjects_and_reviews(task).any(|news| is_stored(news.to))
        };
        let mut upstream = Tasks::new();
        if relinked.iter().any(|number| is_awaited(&tasks[number])) {
            let targets: BTreeSet<i64> =
                tasks.values().flat_map(TaskRecord::links).map(|(_, target)| target.into()).collect();
            let targets = values![self.key.as_str(), Vec::from_iter(targets)];
            let records: Vec<TaskRecord> = self.db().await?.records(UPSTREAM, targets).await?;
            upstream.extend(records.into_iter().map(|task| (task.id.number, task)));
        }
        let find = |number| tasks.get(&number).or_else(|| upstream.get(&number));
        let name = |number| self.names.get(&number).cloned().unwrap_or_else(|| self.key.task(number).to_string());
        Ok(find_cycle(relinked.iter().copied(), find, name)?)
    }
}
