//! Browsers allow six connections to a host across all tabs. So only the tabs used last keep a stream open.

use std::collections::BTreeSet;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{BroadcastChannel, MessageEvent};

const STREAMING_TABS: usize = 3;

thread_local! {
    static THIS_TAB: u32 = (web_sys::js_sys::Math::random() * f64::from(u32::MAX)) as u32;
}

/// Closes when dropped.
struct Channel(BroadcastChannel, #[expect(dead_code, reason = "the channel calls it")] Closure<dyn Fn(MessageEvent)>);

impl Drop for Channel {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Whether this tab is among them.
pub fn may_stream() -> Memo<bool> {
    let used_since = RwSignal::new(BTreeSet::new());
    Effect::new(move || {
        let Ok(channel) = BroadcastChannel::new("countersign-tabs") else { return };
        let hear = Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| {
            used_since.update(|tabs| tabs.extend(message.data().as_f64().map(|tab| tab as u32)))
        });
        channel.set_onmessage(Some(hear.as_ref().unchecked_ref()));
        let channel = StoredValue::new_local(Channel(channel, hear));
        let announce = move || {
            used_since.update(BTreeSet::clear);
            let _ = channel.with_value(|channel| channel.0.post_message(&THIS_TAB.with(|tab| *tab).into()));
        };
        if !document().hidden() {
            announce();
        }
        let listeners = [
            window_event_listener(ev::focus, move |_| announce()),
            window_event_listener(ev::pointerdown, move |_| announce()),
        ];
        on_cleanup(move || listeners.into_iter().for_each(|listener| listener.remove()));
    });
    Memo::new(move |_| used_since.read().len() < STREAMING_TABS)
}
