//! The operator's page: can we run in parallel now, and if not, what do I do?

mod aside;
mod chart;
mod route;

use leptos::server_fn::codec::GetUrl;

use super::plan::{causes, limits};
use crate::prelude::*;

const EXAMPLE: &str = r#"[model]
base_url = "http://127.0.0.1:8080/v1"
name = "my-model"
context_tokens = 8192
output_tokens = 1024
usd_per_million_input = 0
usd_per_million_output = 0
# api_key_env = "OPENAI_API_KEY""#;

#[server(prefix = "/fn", endpoint = "load_gateway", input = GetUrl)]
async fn load_gateway() -> Loading<GatewayStatus> {
    let gateway = Visit::gateway();
    Visit::page("/gateway".into(), None, |visit| async move { gateway.status(&visit.caller).await }).await
}

#[component]
pub fn StatusRoute() -> impl IntoView {
    page(|| (), |()| load_gateway())
}

impl Page for GatewayStatus {
    const LOOK_AGAIN: Option<std::time::Duration> = Some(std::time::Duration::from_secs(10));

    fn view(data: RwSignal<Self>) -> AnyView {
        // All but the time, so that checking again leaves open what the reader has opened.
        let status = part(data, |data| Self { checked_at: Timestamp(0), reviews: vec![], ..data.clone() });
        let main = move || {
            let status = status.read();
            let stages = status.stages.iter().map(|it| stage(it, &status.routes)).collect_view();
            let shown: Vec<usize> = status.stages.iter().filter_map(|stage| stage.route).collect();
            let others = status
                .routes
                .iter()
                .enumerate()
                .filter(|(index, _)| !shown.contains(index))
                .map(|(index, it)| route::route(index, it))
                .collect_view();
            view! { {(status.model.is_none() && status.configuration_fault.is_none()).then(set_up)}{stages}{others} }
        };
        view! {
            <header>
                <Heading title="Gateway" />
                <span class="quiet">"Checked "{move || view! { <Ago at=data.read().checked_at /> }}</span>
                <div class="actions"><a class="button" href="/gateway" rel="external">"Check again"</a></div>
            </header>
            {move || verdicts(&status.read())}
            <div class="split">
                <div>{main}</div>
                <aside>
                    {move || aside::evidence(&status.read())}
                    <aside::Model status />
                    {move || aside::reviews(&data.read().reviews)}
                </aside>
            </div>
        }
        .into_any()
    }

    /// Reading the evidence again for every event on a board would be waste.
    async fn patch(data: RwSignal<Self>, _: PageState, changed: std::collections::BTreeSet<TaskId>) -> bool {
        data.try_with_untracked(|data| data.reviews.iter().all(|it| !changed.contains(&it.review))).unwrap_or(true)
    }
}

fn verdicts(status: &GatewayStatus) -> AnyView {
    let banner = |tone: &str, headline: String, rest: AnyView| {
        view! { <div class=format!("banner {tone}") role="status"><strong>{headline}</strong>" "{rest}</div> }
            .into_any()
    };
    if let Some(fault) = &status.configuration_fault {
        return banner("bad", "No review can run.".into(), fault.clone().into_any());
    }
    let verdict = |stage: &StageStatus| {
        let which =
            if status.stages.len() > 1 { format!(" for the stage “{}”", stage.stage) } else { String::new() };
        if stage.parallel {
            return banner(
                "good",
                format!("Parallel review is on{which}."),
                format!("{} workers, within {}.", stage.workers, limits(stage.limits)).into_any(),
            );
        }
        let tone = if status.evidence.state == EvidenceState::Unconfigured { "plain" } else { "bad" };
        banner(
            tone,
            format!("Parallel review is off{which}."),
            view! { "Sequential review doesn't depend on this."{causes(&stage.causes)} }.into_any(),
        )
    };
    status.stages.iter().map(verdict).collect_view().into_any()
}

fn set_up() -> AnyView {
    view! {
        <section class="box">
            <h2>"No model is set up"</h2>
            <p>"The board works without one. To have specialists review analyses, save this as "<code>"gateway.toml"</code>", for any OpenAI-compatible endpoint:"</p>
            <p class="aside"><code class="typed">{EXAMPLE}</code></p>
            <p>"Then start the server with "<code>"countersign serve --gateway gateway.toml"</code>"."</p>
        </section>
    }
    .into_any()
}

fn stage(stage: &StageStatus, routes: &[RouteStatus]) -> AnyView {
    let fact = |fact: &RuntimeFact| {
        let short = |value: &String| match value.get(..8).filter(|_| value.len() == 64) {
            Some(start) => view! { <code title=value.clone()>{format!("{start}…")}</code> }.into_any(),
            None => value.clone().into_any(),
        };
        let same = fact
            .retained
            .as_ref()
            .map(|_| if fact.has_changed() { chip("bad", "Changed") } else { chip("good", "Same") });
        let known = chip("plain", if fact.observed { "Observed" } else { "Declared" });
        vec![
            capitalized(&fact.name).into_any(),
            fact.retained.as_ref().map(short).into_any(),
            short(&fact.live),
            view! { {known}" "{same} }.into_any(),
        ]
    };
    view! {
        {stage.drift.as_ref().map(drift)}
        {stage.route.map(|index| route::route(index, &routes[index]))}
        <section>
            <h2>{format!("Runtime of the stage “{}” ", stage.stage)}<span class="quiet">{listed(&stage.specialists)}</span></h2>
            <div class="box">
                {table("Runtime", &["Fact", "In the trials", "Now", "How it is known"], stage.runtime.iter().map(fact).collect())}
                <p class="quiet">"Declared facts are the operator's word. Nothing here attests the remote server, or the model behind its name."</p>
            </div>
        </section>
    }
    .into_any()
}

fn drift(drift: &Drift) -> AnyView {
    let pace = drift.latency_percent.map(|percent| {
        format!(", and time per output token is {} against the sequential trials", text::change(percent * 10))
    });
    let (tone, headline) = if drift.matches {
        ("good", "Real reviews match the evidence. ")
    } else {
        ("warn", "Real reviews don't match the evidence; evaluate again. ")
    };
    let detail = format!(
        "Of the latest {}, {} lost a specialist{}.",
        count(drift.reviews, "parallel review"),
        drift.incomplete,
        pace.unwrap_or_default()
    );
    view! { <p class=format!("banner {tone}")><strong>{headline}</strong>{detail}</p> }.into_any()
}
