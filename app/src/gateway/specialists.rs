//! On an advisory review: the group of calls to approve, their progress, and what can be done next.

use super::ask::preview_link;
use super::plan::{cost, plan_facts, tokens};
use crate::prelude::*;
use crate::task::{TaskPage, artifact};

#[server(prefix = "/fn", endpoint = "direct_specialists")]
async fn direct_specialists(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let (gateway, caller, id) = (post.gateway(), &post.caller, post.target()?);
        let review = match post.text("direction").as_str() {
            "approve" => gateway.approve(caller, id, Approval { identity: post.text("identity") }).await,
            "pause" => gateway.pause(caller, id, Nothing {}).await,
            "resume" => gateway.resume(caller, id, Nothing {}).await,
            "cancel" => gateway.cancel_calls(caller, id, Nothing {}).await,
            "retry" => gateway.retry_calls(caller, id, Nothing {}).await,
            "go_on" => gateway.go_on_without(caller, id, Nothing {}).await,
            _ => Err(Problem::invalid("direction", "is not one of this page's buttons")),
        };
        review.map(Done::after)
    })
    .await
}

#[component]
pub fn Specialists(data: RwSignal<TaskPage>) -> impl IntoView {
    let page = expect_context::<PageState>();
    let advisory = part(data, |data| data.task().advisory.clone());
    let can_direct = part(data, |data| data.task().you.direct);
    let stage = part(data, |data| data.task().advisory.as_ref().map(|it| (it.state, it.plan.identity.clone())));
    let awaits_approval =
        move || stage.read().as_ref().is_some_and(|(state, _)| *state == AdvisoryState::AwaitingApproval);
    let plan = move || {
        let (data, advisory) = (data.read_untracked(), advisory.get_untracked()?);
        let texts = [&advisory.plan.snapshot]
            .into_iter()
            .chain(&advisory.plan.specialists)
            .map(|text| artifact(&data.shown, text, false));
        Some(view! {
            <details class="fold" class:only=awaits_approval open=awaits_approval>
                <summary>"What was approved"</summary>
                {plan_facts(&advisory.plan)}
                <div><p class="quiet">"Each call sends the snapshot, with one specialist's instructions:"</p>{texts.collect_view()}</div>
            </details>
        })
    };
    let controls = move || {
        let (id, has_results) =
            data.with_untracked(|data| (data.task().id, data.task().submissions().next().is_some()));
        advisory
            .get_untracked()
            .filter(|it| can_direct.get_untracked() && it.state != AdvisoryState::Done)
            .map(|it| controls(id, *it, has_results))
            .into_any()
    };
    view! {
        <Show when=move || stage.read().is_some()>
            <section aria-label="Specialists">
                <h2>"Specialists "{move || advisory.get().map(|it| (state_chip(it.state), " ", chip("plain", it.plan.mode.as_str())))}</h2>
                <div class="box" class:focus=awaits_approval>
                    {move || advisory.get().and_then(|it| notice(&it))}
                    {move || advisory.get().filter(|it| it.calls.iter().any(|call| call.run.is_some()) || it.state == AdvisoryState::Running).map(|it| progress(&it, page))}
                    {afresh(move || stage.get(), move || plan().into_any())}
                    {afresh(move || (stage.get(), can_direct.get()), controls)}
                </div>
            </section>
        </Show>
    }
}

pub fn state_chip(state: AdvisoryState) -> AnyView {
    let tone = match state {
        AdvisoryState::Running => "accent",
        AdvisoryState::Done => "good",
        AdvisoryState::Denied => "bad",
        AdvisoryState::AwaitingApproval | AdvisoryState::Paused | AdvisoryState::Stopped => "warn",
    };
    chip(tone, capitalized(state))
}

fn notice(advisory: &Advisory) -> Option<AnyView> {
    let cause = advisory.cause.as_deref().unwrap_or_default();
    let asked = if advisory.plan.mode == ReviewMode::Parallel { "consented to" } else { "asked for" };
    let (tone, text) = match advisory.state {
        AdvisoryState::AwaitingApproval => {
            let calls = count(advisory.plan.specialists.len(), "call");
            (
                "accent",
                format!(
                    "{} {asked} this. Nothing is sent until a person approves its {calls}, as one group.",
                    advisory.asked_by
                ),
            )
        }
        AdvisoryState::Paused => ("warn", "Calls that were under way finish, and no other starts.".into()),
        AdvisoryState::Denied => ("bad", format!("No call was made. {cause}")),
        AdvisoryState::Stopped => ("warn", format!("There is no result from {}. {cause}", listed(advisory.missing()))),
        AdvisoryState::Running | AdvisoryState::Done => return None,
    };
    Some(view! { <p class=format!("banner {tone}")>{text}</p> }.into_any())
}

fn progress(advisory: &Advisory, page: PageState) -> AnyView {
    let row = |call: &Call| {
        let tone = match call.state {
            CallState::Running | CallState::Retrying => "accent",
            CallState::Done => "good",
            CallState::Failed | CallState::Interrupted => "bad",
            CallState::Waiting | CallState::NotSent | CallState::Skipped => "plain",
        };
        let (from, until) = (call.started_at.filter(|_| call.state != CallState::Waiting), call.finished_at);
        let time = move || from.map(|from| seconds((until.unwrap_or_else(|| page.now.get()).0 - from.0).max(0) as u64));
        let used = |text: fn(Usage) -> String| (call.usage.model_calls > 0).then(|| text(call.usage)).into_any();
        let cause = call.cause.clone().map(|cause| view! { <p class="quiet">{cause}</p> });
        vec![
            view! { <strong>{call.specialist.clone()}</strong>{cause} }.into_any(),
            chip(tone, capitalized(call.state)),
            time.into_any(),
            used(tokens),
            used(cost),
        ]
    };
    let (limits, spent, clock) = (advisory.plan.limits, advisory.spent, advisory.clone());
    let against_limits = move || {
        format!(
            "Time {} of {} · calls {} of {} · tokens {} of {} · cost {} of {}",
            seconds(clock.elapsed_milliseconds(page.now.get())),
            seconds(limits.milliseconds),
            spent.model_calls,
            limits.model_calls,
            tokens(spent),
            grouped(limits.tokens),
            cost(spent),
            limits.cost_usd.shown(),
        )
    };
    let all = advisory.usage();
    let earlier = (all.model_calls > spent.model_calls).then(|| {
        let calls = count(all.model_calls, "call");
        format!("With earlier approvals: {calls}, tokens {}, cost {}. Under this one: ", tokens(all), cost(all))
    });
    view! {
        {table("Calls", &["Specialist", "State", "Time", "Tokens", "Cost"], advisory.calls.iter().map(row).collect())}
        <p class="quiet">{earlier}{against_limits}</p>
    }
    .into_any()
}

fn controls(id: TaskId, advisory: Advisory, has_results: bool) -> impl IntoView {
    let buttons: &[(&str, &str)] = match advisory.state {
        AdvisoryState::AwaitingApproval => &[("approve", "Approve these calls"), ("cancel", "Reject")],
        AdvisoryState::Running => &[("pause", "Pause"), ("cancel", "Cancel the calls")],
        AdvisoryState::Paused => &[("resume", "Resume"), ("cancel", "Cancel the calls")],
        AdvisoryState::Denied if !has_results => &[("retry", "Review Analysis")],
        _ => &[("retry", "Retry the missing"), ("go_on", "Go on without")],
    };
    let plan = advisory.plan;
    let scope = ReviewScope { stage: Some(plan.stage), send_rows: plan.send_rows };
    let offers_preview = advisory.state == AdvisoryState::Denied && plan.mode == ReviewMode::Parallel;
    let button = move |(index, (direction, label)): (usize, &(&'static str, &'static str))| {
        let tone = if index == 0 && advisory.state != AdvisoryState::Running { "primary" } else { "" };
        view! { <Submit label=label tone says=("direction", *direction) /> }
    };
    view! {
        <Form action={to::<DirectSpecialists>()} target=id.to_string() class="buttons">
            <Hidden name="identity" value=plan.identity.clone() />
            {buttons.iter().enumerate().map(button).collect_view()}
            {offers_preview.then(|| preview_link(plan.subject, &scope))}
        </Form>
    }
}
