//! What the board page shows, and keeping that current card by card.

use std::collections::{BTreeMap, BTreeSet};

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

/// Drafts, stalled and cancelled tasks are a click away.
pub const COLUMNS: [Column; 5] = [Column::Waiting, Column::Ready, Column::Running, Column::Submitted, Column::Closed];
pub const CARDS_IN_COLUMN: usize = 25;

/// The page's URL. With a search or a filter, it shows one list in place of the columns.
pub const FILTERS: [&str; 6] = ["q", "column", "kind", "label", "owner", "priority"];

#[derive(Clone, Serialize, Deserialize)]
pub struct BoardPage {
    pub board: BoardInfo,
    pub cards: BTreeMap<u32, Card>,
    pub list: Option<Listing>,
    /// Where each column that has more goes on.
    pub more: BTreeMap<Column, String>,
    /// The one column that is past its first page.
    pub paged: Option<Column>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// What is given of [`FILTERS`].
    pub filters: Fields,
    pub order: Vec<u32>,
    pub next: Option<String>,
}

#[server(prefix = "/fn", endpoint = "load_board", input = GetUrl)]
pub async fn load_board(key: String, query: Option<String>) -> Loading<BoardPage> {
    let key = Visit::id(&key)?;
    Visit::page(format!("/boards/{key}"), Some(key), |Visit { board, caller }| async move {
        let mut given: Fields = serde_urlencoded::from_str(&query.unwrap_or_default()).unwrap_or_default();
        let (paged, after) = (given.get("paged").and_then(|word| Column::from_word(word)), given.remove("after"));
        given.retain(|name, value| FILTERS.contains(&name.as_str()) && !value.trim().is_empty());
        let text = |name: &str| given.get(name).map(|value| value.trim().to_owned());
        let mut page = BoardPage {
            board: board.board(&caller, key).await?,
            cards: BTreeMap::new(),
            list: None,
            more: BTreeMap::new(),
            paged,
        };
        let mut cards = Vec::new();
        if given.is_empty() {
            for column in COLUMNS.into_iter().filter(|column| page.board.count(*column) > 0) {
                let after = after.clone().filter(|_| paged == Some(column));
                let query = TaskQuery {
                    column: Some(column),
                    limit: Some(CARDS_IN_COLUMN as i64),
                    after,
                    ..TaskQuery::default()
                };
                let List { items, next } = board.tasks(&caller, key, &query).await?;
                page.more.extend(next.map(|next| (column, next)));
                cards.extend(items);
            }
        } else {
            let query = TaskQuery {
                q: text("q"),
                column: text("column").and_then(|word| Column::from_word(&word)),
                kind: text("kind").and_then(|word| TaskKind::from_word(&word)),
                label: text("label"),
                owner: text("owner"),
                priority: text("priority").and_then(|number| number.parse().ok()),
                after,
                ..TaskQuery::default()
            };
            let List { items, next } = board.tasks(&caller, key, &query).await?;
            page.list =
                Some(Listing { filters: given, order: items.iter().map(|card| card.id.number).collect(), next });
            cards = items;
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
        let key = data
            .try_with_untracked(|data| (data.list.is_none() && data.paged.is_none()).then_some(data.board.key))
            .flatten();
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
