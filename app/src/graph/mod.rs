//! Dependencies and reviews drawn, and what really ran at once. Both are drawn on the server, which keeps the bundle small.

#[cfg(feature = "ssr")]
mod dependencies;
#[cfg(feature = "ssr")]
mod timeline;

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "load_graph", input = GetUrl)]
async fn load_graph(key: String) -> Loading<Drawn> {
    let key = Visit::id(&key)?;
    Visit::page(format!("/boards/{key}/graph"), Some(key), |Visit { board, caller }| async move {
        let (graph, now) = (board.graph(&caller, key).await?, board.now().await?);
        Ok(Drawn {
            title: "Graph".into(),
            sections: vec![timeline::draw(&graph, now), dependencies::draw(&graph, key)],
        })
    })
    .await
}

#[component]
pub fn GraphRoute() -> impl IntoView {
    let key = from_path("key");
    page(move || key.get(), load_graph)
}

/// Cut to about `width` letters' room. Wide scripts take two each.
#[cfg(feature = "ssr")]
fn clipped(text: &str, width: usize) -> String {
    let mut room = width as isize;
    let fits = |c: &char| {
        room -= if *c > '\u{2E7F}' { 2 } else { 1 };
        room >= 0
    };
    let start: String = text.chars().take_while(fits).collect();
    escaped(&if start.len() < text.len() { start + "…" } else { start })
}
