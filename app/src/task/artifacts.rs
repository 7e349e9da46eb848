use super::Shown;
use crate::prelude::*;

/// One text under two names may be drawn in two ways.
pub fn drawing_key(artifact: &Artifact) -> String {
    format!("{}/{}", artifact.sha256, artifact.name)
}

pub fn artifact(shown: &Shown, artifact: &Artifact, open: bool) -> AnyView {
    let path = format!("/artifacts/{}/{}", shown.task.id, artifact.sha256);
    let drawn = shown.artifacts.get(&drawing_key(artifact)).map(|html| listing(artifact.name.clone(), html.clone()));
    let too_large = drawn.is_none().then_some("It is too large to show here. ");
    view! {
        <details class="artifact" open=open>
            <summary>{artifact.name.clone()}" "<span class="quiet">{count(artifact.bytes, "byte")}</span></summary>
            {drawn}
            <a class="quiet" href=path rel="external">{too_large}"Open as plain text"</a>
        </details>
    }
    .into_any()
}

/// `html` is from `server::artifact`.
pub fn listing(name: String, html: String) -> AnyView {
    view! { <div class="listing" tabindex="0" role="region" aria-label=name.clone() data-path=name inner_html=html></div> }.into_any()
}
