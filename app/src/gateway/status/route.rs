//! One route of the evidence: its verdict, its three measures and all its trials.

use super::chart::chart;
use crate::gateway::plan::{causes, cost, tokens};
use crate::prelude::*;

pub fn route(index: usize, route: &RouteStatus) -> AnyView {
    let allowed = route.thresholds;
    let tiles = route.worst.map(|worst| {
        let tile = |(name, measured, limit): (&'static str, i64, i64)| {
            let bound = if limit < 0 { "Needs at least" } else { "At most" };
            view! {
                <div class="box">
                    <span>{name}", in the worst case"</span>
                    <strong class:over={measured > limit}>{text::change(measured)}</strong>
                    <span class="quiet">{format!("{bound} {}", text::change(limit))}{(measured > limit).then_some(": not met")}</span>
                </div>
            }
        };
        let measures = [("Latency", worst.latency, allowed.latency), ("Tokens", worst.tokens, allowed.tokens), ("Cost", worst.cost, allowed.cost)];
        view! { <div class="tiles">{measures.map(tile)}</div> }
    });
    let about =
        format!("stage “{}”, {}, {} workers, {}", listed(&route.stage), route.model, route.workers, route.suite);
    let title = format!("Route {}", index + 1);
    view! {
        <section aria-label=title.clone() class="route">
            <h2>{title.clone()}" "{if route.qualified { chip("good", "Qualifies") } else { chip("bad", "Doesn't qualify") }}" "<span class="quiet">{about}</span></h2>
            {tiles}
            <div class="box">
                {(!route.qualified).then(|| causes(&route.reasons))}
                {(!route.cases.is_empty()).then(|| chart(route))}
                <details class="fold">
                    <summary>{format!("All {} retained", count(route.attempts.len(), "trial"))}</summary>
                    {table("Trials", &["Case", "Arm", "When", "Time", "Tokens", "Cost", "Outcome"], route.attempts.iter().map(attempt).collect())}
                </details>
            </div>
        </section>
    }
    .into_any()
}

fn attempt(trial: &TrialSummary) -> Vec<AnyView> {
    let outcome = match &trial.failed_checks[..] {
        _ if trial.interrupted => chip("warn", "Interrupted"),
        [] => chip("good", "Passed"),
        failed => chip("bad", format!("Failed {}", listed(failed))),
    };
    vec![
        trial.case.clone().into_any(),
        trial.mode.as_str().into_any(),
        view! { <Ago at=trial.finished_at /> }.into_any(),
        seconds(trial.milliseconds).into_any(),
        tokens(trial.usage).into_any(),
        cost(trial.usage).into_any(),
        view! { {outcome}" "<span class="quiet">{trial.standing.clone()}</span> }.into_any(),
    ]
}
