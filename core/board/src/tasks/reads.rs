//! Reading tasks, runs and items.

use countersign_protocol::rules::{Actor, Clock, Mark, Part, Scope, Shelf, TaskRecord};
use countersign_protocol::text::given;
use countersign_protocol::{
    BoardKey, Card, Item, ItemId, List, Note, Paging, Problem, Run, RunId, Task, TaskId, TaskQuery, Validate, limits,
};
use countersign_store::{Db, values};

use super::position;
use crate::accounts::agents_on;
use crate::storage::{Source, as_seen_by, load_task, load_tasks, scan, task_view, words};
use crate::{Board, Caller, Stop, read};

impl Board {
    pub async fn task(&self, caller: &Caller, id: TaskId) -> Result<Task, Problem> {
        read(async {
            let (reader, board, mut db) = self.reading(caller, id.board).await?;
            let record = load_task(&mut db, id, Scope::WHOLE_TASK).await?;
            let no_agent = record.why_no_agent(&agents_for(&mut db, [&record]).await?);
            Ok(Task { no_agent, ..task_view(&mut db, &reader, board.clock, record).await? })
        })
        .await
    }

    pub async fn run(&self, caller: &Caller, id: RunId) -> Result<Run, Problem> {
        read(async {
            let (reader, board, mut db) = self.reading(caller, id.task.board).await?;
            Ok(load_task(&mut db, id.task, Scope::run(id.number)).await?.run_view(id, &reader, board.clock)?)
        })
        .await
    }

    pub async fn item(&self, caller: &Caller, id: ItemId) -> Result<Item, Problem> {
        read(async {
            let (reader, _, mut db) = self.reading(caller, id.review().board).await?;
            Ok(load_task(&mut db, id.review(), Scope::item(id)).await?.item_view(id, &reader)?)
        })
        .await
    }

    /// Within one column, in that column's order; otherwise, and in a search, oldest first.
    pub async fn tasks(&self, caller: &Caller, key: BoardKey, query: &TaskQuery) -> Result<List<Card>, Problem> {
        read(async {
            let (reader, board, mut db) = self.reading(caller, key).await?;
            query.validate()?;
            let paging = query.paging();
            let fitting = |task: TaskRecord| task.fits(query).then_some(task);
            let source = match (given(&query.q), query.marks().next(), query.column) {
                (Some(text), ..) => {
                    if let Some(id) = text.parse::<TaskId>().ok().filter(|id| id.board == key) {
                        let mut named = load_tasks(&mut db, key, [id.number]).await?;
                        as_seen_by(&mut db, &reader, &mut named).await?;
                        let named = named.into_iter().filter_map(fitting).collect();
                        return Ok(List::whole(as_cards(&mut db, &reader, board.clock, named).await?));
                    }
                    let prefixes = words(text);
                    if prefixes.is_empty() {
                        return Ok(List::whole(vec![]));
                    }
                    Source::Words {
                        board_ordinal: board.record.ordinal,
                        last_number: board.record.last_number,
                        prefixes,
                    }
                }
                // An owner usually has more finished tasks than an open column has at all.
                (_, Some(Mark::Owner(_)), Some(column)) => Source::Column(column),
                (_, Some(mark), _) => Source::Marked(mark),
                (_, _, Some(column)) => Source::Column(column),
                _ => Source::All,
            };
            let List { items, next } =
                paging.page(scan(&mut db, &reader, source, position(&paging)?, paging.size() + 1, fitting).await?);
            Ok(List { items: as_cards(&mut db, &reader, board.clock, items).await?, next })
        })
        .await
    }

    /// The named tasks of one board, in short.
    pub async fn cards(&self, caller: &Caller, key: BoardKey, numbers: &[u32]) -> Result<Vec<Card>, Problem> {
        read(async {
            let (reader, board, mut db) = self.reading(caller, key).await?;
            let mut records = load_tasks(&mut db, key, numbers.iter().copied().take(limits::PAGE)).await?;
            as_seen_by(&mut db, &reader, &mut records).await?;
            as_cards(&mut db, &reader, board.clock, records).await
        })
        .await
    }

    pub async fn comments(&self, caller: &Caller, id: TaskId, paging: &Paging) -> Result<List<Note>, Problem> {
        read(self.notes(caller, id, None, paging)).await
    }

    pub async fn checkpoints(&self, caller: &Caller, id: RunId, paging: &Paging) -> Result<List<Note>, Problem> {
        read(self.notes(caller, id.task, Some(id), paging)).await
    }

    /// A run's checkpoints, or else the task's comments. Empty where they are blind to the reader.
    async fn notes(
        &self,
        caller: &Caller,
        id: TaskId,
        run: Option<RunId>,
        paging: &Paging,
    ) -> Result<List<Note>, Stop> {
        let (reader, _, mut db) = self.reading(caller, id.board).await?;
        paging.validate()?;
        let number = run.map_or(0, |run| run.number);
        let mut task = [load_task(&mut db, id, Scope::run(number)).await?];
        let (shelf, shown) = match run {
            Some(run) => (Shelf::Checkpoints, task[0].shows_run(run, &reader)?),
            None => (Shelf::Comments, as_seen_by(&mut db, &reader, &mut task).await?.is_empty()),
        };
        let sql = "SELECT body, number FROM parts WHERE board = $1 AND task = $2 AND shelf = $3 AND run = $4 AND number > $5 \
                   ORDER BY number LIMIT $6";
        let size = if shown { paging.size() as i64 + 1 } else { 0 };
        let mut notes = Vec::new();
        for row in db
            .rows(
                sql,
                values![id.board.as_str(), id.number, shelf as i64, number, position(paging)?.unwrap_or(0), size],
            )
            .await?
        {
            if let Part::Note(note) = row.json(0)? {
                notes.push((row.int(1)?, note));
            }
        }
        Ok(paging.page(notes))
    }
}

pub(super) async fn as_cards(
    db: &mut Db,
    reader: &Actor,
    clock: Clock,
    records: Vec<TaskRecord>,
) -> Result<Vec<Card>, Stop> {
    let agents = agents_for(db, &records).await?;
    Ok(records
        .iter()
        .map(|record| Card { no_agent: record.why_no_agent(&agents), ..record.card(reader, clock) })
        .collect())
}

/// The board's agents, if any of these tasks has a slot for one.
async fn agents_for(db: &mut Db, records: impl IntoIterator<Item = &TaskRecord>) -> Result<Vec<Actor>, Stop> {
    let open = records.into_iter().find(|record| record.open_slots() > 0).map(|record| record.id.board);
    Ok(match open {
        Some(board) => agents_on(db, board).await?,
        None => vec![],
    })
}
