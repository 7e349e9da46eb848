use super::Shown;
use crate::prelude::*;

/// A file with its lines numbered, so that a finding can point at one.
pub fn artifact(shown: &Shown, artifact: &Artifact, open: bool) -> AnyView {
    let path = format!("/artifacts/{}/{}", shown.task.id, artifact.sha256);
    let text = shown.artifacts.get(&artifact.sha256).map(|text| {
        let numbers: Vec<String> = (1..=text.lines().count()).map(|number| number.to_string()).collect();
        view! {
            <div class="listing" tabindex="0" role="region" aria-label=artifact.name.clone()>
                <div class="numbers" aria-hidden="true">{numbers.join("\n")}</div>
                <div class="text">{text.replace('\r', "")}</div>
            </div>
        }
    });
    view! {
        <details class="artifact" open=open>
            <summary>{artifact.name.clone()}" "<span class="quiet">{count(artifact.bytes, "byte")}</span></summary>
            {text}
            <a class="quiet" href=path rel="external">"Open as plain text"</a>
        </details>
    }
    .into_any()
}
