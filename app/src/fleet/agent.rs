//! One agent's line.

use super::forms::*;
use crate::prelude::*;

pub fn row(agent: Memo<Option<Agent>>) -> AnyView {
    let page = expect_context::<PageState>();
    let manages = untrack(|| {
        page.nav
            .read()
            .as_ref()
            .zip(agent.read().as_ref())
            .is_some_and(|(nav, agent)| nav.me.operator || nav.me.name == agent.registered_by)
    });
    // The forms are drawn again only when what they show changes, and not whenever the agent is seen.
    let settings = Memo::new(move |_| agent.get().map(|it| (it.mode, it.role, it.boards, it.capabilities)));
    view! {
        <li class="agent">
            {move || agent.get().map(summary)}
            {manages.then(|| afresh(move || settings.get(), move || agent.get_untracked().map(controls).into_any()))}
        </li>
    }
    .into_any()
}

fn summary(agent: Agent) -> AnyView {
    let boards = if agent.boards.is_empty() { "no board".into() } else { listed(&agent.boards) };
    let seen = agent.last_seen.map_or_else(|| "Never seen".into_any(), |at| view! { "Seen "<Ago at /> }.into_any());
    let spent = (agent.wakes.wakes > 0).then(|| {
        format!(
            " · {} · {} tokens · cost {}",
            count(agent.wakes.wakes, "wake"),
            agent.wakes.shown_tokens(),
            agent.wakes.shown_cost()
        )
    });
    view! {
        <p>
            <strong>{agent.name}</strong>" "{harness_chip(&agent.harness)}" "
            {(agent.mode != AgentMode::Active).then(|| chip("warn", capitalized(agent.mode)))}
            {agent.runs.iter().map(|slot| view! { " "<a class="chip accent" href=slot.run.task.page()>{format!("Running {}", slot.run.task)}</a> }).collect_view()}
            <br /><span class="quiet">{format!("{} of {boards} · registered by {}", capitalized(agent.role), agent.registered_by)}</span>
            <br /><span class="quiet">{seen}{spent}</span>
        </p>
    }
    .into_any()
}

fn controls(agent: Agent) -> AnyView {
    let mut initial = ticked("boards", &board_options(), |key| agent.boards.iter().any(|board| board.as_str() == key));
    initial.extend(fields([("role", agent.role.to_string()), ("capabilities", agent.capabilities.join("\n"))]));
    let name = StoredValue::new(agent.name);
    let modes: &[_] = if agent.mode == AgentMode::Active {
        &[("Pause", "paused"), ("Drain", "draining")]
    } else {
        &[("Resume", "active")]
    };
    view! {
        <Form action={to::<SetAgentMode>()} target=name.get_value() class="buttons">
            {modes.iter().map(|(label, mode)| view! { <Submit label=*label tone="" says=("mode", *mode) /> }).collect_view()}
        </Form>
        <Panel label="Manage">
            <Form action={to::<EditAgent>()} target=name.get_value() initial><AccessFields /><Submit label="Save" /></Form>
            <Form action={to::<RenewAgentToken>()} target=name.get_value()>
                <Confirm label="Replace its token" tone="" question="Its present token stops working at once." />
            </Form>
            <Form action={to::<RevokeAgentToken>()} target=name.get_value()>
                <Confirm label="Revoke its token" tone="" question="It can do nothing until it is given a new one." />
            </Form>
            <Form action={to::<RetireAgent>()} target=name.get_value()>
                <Confirm label="Retire it" tone="danger" question="It leaves every board for good. Its history stays." />
            </Form>
        </Panel>
    }
    .into_any()
}
