//! Picking a line of an artifact fills in the location of the item that is being written.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement};

use crate::dom;
use crate::prelude::*;

const LAST_ITEM: &str = ".rows-items > fieldset:last-of-type";

pub fn pick_line(event: &web_sys::MouseEvent) -> Option<()> {
    let (line, path) = (
        dom::around(event, "[data-line]")?.get_attribute("data-line")?,
        dom::around(event, "[data-path]")?.get_attribute("data-path")?,
    );
    // On a phone the form is the other tab.
    dom::click(".tabs input[value=form]");
    if dom::first(LAST_ITEM).is_none() {
        dom::click(".rows-items > button:last-of-type");
    }
    request_animation_frame(move || _ = fill(&path, &line));
    Some(())
}

fn fill(path: &str, line: &str) -> Option<()> {
    let item = dom::first(LAST_ITEM)?;
    let find = |selector: &str| -> Option<Element> { item.query_selector(selector).ok()? };
    find("details")?.set_attribute("open", "").ok()?;
    for (field, text) in [("path", path), ("line", line)] {
        dom::type_into(find(&format!("[name$='location.{field}]']"))?.unchecked_ref::<HtmlInputElement>(), text);
    }
    dom::focus(&format!("{LAST_ITEM} [name$='location.line]']"))
}
