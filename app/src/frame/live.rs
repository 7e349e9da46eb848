//! Following the board's log, and bringing the page up to date when it says so.

use std::collections::BTreeSet;
use std::time::Duration;

use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{EventSource, MessageEvent};

use crate::prelude::*;

const RETRY: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Connection {
    /// Without the WASM, and while the tab is hidden.
    #[default]
    None,
    Live,
    Down,
    SignedOut,
    /// The person has been taken off the board.
    Barred,
}

/// What has changed since the page's data was read.
#[derive(Default, PartialEq)]
pub struct Stale {
    pub everything: bool,
    pub tasks: BTreeSet<TaskId>,
}

/// Closes when dropped.
struct Stream {
    source: EventSource,
    _listener: Closure<dyn Fn(MessageEvent)>,
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.source.close();
    }
}

/// Runs one update at a time, so that an older answer can't overwrite a newer.
pub(super) fn keep_current<T: Page, Fetching: Future<Output = Loading<T>> + 'static>(
    page: PageState,
    data: RwSignal<T>,
    reload: impl Fn() -> Fetching + Copy + 'static,
) {
    follow(page);
    let updating = RwSignal::new(false);
    Effect::new(move || {
        if updating.get() || page.stale.with(|stale| *stale == Stale::default()) {
            return;
        }
        updating.set(true);
        let Stale { everything, tasks } = page.stale.try_update_untracked(std::mem::take).unwrap_or_default();
        spawn_local(async move {
            let mut pause = T::BREATHER;
            if (everything || !T::patch(data, page, tasks).await) && !data.is_disposed() {
                match reload().await {
                    Ok(loaded) => drop((data.try_set(loaded.data), page.nav.try_set(loaded.nav))),
                    // The page stays, with whatever is typed on it.
                    Err(Failure(problem)) if problem.code == Code::Unauthenticated => {
                        _ = page.connection.try_set(Connection::SignedOut)
                    }
                    Err(Failure(problem)) if problem.code.may_pass() => {
                        page.refresh();
                        pause = RETRY;
                    }
                    Err(_) => _ = page.connection.try_set(Connection::Barred),
                }
            }
            set_timeout(move || _ = updating.try_set(false), pause);
        });
    });
}

fn follow(page: PageState) {
    let Some(board) = page.nav.with_untracked(|nav| nav.as_ref()?.current.clone()) else { return };
    let (seq, reconnect) = (StoredValue::new(board.seq), RwSignal::new(()));
    let may_stream = super::tabs::may_stream();
    let hear = move |message: MessageEvent| match message.type_().as_str() {
        "open" => page.connection.set(Connection::Live),
        "turns" => {
            let turns = message.data().as_string().and_then(|text| text.parse().ok()).unwrap_or_default();
            let has_changed = |nav: &mut Option<Nav>| {
                nav.as_mut().is_some_and(|nav| std::mem::replace(&mut nav.turns, turns) != turns)
            };
            page.nav.maybe_update(has_changed);
        }
        "message" => {
            if let Some(event) = message.data().as_string().and_then(|text| serde_json::from_str::<Event>(&text).ok()) {
                seq.set_value(event.seq);
                page.stale.update(|stale| {
                    stale.everything |= event.task.is_none();
                    stale.tasks.extend(event.concerns());
                });
            }
        }
        _ => {
            // Loading the page tells a lost connection from a lost session.
            if !matches!(page.connection.get_untracked(), Connection::SignedOut | Connection::Barred) {
                page.connection.set(Connection::Down);
                page.refresh();
            }
            event_target::<EventSource>(&message).close();
            set_timeout(move || _ = reconnect.try_set(()), RETRY);
        }
    };
    Effect::new(move || {
        reconnect.track();
        let visibility = window_event_listener(leptos::ev::visibilitychange, move |_| reconnect.set(()));
        on_cleanup(move || visibility.remove());
        if document().hidden() {
            return page.connection.set(Connection::None);
        }
        let Ok(source) = EventSource::new(&format!("/live/{}?after={}", board.key, seq.get_value())) else { return };
        let listener = Closure::<dyn Fn(MessageEvent)>::new(hear);
        for kind in ["open", "message", "turns", "error"] {
            let _ = source.add_event_listener_with_callback(kind, listener.as_ref().unchecked_ref());
        }
        // Any other tab only looks in now and then.
        if !may_stream.get() {
            let source = source.clone();
            set_timeout(move || source.close(), GLANCE);
            if let Ok(again) = set_timeout_with_handle(move || _ = reconnect.try_set(()), 12 * GLANCE) {
                on_cleanup(move || again.clear());
            }
        }
        // Owned by this run of the effect, and dropped with it.
        StoredValue::new_local(Stream { source, _listener: listener });
    });
}

#[component]
pub fn LiveBadge() -> impl IntoView {
    let connection = expect_context::<PageState>().connection;
    let badge = move || match connection.get() {
        Connection::None => ().into_any(),
        Connection::Live => view! { <span class="chip good live">"Live"</span> }.into_any(),
        Connection::Down => chip("warn", "Offline: reconnecting…"),
        Connection::Barred => chip("bad", "You no longer have access to this board"),
        Connection::SignedOut => {
            view! { <a class="chip bad" href="/sign-in" target="_blank">"Signed out: sign in in a new tab"</a> }
                .into_any()
        }
    };
    view! { <span class="connection" role="status">{badge}</span> }
}
