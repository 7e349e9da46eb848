//! How a plan, a cause and an amount of usage read.

use crate::prelude::*;

/// Each name with its value.
pub fn facts(rows: Vec<(&'static str, AnyView)>) -> AnyView {
    let rows = rows.into_iter().map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> }).collect_view();
    view! { <dl class="facts">{rows}</dl> }.into_any()
}

pub fn plan_facts(plan: &Plan) -> AnyView {
    let names = listed(plan.specialists.iter().map(|specialist| &specialist.name));
    let workers =
        if plan.workers == 1 { "1: one call after another".into() } else { format!("{} at once", plan.workers) };
    let parts = plan.contents.iter().map(|part| {
        if part.profile_only { format!("{} (its profile, not its rows)", part.name) } else { part.name.clone() }
    });
    let sent = format!("{}: up to {} tokens a call", parts.collect::<Vec<_>>().join(", "), grouped(plan.input_tokens));
    let mut rows = vec![
        ("Specialists", names.into_any()),
        ("Workers", workers.into_any()),
        ("What is sent", sent.into_any()),
        ("Where", view! { {plan.model.clone()}" at "<code>{plan.endpoint.clone()}</code> }.into_any()),
        ("Limits", limits(plan.limits).into_any()),
    ];
    rows.extend(plan.evidence_expires_at.map(|at| ("Evidence", expiry(at))));
    rows.push(("Identity", view! { <code>{plan.identity.clone()}</code> }.into_any()));
    facts(rows)
}

pub fn limits(limits: Limits) -> String {
    let (time, calls) = (seconds(limits.milliseconds), count(limits.model_calls, "call"));
    format!("{time}, {calls}, {} tokens and {}, for all together", grouped(limits.tokens), limits.cost_usd.shown())
}

pub fn expiry(at: Timestamp) -> AnyView {
    let now = expect_context::<PageState>().now;
    let text = move || match at.0 - now.get().0 {
        left @ 1.. => format!("Expires in {}", duration(left)),
        _ => "Expired".into(),
    };
    view! { <time datetime=at.to_string() title=at.to_string()>{text}</time> }.into_any()
}

pub fn tokens(usage: Usage) -> String {
    usage.tokens().map_or("unknown".into(), grouped)
}

pub fn cost(usage: Usage) -> String {
    usage.cost_usd.map_or("unknown".into(), Usd::shown)
}

pub fn causes(causes: &[Cause]) -> AnyView {
    const SHOWN: usize = 5;
    let list = |causes: &[Cause]| view! { <ul class="plain">{causes.iter().map(|cause| view! { <li title=cause.code.clone()>{cause.detail.clone()}</li> }).collect_view()}</ul> };
    let (first, rest) = causes.split_at(causes.len().min(SHOWN));
    let more = (!rest.is_empty()).then(
        || view! { <details class="fold"><summary>{format!("{} more", rest.len())}</summary>{list(rest)}</details> },
    );
    view! { {list(first)}{more} }.into_any()
}
