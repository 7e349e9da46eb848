//! The forms on the open item: its disposition, its recheck and its approval.

use super::form::{AREAS_HINT, area_options};
use crate::prelude::*;
use crate::task::TaskPage;

/// Moves on to the next item that waits.
#[cfg(feature = "ssr")]
async fn onward(post: &Post, item: Item) -> Result<Done, Problem> {
    let review = post.board.task(&post.caller, item.id.review()).await?;
    let waiting = review.items.iter().any(|item| item.status != ItemStatus::Settled);
    Ok(Done::go_to(super::workbench::first_waiting(&review).filter(|_| waiting).unwrap_or(item.id).page()))
}

#[server(prefix = "/fn", endpoint = "decide_item")]
async fn decide_item(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let id = post.optional("item").map_or_else(|| post.target(), |item| Visit::id(&item))?;
        let action = post.word("action");
        // The form hides what another action needs, and what is hidden is not sent on.
        let reason = post.word("reason").filter(|_| action == Some(Action::Reject));
        let follow_up = FollowUp { title: post.text("follow_up.title"), done_when: post.text("follow_up.done_when") };
        let disposition = NewDisposition {
            action,
            note: post.optional("note"),
            reason,
            duplicate_of: post.text("duplicate_of").parse().ok().filter(|_| reason == Some(RejectReason::Duplicate)),
            follow_up: Some(follow_up).filter(|_| action == Some(Action::Track)),
            protocol_areas: post.is_checked("areas_shown").then(|| post.checked_words("protocol_areas")),
        };
        onward(&post, post.board.decide(&post.caller, id, disposition).await?).await
    })
    .await
}

#[server(prefix = "/fn", endpoint = "recheck_item")]
async fn recheck_item(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let recheck = NewRecheck {
            passed: post.text("passed").parse().ok(),
            evidence: post.text("evidence"),
            artifacts: post.artifacts(),
        };
        onward(&post, post.board.recheck(&post.caller, post.target()?, recheck).await?).await
    })
    .await
}

#[server(prefix = "/fn", endpoint = "rule_on_item")]
async fn rule_on_item(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let (id, ruling) =
            (post.target()?, Ruling { fingerprint: post.text("fingerprint"), note: post.optional("note") });
        let item = match post.text("ruling").as_str() {
            "approve" => post.board.approve(&post.caller, id, ruling).await?,
            "decline" => post.board.decline(&post.caller, id, ruling).await?,
            _ => return Err(Problem::invalid("ruling", "must be approve or decline")),
        };
        onward(&post, item).await
    })
    .await
}

#[component]
pub fn Decisions(data: RwSignal<TaskPage>, id: ItemId, item: Memo<Option<Item>>) -> impl IntoView {
    let status = Memo::new(move |_| {
        item.with(|item| item.as_ref().map(|item| item.status)).filter(|_| data.read().task().you.decide)
    });
    let can_rule = Memo::new(move |_| {
        let approver = item.with(|item| item.as_ref()?.approver);
        approver.is_some_and(|approver| data.read().task().you.approve_as.contains(&approver))
    });
    let fingerprint =
        Memo::new(move |_| item.with(|item| item.as_ref().map(|item| item.fingerprint.clone())).unwrap_or_default());
    let undecided = Memo::new(move |_| status.get() == Some(ItemStatus::Undecided));
    let likely = Memo::new(move |_| {
        let (data, item) = (data.read(), item.get().filter(|_| undecided.get()));
        let roots = item.iter().flat_map(|item| data.task().likely_duplicates(item));
        roots.map(|root| (root.id, format!("“{}” ({})", text::excerpt(&root.title), root.reviewer))).collect::<Vec<_>>()
    });
    let merge = move |(root, named): (ItemId, String)| {
        let chosen = fields([
            ("item", id.to_string()),
            ("action", "reject".into()),
            ("reason", "duplicate".into()),
            ("duplicate_of", root.to_string()),
            ("note", format!("Same root cause as {root}.")),
        ]);
        view! {
            <Form action={to::<DecideItem>()} target=format!("{id} {root}") back=id.page() class="buttons aside likely">
                {chosen.clone().into_iter().map(|(name, value)| view! { <Hidden name value /> }).collect_view()}
                <p>"Likely the same as "<a href=root.page()>{named.clone()}</a></p>
                <Submit label="Merge as its duplicate" tone="" />
            </Form>
        }
    };
    let outcomes = || vec![("true".into(), "It passed".into()), ("false".into(), "It failed".into())];
    view! {
        <Show when=move || can_rule.get()>
            <Form action={to::<RuleOnItem>()} target=id.to_string() back=id.page() keep=true>
                <Hidden name="fingerprint" value=fingerprint />
                <TextArea name="note" label="Your note" rows=1 hint="Optional. An approval covers exactly the decision above; declining sends the item back." />
                <div class="buttons"><Submit label="Approve" says=("ruling", "approve") /><Submit label="Decline" tone="" says=("ruling", "decline") /></div>
            </Form>
        </Show>
        <Show when=move || status.get() == Some(ItemStatus::RecheckPending)>
            <Form action={to::<RecheckItem>()} target=id.to_string() back=id.page() keep=true>
                <Choice name="passed" label="Run the acceptance check on the fix" options=outcomes() />
                <TextArea name="evidence" label="What the recheck showed" hint="If the work is closed, add its corrected files here." />
                <ArtifactRows />
                <Submit label="Record recheck" />
            </Form>
        </Show>
        <For each=move || likely.get() key=|(root, _)| *root children=merge />
        <Show when=move || status.get().is_some()>
            <details class="fold decision" class:only=undecided open=move || undecided.get()>
                <summary>"Change the decision"</summary>
                {afresh(move || fingerprint.get(), move || data.with_untracked(|data| disposition_form(data.task(), id)))}
            </details>
        </Show>
    }
}

fn disposition_form(review: &Task, id: ItemId) -> AnyView {
    let Some(item) = review.items.iter().find(|item| item.id == id) else { return ().into_any() };
    let own_areas = item.history.iter().rev().find_map(|entry| match &entry.what {
        ItemChange::Disposition { protocol_areas, .. } => Some(protocol_areas),
        _ => None,
    });
    let areas = own_areas.unwrap_or(&item.protocol_areas);
    let mut initial = ticked("protocol_areas", &area_options(), |area| areas.iter().any(|held| held.as_str() == area));
    initial.extend(fields([
        ("follow_up.title", item.title.clone()),
        ("follow_up.done_when", item.acceptance_check.clone().unwrap_or_default()),
    ]));

    let is_root = |other: &&Item| {
        other.id != id && other.disposition.as_ref().is_none_or(|disposition| disposition.duplicate_of.is_none())
    };
    let roots = review
        .items
        .iter()
        .filter(is_root)
        .map(|root| (root.id.to_string(), format!("{} ({})", text::excerpt(&root.title), root.reviewer)));
    let roots = StoredValue::new(
        [(String::new(), "Choose the root cause…".into())].into_iter().chain(roots).collect::<Options>(),
    );
    let actions =
        || options(|action: Action| if action == Action::Fix { "Fix now".into() } else { capitalized(action) });
    view! {
        <Form action={to::<DecideItem>()} target=id.to_string() back=id.page() keep=true class="chooser" initial>
            <Choice name="action" label="Decision" options=actions() />
            <div class="when-reject">
                <Choice name="reason" label="Reason" options={options::<RejectReason>(capitalized)} />
                <div class="when-duplicate"><Select name="duplicate_of" label="Same root cause as" options=roots.get_value() /></div>
            </div>
            <div class="when-track">
                <Input name="follow_up.title" label="Follow-up task" hint="It is created as a draft, linked to this item." />
                <Input name="follow_up.done_when" label="Done when" />
            </div>
            <div class="when-fix when-track when-accept when-reject">
                <TextArea name="note" label="Why" hint="For a fix, what will change. To accept, the tradeoff and its evidence. Optional to track." />
                <details class="fold">
                    <summary>"Protocol areas"</summary>
                    <Hidden name="areas_shown" value="yes" />
                    <Checks name="protocol_areas" label="The fix would change the board's" hint=AREAS_HINT options=area_options() />
                </details>
                <Submit label="Record decision" />
            </div>
        </Form>
    }
    .into_any()
}
