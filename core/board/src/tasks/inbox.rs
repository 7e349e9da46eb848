//! What needs an actor now, across boards.

use countersign_protocol::rules::{Mark, Section};
use countersign_protocol::text::sha256;
use countersign_protocol::{BoardKey, Inbox, InboxEntry, InboxQuery, List, Problem, Role, Takes, Validate};

use super::bad_cursor;
use crate::live::Want;
use crate::storage::{Source, scan};
use crate::{Board, Caller, Stop, read};

impl Board {
    pub async fn inbox(&self, caller: &Caller, query: &InboxQuery) -> Result<Inbox, Problem> {
        query.validate()?;
        let attempt = |caller: Caller| async move {
            let List { items, next } = read(self.inbox_page(&caller, &Section::ALL, query)).await?;
            let version = sha256(serde_json::to_vec(&items).unwrap_or_default())[..16].to_owned();
            Ok(Inbox { items, next, version })
        };
        let is_news =
            |inbox: &Inbox| query.unless.as_ref().map_or(!inbox.items.is_empty(), |seen| *seen != inbox.version);
        self.wait_for(caller, None, Want::Anything(query.takes.unwrap_or_default()), &query.waiting(), attempt, is_news)
            .await
    }

    /// How many entries, up to `most`, wait for this caller in particular.
    pub async fn turn_count(&self, caller: &Caller, most: u32) -> Result<u32, Problem> {
        let query = InboxQuery { limit: Some(most.into()), ..InboxQuery::default() };
        let sections = [Section::Approvals, Section::Owned, Section::Personal];
        Ok(read(self.inbox_page(caller, &sections, &query)).await?.items.len() as u32)
    }

    async fn inbox_page(
        &self,
        caller: &Caller,
        sections: &[Section],
        query: &InboxQuery,
    ) -> Result<List<InboxEntry>, Stop> {
        let (paging, takes) = (query.paging(), query.takes.unwrap_or_default());
        let start = paging.after.as_deref().map(|after| parse_cursor(after).ok_or_else(bad_cursor)).transpose()?;
        let mut boards = Vec::new();
        for board in self
            .boards(caller)
            .await?
            .into_iter()
            .filter(|board| board.role >= Role::Member && !board.counts.is_empty())
        {
            let (actor, _, db) = self.reading(caller, board.key).await?;
            boards.push((actor, db));
        }
        let mut entries = Vec::new();
        for (index, section) in sections.iter().enumerate() {
            for (actor, db) in &mut boards {
                let here = (index, actor.board);
                let source = match section {
                    _ if start.is_some_and(|(place, _)| here < place) => continue,
                    Section::Approvals if actor.role < Role::Maintainer => continue,
                    Section::Approvals => Source::Marked(Mark::Approval),
                    Section::Owned => Source::OwnerToMove(&actor.name),
                    Section::Personal => Source::Marked(Mark::For(&actor.name)),
                    Section::Open if takes == Takes::Nothing => continue,
                    Section::Open => Source::Claimable,
                };
                let after = start.filter(|(place, _)| *place == here).map(|(_, position)| position);
                let wanted = paging.size() + 1 - entries.len();
                let found = scan(db, actor, source, after, wanted, |task| {
                    task.inbox_entry(*section, actor).filter(|entry| takes.includes(entry))
                })
                .await?;
                entries.extend(
                    found.into_iter().map(|(position, entry)| (format!("{index}.{}.{position}", actor.board), entry)),
                );
            }
        }
        Ok(paging.page(entries))
    }
}

fn parse_cursor(cursor: &str) -> Option<((usize, BoardKey), i64)> {
    let (section, rest) = cursor.split_once('.')?;
    let (board, position) = rest.split_once('.')?;
    Some(((section.parse().ok()?, board.parse().ok()?), position.parse().ok()?))
}
