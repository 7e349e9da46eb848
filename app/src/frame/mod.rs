//! What surrounds every page: loading it, the sidebar, live updates and the outcome of its forms.

mod drawn;
mod keyboard;
mod live;
mod page;
mod palette;
mod sidebar;
mod tabs;
mod toast;

use std::collections::BTreeMap;

pub use drawn::Drawn;
use leptos_router::hooks::{use_params_map, use_query_map};
pub use live::LiveBadge;
pub use page::{Heading, NotFound, Page, PageState, page};

use crate::prelude::*;

/// The sidebar's count stops here.
pub const MOST_TURNS: u32 = 99;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Nav {
    pub me: Profile,
    pub boards: Vec<(BoardKey, String)>,
    /// The page's board, or else the one that the person looked at last.
    pub current: Option<BoardInfo>,
    pub turns: u32,
    pub has_gateway: bool,
}

/// A page's data, and everything else that it takes to show it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Loaded<T> {
    pub path: String,
    /// Missing before sign-in.
    pub nav: Option<Nav>,
    pub drafts: BTreeMap<String, Fields>,
    pub outcome: Option<Outcome>,
    pub now: Timestamp,
    pub data: T,
}

pub type Loading<T> = Result<Loaded<T>, Failure>;

/// A path on this site. Anything else, which could lead a person elsewhere, becomes the home page.
pub fn local(path: &str) -> &str {
    let is_local = path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_local { path } else { "/" }
}

/// A path with a query, leaving out what is empty.
pub fn with_query(path: &str, query: &[(&str, &str)]) -> String {
    let given: Vec<_> = query.iter().filter(|(_, value)| !value.is_empty()).collect();
    match serde_urlencoded::to_string(given).unwrap_or_default().as_str() {
        "" => path.into(),
        query => format!("{path}?{query}"),
    }
}

pub fn from_path(name: &'static str) -> Memo<String> {
    let parameters = use_params_map();
    Memo::new(move |_| parameters.read().get(name).unwrap_or_default())
}

pub fn from_query(name: &'static str) -> Memo<String> {
    let query = use_query_map();
    Memo::new(move |_| query.read().get(name).unwrap_or_default())
}

/// A part of a page's data, which notifies only when that part changes.
pub fn part<T: Send + Sync + 'static, U: PartialEq + Send + Sync + 'static>(
    data: RwSignal<T>,
    pick: impl Fn(&T) -> U + Send + Sync + 'static,
) -> Memo<U> {
    Memo::new(move |_| data.with(&pick))
}

/// Draws new elements whenever `key` changes. A plain closure would patch the old ones, and leave in
/// them what was typed for something else.
pub fn afresh<K>(key: impl Fn() -> K + Send + 'static, draw: impl Fn() -> AnyView + Send + Clone + 'static) -> AnyView
where
    K: Clone + Eq + std::hash::Hash + Serialize + Send + 'static,
{
    view! { <For each=move || [key()] key=Clone::clone children=move |_| draw() /> }.into_any()
}
