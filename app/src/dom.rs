//! The little that pages do to the document directly.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement};

use leptos::prelude::*;

/// The matching elements that are on show.
pub fn all(selector: &str) -> Vec<HtmlElement> {
    let Ok(found) = document().query_selector_all(selector) else { return vec![] };
    let elements = (0..found.length()).filter_map(|index| found.item(index)?.dyn_into::<HtmlElement>().ok());
    elements.filter(|element| element.offset_parent().is_some()).collect()
}

pub fn first(selector: &str) -> Option<HtmlElement> {
    all(selector).into_iter().next()
}

pub fn focus(selector: &str) -> Option<()> {
    first(selector)?.focus().ok()
}

pub fn click(selector: &str) -> Option<()> {
    first(selector).map(|element| element.click())
}

/// The nearest match at or above what an event happened to.
pub fn around(event: &web_sys::Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// As if it had been typed, so that its form's draft has it.
pub fn type_into(input: &HtmlInputElement, text: &str) {
    input.set_value(text);
    let bubbling = web_sys::EventInit::new();
    bubbling.set_bubbles(true);
    let _ = web_sys::Event::new_with_event_init_dict("input", &bubbling).map(|event| input.dispatch_event(&event));
}
