//! Shortcuts. Each presses or focuses something that is on the page, so none can do more than a mouse.

use leptos::ev;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlFormElement, KeyboardEvent};

use crate::dom;
use crate::prelude::*;

/// Speech input can set single keys off by accident, so they can be turned off (WCAG 2.1.4).
const TURNED_OFF: &str = "countersign-no-shortcuts";
const ROWS: &str = ".card .title, .item > a.top, .lines > li p > a:first-child";

enum Does {
    Click(&'static str),
    Focus(&'static str),
    /// Opens a panel, and moves into it.
    Unfold(&'static str),
    /// Chooses a decision on the open item.
    Decide(&'static str),
    Step(isize),
    Select,
    Open(&'static str),
}

const SHORTCUTS: [(&str, &str, Does); 20] = [
    ("g i", "Go to Your turn", Does::Click("nav a[href='/inbox']")),
    ("g b", "Go to the board", Does::Click("nav a[href^='/boards/']")),
    ("g g", "Go to the graph", Does::Click("nav a[href$='/graph']")),
    ("g r", "Go to the reviews", Does::Click("nav a[href$='/reviews']")),
    ("g a", "Go to the activity", Does::Click("nav a[href$='/activity']")),
    ("g f", "Go to the fleet", Does::Click("nav a[href='/fleet']")),
    ("g s", "Go to the settings", Does::Click("nav a[href='/settings']")),
    ("j", "Next card, item or line", Does::Step(1)),
    ("k", "Previous card, item or line", Does::Step(-1)),
    ("x", "Select the card", Does::Select),
    ("/", "Search", Does::Focus("input[type=search]")),
    ("n", "New task", Does::Click("a.button[href$='/new']")),
    ("e", "Edit the task", Does::Click("a.button[href$='/edit']")),
    ("c", "Close the task", Does::Unfold("header .panel > summary.primary")),
    ("f", "Fix the open item", Does::Decide("fix")),
    ("t", "Track it", Does::Decide("track")),
    ("a", "Accept it", Does::Decide("accept")),
    ("r", "Reject it", Does::Decide("reject")),
    ("m", "Merge it into its likely duplicate", Does::Click(".likely button")),
    ("?", "Show these keys", Does::Open("help")),
];

pub fn open(dialog: &str) -> Option<()> {
    document().get_element_by_id(dialog)?.unchecked_into::<HtmlDialogElement>().show_modal().ok()
}

fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}

fn are_turned_off() -> bool {
    storage().and_then(|storage| storage.get_item(TURNED_OFF).ok()?).is_some()
}

fn perform(does: &Does) -> Option<()> {
    match does {
        Does::Click(selector) => dom::click(selector),
        // A page without a search box has the palette.
        Does::Focus(selector) => dom::focus(selector).or_else(|| open("palette")),
        Does::Unfold(selector) => {
            dom::click(selector).and_then(|()| dom::focus(".panel[open] :is(input, textarea, button)"))
        }
        Does::Open(dialog) => open(dialog),
        Does::Select => document()
            .active_element()?
            .closest(".card")
            .ok()??
            .query_selector(".pick")
            .ok()?
            .map(|pick| pick.unchecked_into::<web_sys::HtmlElement>().click()),
        Does::Decide(action) => {
            dom::first(".item.focus .decision")?.set_attribute("open", "").ok()?;
            dom::click(&format!(".item.focus input[value={action}]"))?;
            dom::focus(".item.focus .decision :is(.when-reject, .when-track) :is(textarea, input:not([type=hidden]))")
        }
        Does::Step(by) => {
            let is_workbench = dom::first(".item").is_some();
            let rows = dom::all(if is_workbench { ".item > a.top" } else { ROWS });
            let here = if is_workbench {
                dom::first(".item.focus > a.top").map(Into::into)
            } else {
                document().active_element()
            };
            let next = rows
                .iter()
                .position(|row| Some(&**row) == here.as_ref())
                .map_or(Some(0), |index| index.checked_add_signed(*by));
            let row = rows.get(next?)?;
            is_workbench.then(|| row.click());
            row.focus().ok()
        }
    }
}

/// Says whether it did anything. `pending` is the first key of a pair.
fn handle(event: &KeyboardEvent, pending: StoredValue<String>) -> Option<()> {
    let (key, with_command) = (event.key(), event.ctrl_key() || event.meta_key());
    match key.as_str() {
        "k" if with_command => return open("palette"),
        "Enter" if with_command => {
            let form = dom::around(event, "form")?;
            // What is final still asks first.
            let Some(asks) = form.query_selector(".confirm:not([open])").ok()? else {
                return form.unchecked_into::<HtmlFormElement>().request_submit().ok();
            };
            asks.set_attribute("open", "").ok()?;
            return dom::focus(".confirm[open] button");
        }
        "Escape" if dom::around(event, "dialog").is_none() => {
            dom::all(".panel[open]").iter().for_each(|panel| drop(panel.remove_attribute("open")));
            return dom::around(event, "input, textarea, select")?.unchecked_into::<web_sys::HtmlElement>().blur().ok();
        }
        _ => {}
    }
    let is_typing =
        dom::around(event, "form input, input:not([type=checkbox], [type=radio]), textarea, select, dialog").is_some();
    if with_command || event.alt_key() || is_typing || are_turned_off() {
        return None;
    }
    let typed = pending.try_update_value(std::mem::take)? + &key;
    if typed == "g" {
        pending.set_value("g ".into());
        return Some(());
    }
    perform(&SHORTCUTS.iter().find(|(keys, ..)| *keys == typed)?.2)
}

#[component]
pub fn Keyboard() -> impl IntoView {
    let (pending, is_on) = (StoredValue::new(String::new()), RwSignal::new(true));
    Effect::new(move || {
        is_on.set(!are_turned_off());
        let listener = window_event_listener(ev::keydown, move |event| {
            _ = handle(&event, pending).map(|()| event.prevent_default())
        });
        on_cleanup(move || listener.remove());
    });
    let switch = move |event| {
        _ = storage().map(|storage| {
            if event_target_checked(&event) {
                storage.remove_item(TURNED_OFF)
            } else {
                storage.set_item(TURNED_OFF, "")
            }
        })
    };
    let always =
        [("Ctrl K", "Search, or go anywhere"), ("Ctrl Enter", "Send the form"), ("Esc", "Leave a field or a panel")];
    let rows = always.into_iter().chain(SHORTCUTS.iter().map(|(keys, does, _)| (*keys, *does)));
    view! {
        <dialog id="help" aria-label="Keyboard shortcuts">
            <h2>"Keyboard shortcuts"</h2>
            <dl>{rows.map(|(keys, does)| view! { <div><dt><kbd>{keys}</kbd></dt><dd>{does}</dd></div> }).collect_view()}</dl>
            <form method="dialog" class="buttons">
                <button class="button">"Close"</button>
                <label class="check"><input type="checkbox" prop:checked=is_on on:change=switch /><span>"Use the single keys"</span></label>
            </form>
        </dialog>
    }
}
