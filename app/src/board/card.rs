use crate::prelude::*;

/// More than this many are given as a number.
const PIPS: u32 = 4;

pub fn card(card: Card) -> AnyView {
    let mut chips: Vec<AnyView> = card.unmet.iter().filter_map(|unmet| unmet_chip(&card, unmet)).collect();
    chips.extend((card.outdated && !card.state.is_final()).then(|| chip("warn", "Outdated")));
    chips.extend(card.no_agent.as_ref().map(|_| chip("plain", "No agent can claim it")));
    chips.extend((card.imported && card.state.is_final() && card.slots.is_empty()).then(|| chip("plain", "Imported")));
    chips.extend(card.waived.then(|| chip("bad", "Review waived")));
    if !card.state.is_final() {
        chips.extend(card.labels.iter().take(5).map(|label| chip("plain", label)));
        chips.extend((card.priority < 2).then(|| chip("bad", format!("P{}", card.priority))));
    }
    let active: Vec<&Slot> =
        card.slots.iter().filter(|slot| slot.state == RunState::Active).take(PIPS as usize).collect();
    let blind = (card.blind && !card.advisory && card.total_run_limit > 1 && !card.slots.is_empty()).then(|| {
        if card.total_run_limit == 2 { "Blind until both submit" } else { "Blind until all submit" }.to_owned()
    });
    let state = card.finished_at.map(|at| view! { <p class="quiet">{capitalized(card.state)}" "<Ago at /></p> });
    view! {
        <div class="top">
            <span class="id">{card.id.to_string()}</span>
            {(card.kind == TaskKind::Review).then(|| chip("accent", if card.advisory { "Advisory" } else { "Review" }))}
            {matches!(card.column, Column::Draft | Column::Stalled).then(|| column_chip(card.column))}
            {pips(&card)}
        </div>
        <a class="title" draggable="false" href=card.id.page()>{card.title.clone()}</a>
        {active.into_iter().map(holder).collect_view()}
        {[card.blocked.clone(), blind].into_iter().flatten().map(|line| view! { <p class="quiet">{line}</p> }).collect_view()}
        {state}
        {(!chips.is_empty()).then(|| view! { <p class="chips">{chips}</p> })}
    }
    .into_any()
}

fn unmet_chip(card: &Card, unmet: &Unmet) -> Option<AnyView> {
    let (number, submitted) = (unmet.count, card.column == Column::Submitted);
    Some(match unmet.code {
        UnmetCode::ItemsUndecided => chip("warn", format!("{number} to decide")),
        UnmetCode::RecheckPending => chip("warn", format!("{number} to recheck")),
        UnmetCode::ApprovalPending => chip("bad", format!("{number} to approve")),
        UnmetCode::ChecksUnverified if submitted => chip("warn", format!("Verify {}", count(number, "check"))),
        UnmetCode::ReviewOpen if submitted => chip("accent", "In review"),
        UnmetCode::ReviewNeeded if submitted && card.unmet.iter().all(|other| other.code != UnmetCode::ReviewOpen) => {
            chip("warn", "Needs a review")
        }
        _ => return None,
    })
}

/// One mark for each slot: full once submitted, half while active, empty while free.
fn pips(card: &Card) -> AnyView {
    let submitted = card.slots.iter().filter(|slot| slot.state == RunState::Submitted).count() as u32;
    let (held, total) = (card.slots.len() as u32, card.total_run_limit);
    let label = format!("{}: {submitted} submitted, {} active", count(total, "slot"), held - submitted);
    let pip = |index| view! { <i class=if index < submitted { "submitted" } else if index < held { "active" } else { "free" }></i> };
    let marks = if total > PIPS {
        format!("{submitted} of {total}").into_any()
    } else {
        (0..total).map(pip).collect_view().into_any()
    };
    view! { <span class="pips" role="img" aria-label=label.clone() title=label>{marks}</span> }.into_any()
}

fn holder(slot: &Slot) -> AnyView {
    let now = expect_context::<PageState>().now;
    let (until, lease) = (slot.lease_expires_at.unwrap_or_default(), slot.lease_seconds);
    view! {
        <p>{slot.actor.clone()}" "{harness_chip(&slot.harness)}</p>
        {slot.last_checkpoint.as_ref().map(|note| view! { <p class="quiet checkpoint">{format!("“{note}”")}</p> })}
        <progress max=lease value=move || ((until.0 - now.get().0) / 1000).max(0) aria-hidden="true"></progress>
        <p class="quiet"><LeaseLeft until /></p>
    }
    .into_any()
}
