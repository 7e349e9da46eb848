//! What a person has typed into a form and not yet sent. Only they can read it.

use std::collections::BTreeMap;

use countersign_protocol::{Faults, Problem, limits};
use countersign_store::{Json, values};

use crate::storage::Lane;
use crate::{Board, Caller, read};

/// A form's fields by name.
pub type Draft = BTreeMap<String, String>;

impl Board {
    /// Keeps a form's draft, or with `None` forgets it.
    pub async fn keep_draft(
        &self,
        caller: &Caller,
        page: &str,
        form: &str,
        draft: Option<Draft>,
    ) -> Result<(), Problem> {
        let mut faults = Faults::default();
        faults.short("page", page, limits::TAG_CHARS);
        faults.short("form", form, limits::TAG_CHARS);
        faults.finish()?;
        self.write(Lane::Installation, None, (values![caller.name_key(), page, form], draft), |group, (key, draft)| {
            Box::pin(async move {
                let forget = "DELETE FROM drafts WHERE actor = $1 AND page = $2 AND form = $3";
                group.db.execute(forget, key.clone()).await?;
                if let Some(draft) = draft {
                    let keep =
                        "INSERT INTO drafts (actor, page, form, fields, at) SELECT $1, $2, $3, $4, now FROM clock";
                    group.db.execute(keep, [key.clone(), values![Json(draft)]].concat()).await?;
                }
                Ok(())
            })
        })
        .await
    }

    /// The caller's drafts on one page, by form.
    pub async fn drafts(&self, caller: &Caller, page: &str) -> Result<BTreeMap<String, Draft>, Problem> {
        read(async {
            let sql = "SELECT form, fields FROM drafts WHERE actor = $1 AND page = $2";
            let rows = self.store.reader().rows(sql, values![caller.name_key(), page]).await?;
            rows.iter().map(|row| Ok((row.text(0)?.into(), row.json(1)?))).collect()
        })
        .await
    }
}
