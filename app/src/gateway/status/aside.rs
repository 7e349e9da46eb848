//! The side of the status page: the file's checks, the model, and recent reviews.

use crate::gateway::plan::{cost, expiry, facts};
use crate::gateway::specialists::state_chip;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "test_connection")]
async fn test_connection(form: Fields) -> Sent {
    Post::handle(form, |post| async move { post.gateway().test_connection(&post.caller).await.map(Done::notice) }).await
}

pub fn evidence(status: &GatewayStatus) -> AnyView {
    use EvidenceFault::*;
    let evidence = &status.evidence;
    let trials = || status.routes.iter().flat_map(|route| &route.attempts);
    let interrupted = trials().filter(|trial| trial.interrupted).count();
    let contents = match evidence.state {
        EvidenceState::Loaded => format!(
            "{}, {}, {interrupted} of them interrupted",
            count(status.routes.len(), "route"),
            count(trials().count(), "trial")
        ),
        _ => "Valid, and at most 8 MiB".into(),
    };
    // Each with the last fault that it stands for. Checking stops at the first that fails.
    let checks = [
        (Unreadable, "There, and readable".into()),
        (NotRegular, "A regular file, not a link".into()),
        (Writable, "Only its owner can write it".into()),
        (InsideProject, "Outside every project".into()),
        (Malformed, contents),
    ];
    let failed = evidence.cause.and_then(|cause| checks.iter().position(|(last, _)| cause <= *last));
    let check = |(index, (_, text)): (usize, (_, String))| {
        let detail = evidence.detail.clone().filter(|_| failed == Some(index)).map(|detail| view! { <br />{detail} });
        view! { <li class:met=failed.is_none_or(|failed| index < failed) class:failed=failed == Some(index)><span>{text}{detail}</span></li> }
    };
    let content = match &evidence.path {
        None if evidence.injected => view! { <p>"The program that embeds this gateway decides on admission. There is no file."</p> }.into_any(),
        None => view! { <p>"None is named. Make one with "<code>"countersign evaluate"</code>", and give its absolute path in "<code>"COUNTERSIGN_REVIEW_QUALIFICATIONS"</code>"."</p> }.into_any(),
        Some(path) => view! { <p><code>{path.clone()}</code></p><ul class="unmet">{checks.into_iter().enumerate().map(check).collect_view()}</ul> }.into_any(),
    };
    let rewritable = evidence.rewritable_by_server.map(|rewritable| match rewritable {
        true => view! { <p class="banner warn">"The server's own user could rewrite it, and so could an agent that runs as that user. Use another user, or a read-only mount."</p> }.into_any(),
        false => view! { <p>"The server's own user can't rewrite it."</p> }.into_any(),
    });
    let expires = status.routes.iter().filter_map(|route| route.expires_at).min().map(|at| view! { {expiry(at)}". " });
    view! {
        <section aria-label="Evidence file">
            <h2>"Evidence file"</h2>
            <div class="box">
                {content}
                {rewritable}
                <p class="quiet">{expires}"It is read from the operator's path on every use, and can't be uploaded. It holds measurements, and is no proof that they were made."</p>
            </div>
        </section>
    }
    .into_any()
}

#[component]
pub fn Model(status: Memo<GatewayStatus>) -> impl IntoView {
    let model = Memo::new(move |_| status.read().model.clone());
    let details = move || {
        let model = model.get()?;
        Some(facts(vec![
            ("Name", model.name.into_any()),
            ("Endpoint", view! { <code>{model.endpoint}</code> }.into_any()),
            ("Preset", model.provider.into_any()),
            (
                "Tokens",
                format!("{} in all, {} out", grouped(model.context_tokens), grouped(model.output_tokens)).into_any(),
            ),
            ("Cost", if model.priced { "Known" } else { "Unknown: no prices are set" }.into_any()),
        ]))
    };
    view! {
        <Show when=move || model.read().is_some()>
            <section>
                <h2>"Model"</h2>
                <div class="box">{details}<Form action={to::<TestConnection>()}><Submit label="Test connection" tone="" /></Form></div>
            </section>
        </Show>
    }
}

pub fn reviews(reviews: &[ReviewSummary]) -> Option<AnyView> {
    let line = |it: &ReviewSummary| {
        let spent = format!("{} · {} · cost {}", it.mode, seconds(it.milliseconds), cost(it.usage));
        view! { <li><p>{task_link(it.review)}<br /><span class="quiet">{spent}</span></p>{state_chip(it.state)}</li> }
    };
    let lines = reviews.iter().map(line).collect_view();
    (!reviews.is_empty()).then(|| view! { <section aria-label="Recent reviews"><h2>"Recent reviews"</h2><ul class="box lines">{lines}</ul></section> }.into_any())
}
