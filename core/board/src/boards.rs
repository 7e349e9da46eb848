//! Boards and their settings.

use countersign_protocol::rules::{Actor, Step, TaskRecord};
use countersign_protocol::{
    BoardEdit, BoardInfo, BoardKey, Code, Column, EventKind, NewBoard, Problem, Role, Validate, Word, limits,
};
use countersign_store::{Db, Json, values};

use crate::accounts::{Account, SETTINGS_PAGE};
use crate::storage::{BoardRecord, BoardRow, Group, Lane, Source, scan};
use crate::{Board, Caller, Stop, read};

impl Board {
    /// Any person can start a board, and becomes its maintainer.
    pub async fn create_board(&self, caller: &Caller, board: NewBoard) -> Result<BoardInfo, Problem> {
        caller.require_person("create boards")?;
        board.validate()?;
        let key: BoardKey = board.key.trim().parse().map_err(|bad| Problem::invalid("key", bad))?;
        self.write(
            Lane::Installation,
            caller.replay(),
            (caller.name().to_owned(), board),
            move |group, (creator, board)| {
                Box::pin(async move {
                    let mut account = Account::require(&mut group.db, creator).await?;
                    if group.db.row("SELECT 1 FROM boards WHERE key = $1", values![key.as_str()]).await?.is_some() {
                        return Err(Code::AlreadyExists
                            .because(format!("The key {key} is taken. Choose another."))
                            .into());
                    }
                    let record = BoardRecord {
                        key,
                        ordinal: group.db.one("SELECT COUNT(*) FROM boards", vec![]).await?.int(0)? + 1,
                        name: board.name.trim().into(),
                        review_policy: board.review_policy,
                        last_number: 0,
                        seq: 0,
                        counts: Default::default(),
                    };
                    group
                        .db
                        .execute(
                            "INSERT INTO boards (key, record) VALUES ($1, $2)",
                            values![key.as_str(), Json(&record)],
                        )
                        .await?;
                    account.roles.insert(key, Role::Maintainer);
                    account.save(&mut group.db).await?;
                    log(group, key, EventKind::BoardCreated, creator, record.name).await
                })
            },
        )
        .await
    }

    pub async fn edit_board(&self, caller: &Caller, key: BoardKey, edit: BoardEdit) -> Result<BoardInfo, Problem> {
        let actor = caller.on(key)?;
        actor.require_in_person("Changing a board's settings", SETTINGS_PAGE.into())?;
        actor.require(Role::Maintainer)?;
        edit.validate()?;
        self.write(Lane::Board(key), None, (actor, edit), move |group, (actor, edit)| {
            Box::pin(async move {
                let mut change = group.change(key).await?;
                let record = &mut change.board().record;
                record.name = edit.name.as_ref().map_or(record.name.clone(), |name| name.trim().into());
                let policy = edit.review_policy.unwrap_or(record.review_policy);
                let policy_changed = std::mem::replace(&mut record.review_policy, policy) != policy;
                let detail = format!("{}, review policy {policy}", record.name);
                log(group, key, EventKind::BoardEdited, &actor.name, detail).await?;
                if policy_changed {
                    revise_unfinished(group, actor, |task, step| task.apply_policy(actor, step)).await?;
                }
                Ok(group.change(key).await?.board().record.info(actor.role))
            })
        })
        .await
    }

    /// The boards that the caller is on, by key.
    pub async fn boards(&self, caller: &Caller) -> Result<Vec<BoardInfo>, Problem> {
        read(async {
            let records = BoardRecord::all(&mut self.store.reader()).await?;
            Ok(records.iter().filter_map(|record| Some(record.info(caller.role(record.key)?))).collect())
        })
        .await
    }

    pub async fn board(&self, caller: &Caller, key: BoardKey) -> Result<BoardInfo, Problem> {
        let (reader, board, _) = self.reading(caller, key).await?;
        Ok(board.record.info(reader.role))
    }

    /// The start of every read. Overdue leases end first, so no reader sees one as active.
    pub(crate) async fn reading(&self, caller: &Caller, key: BoardKey) -> Result<(Actor, BoardRow, Db), Stop> {
        let reader = caller.on(key)?;
        let mut db = self.store.reader();
        let mut board = BoardRow::read(&mut db, key).await?;
        if board.has_overdue_lease() {
            self.expire_leases(key).await?;
            board = BoardRow::read(&mut db, key).await?;
        }
        Ok((reader, board, db))
    }

    /// Any write ends a board's overdue leases, so an empty one will do.
    pub(crate) async fn expire_leases(&self, key: BoardKey) -> Result<(), Problem> {
        self.write(Lane::Board(key), None, (), |_, ()| Box::pin(async { Ok(()) })).await
    }
}

/// Logs a change to the board itself.
pub(crate) async fn log(
    group: &mut Group,
    key: BoardKey,
    kind: EventKind,
    actor: &str,
    detail: String,
) -> Result<BoardInfo, Stop> {
    let mut change = group.change(key).await?;
    change.step.log(kind, Some(actor)).detail = Some(detail);
    change.save(vec![]).await?;
    Ok(change.board().record.info(Role::Maintainer))
}

/// Puts every unfinished task of the reader's board through a rule, a page at a time. The rule logs
/// whatever it changes.
pub(crate) async fn revise_unfinished(
    group: &mut Group,
    reader: &Actor,
    rule: impl Fn(&mut TaskRecord, &mut Step),
) -> Result<(), Stop> {
    // Listed first, as the rule may move a task to a column that has been passed.
    let mut numbers = Vec::new();
    for column in Column::ALL.iter().filter(|column| !matches!(column, Column::Closed | Column::Cancelled)) {
        let mut change = group.change(reader.board).await?;
        let tasks = change.board().record.counts.get(column).copied().unwrap_or_default() as usize;
        let found =
            scan(change.db().await?, reader, Source::Column(*column), None, tasks, |task| Some(task.id.number)).await?;
        numbers.extend(found.into_iter().map(|(_, number)| number));
    }
    for page in numbers.chunks(limits::PAGE) {
        let mut change = group.change(reader.board).await?;
        let mut tasks = change.load_all(page.to_vec()).await?;
        tasks.retain_mut(|task| {
            let logged = change.step.events.len();
            rule(task, &mut change.step);
            change.step.events.len() > logged
        });
        change.save(tasks).await?;
    }
    Ok(())
}
