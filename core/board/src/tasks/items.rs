//! Commands on a review's item.

use countersign_protocol::rules::{Actor, FollowUpChange, Scope, Step, TaskRecord};
use countersign_protocol::{Item, ItemId, NewDisposition, NewRecheck, Problem, Ruling, Validate};

use crate::{Board, Caller};

type Rule<I> = fn(&mut TaskRecord, &Actor, ItemId, &I, &mut Step) -> Result<FollowUpChange, Problem>;

impl Board {
    pub async fn decide(&self, caller: &Caller, id: ItemId, disposition: NewDisposition) -> Result<Item, Problem> {
        self.on_item(caller, id, disposition, TaskRecord::decide).await
    }

    pub async fn recheck(&self, caller: &Caller, id: ItemId, recheck: NewRecheck) -> Result<Item, Problem> {
        self.on_item(caller, id, recheck, |review, actor, id, recheck, step| {
            review.recheck(actor, id, recheck, step).map(|()| FollowUpChange::default())
        })
        .await
    }

    pub async fn approve(&self, caller: &Caller, id: ItemId, ruling: Ruling) -> Result<Item, Problem> {
        self.on_item(caller, id, ruling, |review, actor, id, ruling, step| review.rule(actor, id, true, ruling, step))
            .await
    }

    pub async fn decline(&self, caller: &Caller, id: ItemId, ruling: Ruling) -> Result<Item, Problem> {
        self.on_item(caller, id, ruling, |review, actor, id, ruling, step| review.rule(actor, id, false, ruling, step))
            .await
    }

    async fn on_item<I: Validate + Send + Sync + 'static>(
        &self,
        caller: &Caller,
        id: ItemId,
        input: I,
        rule: Rule<I>,
    ) -> Result<Item, Problem> {
        self.command(caller, id.review().board, input, move |mut change, actor, input| {
            Box::pin(async move {
                let mut review = change.load(id.review(), Scope::item(id)).await?;
                let FollowUpChange { created, withdrawn } = rule(&mut review, actor, id, input, &mut change.step)?;
                let mut others = change.load_all(withdrawn).await?;
                others.iter_mut().for_each(|follow_up| follow_up.withdraw_follow_up(actor, &mut change.step));
                others.extend(created);
                Ok(change.save_one(review, others).await?.item_view(id, actor)?)
            })
        })
        .await
    }
}
