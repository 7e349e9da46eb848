//! Search and filters. They are a plain GET form, so each view has a URL.

use leptos_router::hooks::use_navigate;
use wasm_bindgen::JsCast;

use super::data::FILTERS;
use crate::prelude::*;

#[component]
pub fn Filter(key: BoardKey, given: Fields) -> impl IntoView {
    let navigate = use_navigate();
    let submit = move |event: web_sys::SubmitEvent| {
        let Ok(form) = web_sys::FormData::new_with_form(event_target::<web_sys::Element>(&event).unchecked_ref())
        else {
            return;
        };
        event.prevent_default();
        let values = FILTERS.map(|name| form.get(name).as_string().unwrap_or_default());
        let named = values[0].parse::<TaskId>().ok().filter(|id| id.board == key);
        let query: Vec<_> = FILTERS.into_iter().zip(values.iter().map(String::as_str)).collect();
        navigate(
            &named.map_or_else(|| with_query(&format!("/boards/{key}"), &query), TaskId::page),
            Default::default(),
        );
    };
    let value = move |name: &str| given.get(name).cloned().unwrap_or_default();
    let field = |name: &'static str, options: Option<Options>| {
        let (id, chosen) = (format!("filter-{name}"), value(name));
        let option = |(value, label): (String, String)| view! { <option selected=value == chosen value=value.clone()>{label}</option> };
        let input = match options {
            Some(options) => view! { <select id=id.clone() name=name><option value="">"Any"</option>{options.into_iter().map(option).collect_view()}</select> }.into_any(),
            None => view! { <input type="text" id=id.clone() name=name value=chosen.clone() /> }.into_any(),
        };
        view! { <div class="field"><label for=id>{capitalized(name)}</label>{input}</div> }
    };
    let filters = [
        field("column", Some(options::<Column>(capitalized))),
        field("kind", Some(options::<TaskKind>(capitalized))),
        field("priority", Some((0..5).map(|level| (level.to_string(), format!("P{level}"))).collect())),
        field("label", None),
        field("owner", None),
    ];
    view! {
        <form role="search" class="buttons" action=format!("/boards/{key}") on:submit=submit>
            <input type="search" name="q" value=value("q") placeholder="Search, or jump to a task…" aria-label="Search tasks" />
            <Panel label="Filter">{filters}<button class="button primary">"Show tasks"</button></Panel>
        </form>
    }
}
