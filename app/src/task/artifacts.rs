//! A page comes with the start of each artifact, and draws the whole of one when it is asked to.

use std::collections::BTreeMap;

use leptos::server_fn::codec::GetUrl;
use leptos::task::spawn_local;

use super::Shown;
use crate::prelude::*;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub html: String,
    pub is_whole: bool,
}

/// By `drawing_key`. The page holds them, so that they outlast a live update.
#[derive(Clone, Copy, Default)]
pub struct AskedFor(RwSignal<BTreeMap<String, String>>);

/// One text under two names may be drawn in two ways.
pub fn drawing_key(artifact: &Artifact) -> String {
    format!("{}/{}", artifact.sha256, artifact.name)
}

#[server(prefix = "/fn", endpoint = "draw_artifact", input = GetUrl)]
async fn draw_artifact(id: TaskId, sha256: String, name: String) -> Result<String, Failure> {
    Visit::answer(|Visit { board, caller }| async move {
        let text = board.artifact(&caller, id, &sha256).await?;
        let drawn = tokio::task::spawn_blocking(move || crate::server::artifact::render(&name, &text));
        drawn.await.map_err(|_| Code::Unavailable.because("It can't be drawn. Open it as plain text."))
    })
    .await
}

pub fn artifact(shown: &Shown, artifact: &Artifact, open: bool) -> AnyView {
    let (id, key, AskedFor(asked_for)) = (shown.task.id, drawing_key(artifact), expect_context());
    let start = shown.artifacts.get(&key).cloned();
    let is_cut = !start.as_ref().is_some_and(|start| start.is_whole);
    let note = RwSignal::new(if start.is_some() { "This is only its start." } else { "" }.to_owned());
    let (file, key) = (StoredValue::new(artifact.clone()), StoredValue::new(key));
    let ask = move |_| {
        let (Artifact { sha256, name, .. }, key) = (file.get_value(), key.get_value());
        spawn_local(async move {
            match draw_artifact(id, sha256, name).await {
                Ok(html) => _ = asked_for.try_update(|drawn| drawn.insert(key, html)),
                Err(Failure(problem)) => _ = note.try_set(problem.detail),
            }
        })
    };
    let is_asked_for = Memo::new(move |_| asked_for.read().contains_key(&*key.read_value()));
    let drawn = move || {
        let whole = is_asked_for.get().then(|| asked_for.read_untracked()[&*key.read_value()].clone());
        Some(listing(file.read_value().name.clone(), whole.or_else(|| Some(start.as_ref()?.html.clone()))?))
    };
    let offer = move || {
        (is_cut && !is_asked_for.get())
            .then(|| view! { <strong>{note}</strong><button type="button" class="link pointer" on:click=ask>"Show it all"</button> })
    };
    view! {
        <details class="artifact" open=open>
            <summary>{artifact.name.clone()}" "<span class="quiet">{count(artifact.bytes, "byte")}</span></summary>
            {drawn}
            <p>{offer}<a class="quiet" href=format!("/artifacts/{id}/{}", artifact.sha256) rel="external">"Open as plain text"</a></p>
        </details>
    }
    .into_any()
}

/// `html` is from `server::artifact`.
pub fn listing(name: String, html: String) -> AnyView {
    view! { <div class="listing" tabindex="0" role="region" aria-label=name.clone() data-path=name inner_html=html></div> }.into_any()
}
