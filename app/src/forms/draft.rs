//! Getting what is typed to the server. Until it is there, the tab holds it, so that no reload comes too soon.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use leptos::task::spawn_local;

use crate::prelude::*;

const SAVE_EVERY: Duration = Duration::from_millis(400);

/// Without the field `KEEP`, it discards the draft.
#[server(prefix = "/fn", endpoint = "keep_draft")]
async fn keep_draft(form: Fields) -> Sent {
    let (mut envelope, draft) = (form.clone(), Some(form).filter(|form| form.contains_key(field::KEEP)));
    envelope.retain(|name, _| [field::PAGE, field::FORM].contains(&name.as_str()));
    Post::handle(envelope, |post| async move { post.keep_draft(draft).await.map(Done::after) }).await
}

/// It outlives its form, which may be gone by the time of the last save.
#[derive(Clone)]
pub(super) struct Saver {
    /// In the tab's storage.
    key: Arc<str>,
    waiting: Arc<Mutex<Option<Fields>>>,
}

fn storage() -> Option<web_sys::Storage> {
    window().session_storage().ok()?
}

impl Saver {
    pub fn new(page: PageState, form: &str) -> Self {
        let person = page.nav.with_untracked(|nav| listed(nav.as_ref().map(|nav| &nav.me.name)));
        Self { key: format!("draft {} {form} {person}", page.path.get_value()).into(), waiting: Arc::default() }
    }

    /// What never reached the server.
    pub fn unsaved(&self) -> Option<Fields> {
        serde_json::from_str(&storage()?.get_item(&self.key).ok()??).ok()
    }

    pub fn save(&self, draft: Fields) {
        let _ = storage().zip(serde_json::to_string(&draft).ok()).map(|(tab, text)| tab.set_item(&self.key, &text));
        if self.replace_waiting(Some(draft)).is_none() {
            let saver = self.clone();
            set_timeout(move || spawn_local(saver.send()), SAVE_EVERY);
        }
    }

    async fn send(self) {
        let Some(draft) = self.replace_waiting(None) else { return };
        if keep_draft(draft.clone()).await.is_ok() && self.unsaved() == Some(draft) {
            self.forget();
        }
    }

    /// For when the form itself is sent.
    pub fn stop(&self) {
        self.replace_waiting(None);
    }

    pub fn forget(&self) {
        let _ = storage().map(|tab| tab.remove_item(&self.key));
    }

    fn replace_waiting(&self, draft: Option<Fields>) -> Option<Fields> {
        std::mem::replace(&mut *self.waiting.lock().ok()?, draft)
    }
}
