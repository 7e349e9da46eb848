//! Loading a page's data, together with what its frame needs.

use std::str::FromStr;

use countersign_board::{Board, Caller};
use countersign_protocol::{BoardKey, Problem};

use super::site::{Exchange, Site};
use crate::forms::Failure;
use crate::frame::{Loaded, MOST_TURNS, Nav};

/// A signed-in person's request.
#[derive(Clone)]
pub struct Visit {
    pub board: Board,
    pub caller: Caller,
}

impl Visit {
    /// An id from a URL or a form. One that is malformed names nothing.
    pub fn id<T: FromStr>(text: &str) -> Result<T, Problem> {
        text.parse().map_err(|_| Problem::not_found("such page"))
    }

    pub fn gateway() -> countersign_gateway::Gateway {
        Exchange::current().site.gateway
    }

    pub fn public_url() -> String {
        Exchange::current().site.public_url.to_string()
    }

    /// For a call that returns data without a frame.
    pub async fn answer<T, Reading>(read: impl FnOnce(Self) -> Reading) -> Result<T, Failure>
    where
        Reading: Future<Output = Result<T, Problem>>,
    {
        let exchange = Exchange::current();
        let answer = async { read(Self::begin(&exchange)?).await };
        answer.await.map_err(|problem| exchange.fail(problem))
    }

    /// `path` is the page's one spelling, under which its drafts are kept.
    pub async fn page<T, Reading>(
        path: String,
        on: Option<BoardKey>,
        read: impl FnOnce(Self) -> Reading,
    ) -> Result<Loaded<T>, Failure>
    where
        Reading: Future<Output = Result<T, Problem>>,
    {
        let exchange = Exchange::current();
        Self::answer(|visit| async move {
            let Self { board, caller } = &visit;
            // Read before the data, so that following the log from here misses nothing.
            let boards = board.boards(caller).await?;
            let wanted = on.or_else(|| exchange.last_board());
            let current = boards.iter().find(|board| Some(board.key) == wanted).or(boards.first()).cloned();
            let data = read(visit.clone()).await?;
            on.into_iter().for_each(|key| exchange.set_last_board(key));
            let (turns, drafts) = (board.turn_count(caller, MOST_TURNS).await?, board.drafts(caller, &path).await?);
            let nav = Nav {
                me: caller.profile(),
                boards: boards.into_iter().map(|board| (board.key, board.name)).collect(),
                current,
                turns,
                has_gateway: exchange.site.gateway.is_configured(),
            };
            Ok(Loaded { path, nav: Some(nav), drafts, outcome: exchange.take_flash(), now: board.now().await?, data })
        })
        .await
    }

    /// For the pages that come before signing in.
    pub async fn public_page<T, Reading>(
        path: String,
        read: impl FnOnce(Board) -> Reading,
    ) -> Result<Loaded<T>, Failure>
    where
        Reading: Future<Output = Result<T, Problem>>,
    {
        let exchange = Exchange::current();
        let Site { board, .. } = &exchange.site;
        let loaded = async {
            let (data, now) = (read(board.clone()).await?, board.now().await?);
            Ok(Loaded { path, nav: None, drafts: Default::default(), outcome: exchange.take_flash(), now, data })
        };
        loaded.await.map_err(|problem| exchange.fail(problem))
    }

    pub(super) fn begin(exchange: &Exchange) -> Result<Self, Problem> {
        Ok(Self { board: exchange.site.board.clone(), caller: exchange.caller.clone()? })
    }
}
