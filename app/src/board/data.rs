//! What the board page shows, and keeping that current card by card.

use std::collections::{BTreeMap, BTreeSet};

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

/// Drafts, stalled and cancelled tasks are a click away.
pub const COLUMNS: [Column; 5] = [Column::Waiting, Column::Ready, Column::Running, Column::Submitted, Column::Closed];
pub const CARDS_IN_COLUMN: usize = 25;

/// The page's URL. With a search or a column, it shows one list in place of the columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Address {
    pub key: String,
    pub q: String,
    pub column: String,
    pub after: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BoardPage {
    pub board: BoardInfo,
    pub cards: BTreeMap<u32, Card>,
    pub list: Option<Listing>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub query: TaskQuery,
    pub order: Vec<u32>,
    pub next: Option<String>,
}

#[server(prefix = "/fn", endpoint = "load_board", input = GetUrl)]
pub async fn load_board(address: Address) -> Loading<BoardPage> {
    let key = Visit::id(&address.key)?;
    Visit::page(format!("/boards/{key}"), Some(key), |Visit { board, caller }| async move {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let query = TaskQuery {
            q: given(&address.q),
            column: Column::from_word(&address.column),
            after: given(&address.after),
            ..TaskQuery::default()
        };
        let mut page = BoardPage { board: board.board(&caller, key).await?, cards: BTreeMap::new(), list: None };
        let mut cards = Vec::new();
        if query.q.is_some() || query.column.is_some() {
            let List { items, next } = board.tasks(&caller, key, &query).await?;
            page.list = Some(Listing { query, order: items.iter().map(|card| card.id.number).collect(), next });
            cards = items;
        } else {
            for column in COLUMNS.into_iter().filter(|column| page.board.count(*column) > 0) {
                let first =
                    TaskQuery { column: Some(column), limit: Some(CARDS_IN_COLUMN as i64), ..TaskQuery::default() };
                cards.extend(board.tasks(&caller, key, &first).await?.items);
            }
        }
        page.cards.extend(cards.into_iter().map(|card| (card.id.number, card)));
        Ok(page)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "load_cards", input = GetUrl)]
async fn load_cards(key: BoardKey, numbers: Vec<u32>) -> Result<(BoardInfo, Vec<Card>, u32), Failure> {
    Visit::answer(|Visit { board, caller }| async move {
        Ok((
            board.board(&caller, key).await?,
            board.cards(&caller, key, &numbers).await?,
            board.turn_count(&caller, MOST_TURNS).await?,
        ))
    })
    .await
}

impl BoardPage {
    pub fn column(&self, column: Column) -> Vec<u32> {
        let mut cards: Vec<&Card> = self.cards.values().filter(|card| card.column == column).collect();
        cards.sort_by_key(|card| card.rank());
        cards.iter().map(|card| card.id.number).collect()
    }

    /// Reads only the cards that changed, unless the change may bring one into view that is not here.
    pub async fn patch_cards(data: RwSignal<Self>, page: PageState, changed: BTreeSet<TaskId>) -> bool {
        let key = data.try_with_untracked(|data| data.list.is_none().then_some(data.board.key)).flatten();
        let Some(key) = key.filter(|_| changed.len() <= CARDS_IN_COLUMN) else { return false };
        let Ok((board, cards, turns)) = load_cards(key, changed.iter().map(|id| id.number).collect()).await else {
            return false;
        };
        page.nav.try_update(|nav| nav.iter_mut().for_each(|nav| nav.turns = turns));
        let patch = |data: &mut Self| {
            let overflows = |column: Column| {
                COLUMNS.contains(&column)
                    && data.board.count(column).max(board.count(column)) as usize > CARDS_IN_COLUMN
            };
            let reorders = |card: &Card| match data.cards.get(&card.id.number) {
                Some(old) => {
                    (old.column, old.rank()) != (card.column, card.rank())
                        && (overflows(old.column) || overflows(card.column))
                }
                None => overflows(card.column),
            };
            if cards.iter().any(reorders) {
                return false;
            }
            data.cards.extend(cards.into_iter().map(|card| (card.id.number, card)));
            data.board = board;
            true
        };
        data.try_update(patch).unwrap_or(true)
    }
}
