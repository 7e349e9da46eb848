use countersign_board::Caller;
use countersign_protocol::ItemStatus::*;
use countersign_protocol::*;
use serde_json::{Value, json};

use crate::world::*;

struct Reviewed {
    world: World,
    owner: Caller,
    work: RunId,
    run: RunId,
}

/// An agent's review of some work, with one reviewer's items in.
async fn reviewed(owner_is_author: bool, items: Value) -> Reviewed {
    let world = World::new().await;
    let [owner, author, reviewer] = world.agents(["owner", "author", "reviewer"]).await;
    let task = world.add(&world.operator, json!({})).await;
    let work = world.work(if owner_is_author { &owner } else { &author }, task).await;
    let run = world.review(&reviewer, world.add_review(&owner, task, json!({})).await, items).await;
    Reviewed { world, owner, work, run }
}

fn protocol_finding() -> Value {
    let mut item = finding("Free a slot sooner");
    item["protocol_areas"] = json!(["leases"]);
    item
}

impl Reviewed {
    async fn decide(&self, item: u32, disposition: Value) -> Result<Item, Problem> {
        self.world.decide(&self.owner, self.run.item(item), input(disposition)).await
    }

    async fn fix(&self, item: u32) -> Item {
        self.decide(item, json!({"action": "fix", "note": "Will do"})).await.unwrap()
    }

    async fn duplicate(&self, item: u32, root: u32) -> Result<Item, Problem> {
        self.decide(
            item,
            json!({"action": "reject", "reason": "duplicate", "note": "Same", "duplicate_of": self.run.item(root)}),
        )
        .await
    }

    async fn recheck(&self, item: u32, mut fields: Value) -> Result<Item, Problem> {
        fields["evidence"] = json!("Ran it again");
        self.world.recheck(&self.owner, self.run.item(item), input(fields)).await
    }

    async fn approve(&self, approver: &Caller, shown: &Item) -> Result<Item, Problem> {
        self.world.approve(approver, shown.id, input(json!({"fingerprint": shown.fingerprint}))).await
    }

    async fn statuses(&self) -> Vec<ItemStatus> {
        self.world.get(self.run.task).await.items.iter().map(|item| item.status).collect()
    }
}

#[tokio::test]
async fn every_item_of_every_kind_needs_a_disposition() {
    let note = |kind| json!({"kind": kind, "title": "t", "evidence": "e"});
    let it = reviewed(false, json!([finding("Wrong"), note("note"), note("gap")])).await;
    let (world, review) = (&it.world, it.run.task);
    for (disposition, missing) in [
        (json!({}), vec!["action"]),
        (json!({"action": "accept"}), vec!["note"]),
        (json!({"action": "reject"}), vec!["note", "reason"]),
        (json!({"action": "reject", "reason": "duplicate", "note": "n"}), vec!["duplicate_of"]),
        (json!({"action": "track", "follow_up": {"title": "t"}}), vec!["follow_up.done_when"]),
    ] {
        assert_eq!(fields(&refused(it.decide(1, disposition).await, Code::Invalid)), missing);
    }
    refused(it.recheck(1, json!({"passed": true})).await, Code::Invalid);
    it.fix(1).await;
    it.decide(2, json!({"action": "accept", "note": "Cheap"})).await.unwrap();
    assert_eq!(unmet(&world.get(review).await), ["items_undecided", "recheck_pending"]);

    let tracked = it
        .decide(3, json!({"action": "track", "follow_up": {"title": "Count by year", "done_when": "It sums"}}))
        .await
        .unwrap();
    let follow_up = world.get(tracked.disposition.unwrap().follow_up.unwrap().id).await;
    assert_eq!(
        (follow_up.state, follow_up.follow_up_of, &follow_up.checks[0][..]),
        (TaskState::Draft, Some(tracked.id), "It sums")
    );
    refused(world.cancel(&it.owner, follow_up.id, none()).await, Code::InPersonRequired);
    refused(world.edit(&it.owner, follow_up.id, json!({"checks": []})).await, Code::Invalid);

    assert_eq!(it.recheck(1, json!({"passed": false})).await.unwrap().status, RecheckPending);
    assert_eq!(it.recheck(1, json!({"passed": true})).await.unwrap().history.len(), 3);
    world.close(&it.owner, review, none()).await.unwrap();
    refused(it.decide(2, json!({"action": "fix", "note": "Late"})).await, Code::TaskFinished);
}

#[tokio::test]
async fn a_returned_runs_items_still_need_deciding() {
    let it = reviewed(false, json!([finding("Wrong")])).await;
    it.world.return_run(&it.owner, it.run, "Look again".into()).await.unwrap();
    let [other] = it.world.agents(["other"]).await;
    it.world.review(&other, it.run.task, json!([])).await;
    assert_eq!(unmet(&it.world.get(it.run.task).await), ["items_undecided"]);
}

#[tokio::test]
async fn a_duplicate_names_a_root_cause() {
    let it = reviewed(false, json!([finding("a"), finding("b"), finding("c")])).await;
    it.duplicate(2, 1).await.unwrap();
    for (item, root) in [(3, 3), (3, 2), (3, 9), (1, 3)] {
        assert_eq!(fields(&refused(it.duplicate(item, root).await, Code::Invalid)), ["duplicate_of"]);
    }
    assert_eq!(it.world.item(&it.owner, it.run.item(1)).await.unwrap().duplicates, [it.run.item(2)]);
}

#[tokio::test]
async fn a_protocol_change_stops_for_an_operator_in_person() {
    let it = reviewed(false, json!([protocol_finding()])).await;
    let (world, maintainer) = (&it.world, it.world.person("maintainer", Role::Maintainer).await);
    let shown = it.fix(1).await;
    assert_eq!((shown.status, shown.approver), (AwaitingApproval, Some(Approver::Operator)));
    assert_eq!(world.turns(&world.operator).await[0], (InboxReason::Approve, it.run.task));
    refused(it.recheck(1, json!({"passed": true})).await, Code::ApprovalRequired);
    refused(it.approve(&world.operator_token, &shown).await, Code::InPersonRequired);
    refused(it.approve(&maintainer, &shown).await, Code::Forbidden);
    let without_areas = || input(json!({"action": "fix", "note": "n", "protocol_areas": []}));
    refused(world.decide(&it.owner, shown.id, without_areas()).await, Code::InPersonRequired);
    refused(world.decide(&maintainer, shown.id, without_areas()).await, Code::Forbidden);

    assert_eq!(it.approve(&world.operator, &shown).await.unwrap().status, RecheckPending);
    assert_eq!(it.fix(1).await.status, RecheckPending, "the same words again void nothing");
    let reworded = it.decide(1, json!({"action": "fix", "note": "Something else"})).await.unwrap();
    assert_eq!(reworded.status, AwaitingApproval);
    refused(it.approve(&world.operator, &shown).await, Code::VersionConflict);
    assert_eq!(world.decide(&world.operator, shown.id, without_areas()).await.unwrap().status, RecheckPending);
}

#[tokio::test]
async fn a_root_cause_takes_on_its_duplicates_areas_whatever_was_rechecked() {
    let it = reviewed(false, json!([finding("Root"), protocol_finding()])).await;
    it.fix(1).await;
    let shown = it.recheck(1, json!({"passed": true})).await.unwrap();
    it.duplicate(2, 1).await.unwrap();
    assert_eq!(it.statuses().await, [AwaitingApproval, Settled]);
    refused(it.approve(&it.world.operator, &shown).await, Code::VersionConflict);
}

#[tokio::test]
async fn declining_sends_the_item_back_and_withdraws_its_follow_up() {
    let it = reviewed(false, json!([protocol_finding()])).await;
    let world = &it.world;
    let track = async || {
        let item = it
            .decide(1, json!({"action": "track", "follow_up": {"title": "Shorter leases", "done_when": "d"}}))
            .await
            .unwrap();
        (item.disposition.clone().unwrap().follow_up.unwrap().id, item)
    };
    let (first, shown) = track().await;
    refused(world.publish(&it.owner, first, none()).await, Code::ApprovalRequired);
    let declined = world
        .decline(&world.operator, shown.id, input(json!({"fingerprint": shown.fingerprint, "note": "No"})))
        .await
        .unwrap();
    assert_eq!(
        (declined.status, declined.disposition, world.get(first).await.state),
        (Undecided, None, TaskState::Cancelled)
    );

    let (second, shown) = track().await;
    it.approve(&world.operator, &shown).await.unwrap();
    assert_eq!(world.publish(&it.owner, second, none()).await.unwrap().column, Column::Ready);
}

#[tokio::test]
async fn an_agent_does_not_overrule_a_finding_on_its_own_work() {
    let it = reviewed(true, json!([finding("Root"), finding("Twin"), {"kind": "note", "title": "t", "evidence": "e"}]))
        .await;
    let accept = || json!({"action": "accept", "note": "Fine as it is"});
    it.decide(3, accept()).await.unwrap();
    it.fix(1).await;
    it.duplicate(2, 1).await.unwrap();
    assert_eq!(it.statuses().await, [RecheckPending, Settled, Settled]);

    let shown = it.decide(1, accept()).await.unwrap();
    assert_eq!(it.statuses().await, [AwaitingApproval, AwaitingApproval, Settled]);
    refused(it.approve(&it.world.person("member", Role::Member).await, &shown).await, Code::Forbidden);
    it.approve(&it.world.person("maintainer", Role::Maintainer).await, &shown).await.unwrap();
    it.fix(3).await;
    it.duplicate(2, 3).await.unwrap();
    assert_eq!(it.statuses().await, [Settled, AwaitingApproval, RecheckPending], "a fixed note covers no finding");
}

#[tokio::test]
async fn an_agents_own_fix_counts_once_the_work_has_changed() {
    let corrected = json!({"passed": true, "artifacts": [{"name": "fixed.md", "text": "49.5%"}]});
    let open = reviewed(true, json!([finding("Wrong")])).await;
    open.fix(1).await;
    assert!(open.recheck(1, corrected.clone()).await.unwrap().pending.unwrap().contains("resubmitted"));
    open.world.return_run(&open.owner, open.work, none()).await.unwrap();
    assert_eq!(open.statuses().await, [RecheckPending]);
    open.world.work(&open.owner, open.work.task).await;
    assert_eq!(open.statuses().await, [Settled]);

    let closed = reviewed(true, json!([finding("Wrong")])).await;
    closed.world.close(&closed.world.operator, closed.work.task, none()).await.unwrap();
    closed.fix(1).await;
    assert_eq!(closed.recheck(1, json!({"passed": true})).await.unwrap().status, RecheckPending);
    assert_eq!(closed.recheck(1, corrected).await.unwrap().status, Settled);
    assert_eq!(closed.world.artifact(&closed.owner, closed.run.task, &text::sha256("49.5%")).await.unwrap(), "49.5%");
}

#[tokio::test]
async fn a_closed_subject_does_not_excuse_an_unchanged_open_one() {
    let world = World::new().await;
    let [author, reviewer] = world.agents(["author", "reviewer"]).await;
    let [old, new] = [world.add(&world.operator, json!({})).await, world.add(&author, json!({})).await];
    world.work(&author, old).await;
    world.close(&world.operator, old, none()).await.unwrap();
    world.work(&author, new).await;
    let review = world.add(&author, json!({"kind": "review", "subjects": [old, new]})).await;
    let item = world.review(&reviewer, review, json!([finding("Wrong")])).await.item(1);
    world.decide(&author, item, input(json!({"action": "fix", "note": "n"}))).await.unwrap();
    let junk = json!({"passed": true, "evidence": "e", "artifacts": [{"name": "junk", "text": "t"}]});
    assert_eq!(world.recheck(&author, item, input(junk)).await.unwrap().status, RecheckPending);
}

#[tokio::test]
async fn a_submission_that_came_and_went_leaves_the_review_outdated() {
    let world = World::new().await;
    let [author, helper, reviewer] = world.agents(["author", "helper", "reviewer"]).await;
    let task = world.add(&author, json!({})).await;
    world.work(&author, task).await;
    let review = world.add_review(&author, task, json!({})).await;
    let item = world.review(&reviewer, review, json!([finding("Wrong")])).await.item(1);
    world.edit(&author, task, json!({"total_run_limit": 2})).await.unwrap();
    world.return_run(&author, world.work(&helper, task).await, "No".into()).await.unwrap();
    world.edit(&author, task, json!({"total_run_limit": 1})).await.unwrap();
    world.decide(&author, item, input(json!({"action": "fix", "note": "n"}))).await.unwrap();
    world.recheck(&author, item, input(json!({"passed": true, "evidence": "e"}))).await.unwrap();
    world.close(&author, review, none()).await.unwrap();
    assert_eq!(unmet(&world.get(task).await), ["review_needed"]);
}

#[tokio::test]
async fn a_cancelled_review_says_why_its_unapproved_follow_up_is_stuck() {
    let it = reviewed(false, json!([protocol_finding()])).await;
    let item = it.decide(1, json!({"action": "track", "follow_up": {"title": "t", "done_when": "d"}})).await.unwrap();
    it.world.cancel(&it.world.operator, it.run.task, none()).await.unwrap();
    let published = it.world.publish(&it.owner, item.disposition.unwrap().follow_up.unwrap().id, none()).await;
    assert!(refused(published, Code::ApprovalRequired).detail.contains("can only be cancelled"));
}
