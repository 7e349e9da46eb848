use std::pin::Pin;

use leptos::server_fn::ServerFn;
use leptos::server_fn::codec::MultipartData;
use leptos::task::spawn_local;
use leptos_router::hooks::use_navigate;
use wasm_bindgen::JsCast;
use web_sys::js_sys::Array;
use web_sys::{FormData, HtmlElement, HtmlFormElement};

use super::draft::Saver;
use super::html_name;
use crate::prelude::*;

type Sending = Pin<Box<dyn Future<Output = Sent>>>;

/// A server function that takes a form.
#[derive(Clone, Copy)]
pub struct Endpoint {
    path: &'static str,
    has_files: bool,
    call: fn(Fields, &HtmlFormElement) -> Sending,
}

impl Endpoint {
    fn form_id(&self, target: &str) -> String {
        format!("{}-{}", self.path.trim_start_matches("/fn/"), target.replace(' ', "/"))
    }
}

pub fn has_draft(action: Endpoint, target: &str) -> bool {
    expect_context::<PageState>().drafts.with_value(|drafts| drafts.contains_key(&action.form_id(target)))
}

pub fn to<F: ServerFn<Output = Done, Error = Failure> + From<Fields> + 'static>() -> Endpoint {
    Endpoint { path: F::PATH, has_files: false, call: |fields, _| Box::pin(F::from(fields).run_on_client()) }
}

/// For a form with a [`Files`] input. List its function in `UPLOADS` too.
pub fn upload_to<F: ServerFn<Output = Done, Error = Failure> + From<MultipartData> + 'static>() -> Endpoint {
    Endpoint {
        path: F::PATH,
        has_files: true,
        call: |fields, form| {
            let data = FormData::new_with_form(form).expect("it is a form");
            // The button that was pressed is not among them.
            for (name, value) in fields.iter().filter(|(name, _)| !data.has(&html_name(name))) {
                let _ = data.append_with_str(&html_name(name), value);
            }
            Box::pin(F::from(data.into()).run_on_client())
        },
    }
}

/// What the inputs of one form share.
#[derive(Clone, Copy)]
pub(super) struct FormState {
    pub id: StoredValue<String>,
    initial: StoredValue<Fields>,
    page: PageState,
}

impl FormState {
    /// Reads what the form shows when it is drawn: its draft if it has one.
    pub fn with_fields<T>(&self, read: impl Fn(&Fields) -> T) -> T {
        let id = self.id.get_value();
        self.page
            .drafts
            .with_value(|drafts| drafts.get(&id).map(&read))
            .unwrap_or_else(|| self.initial.with_value(&read))
    }

    pub fn value(&self, name: &str) -> Option<String> {
        self.with_fields(|fields| fields.get(name).cloned())
    }

    pub fn error(&self, name: &str) -> Option<String> {
        self.page.outcome.with(|outcome| {
            let problem =
                outcome.as_ref().filter(|outcome| outcome.form == self.id.get_value())?.result.as_ref().err()?;
            // `items[0].title` is the field `items.0.title`, and `labels[2]` is part of `labels`.
            let is_ours = |path: &str| {
                let path = path.replace('[', ".").replace(']', "");
                path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            problem.errors.iter().find(|error| is_ours(&error.field)).map(|error| error.message.clone())
        })
    }

    fn set_draft(&self, draft: Option<Fields>) {
        self.page.drafts.update_value(|drafts| match draft {
            Some(draft) => drop(drafts.insert(self.id.get_value(), draft)),
            None => drop(drafts.remove(&self.id.get_value())),
        });
    }
}

#[component]
pub fn Form(
    action: Endpoint,
    /// What it is about. Forms with one action and different targets have different drafts.
    #[prop(optional, into)]
    target: String,
    /// What the fields hold when there is no draft.
    #[prop(optional)]
    initial: Fields,
    /// Keep what is typed on the server. Never for a form with a password.
    #[prop(optional)]
    keep: bool,
    /// Where a plain post returns to, if not to the page.
    #[prop(optional, into)]
    back: Option<String>,
    #[prop(optional)] class: &'static str,
    /// For inputs that stand outside it.
    #[prop(optional)]
    html_id: Option<&'static str>,
    children: ChildrenFn,
) -> impl IntoView {
    let page = expect_context::<PageState>();
    let id = action.form_id(&target);
    let state = FormState { id: StoredValue::new(id.clone()), initial: StoredValue::new(initial), page };
    let (path, saver) = (page.path.get_value(), StoredValue::new(Saver::new(page, &id)));
    let mut envelope = fields([
        (field::BACK, back.unwrap_or(path.clone())),
        (field::PAGE, path),
        (field::FORM, id),
        (field::TARGET, target),
    ]);
    let address = StoredValue::new(envelope.clone());
    envelope.extend(keep.then(|| (field::KEEP.into(), "yes".into())));

    // Inputs are drawn once, and then belong to the browser. This draws them again from the draft.
    let drawing = RwSignal::new(0);
    let busy = RwSignal::new(false);
    let remember = move |draft: Option<Fields>| {
        state.set_draft(draft.clone().filter(|_| keep));
        if keep {
            saver.read_value().save(draft.unwrap_or_else(|| address.get_value()));
        }
    };
    Effect::new(move || {
        if let Some(unsaved) = keep.then(|| saver.get_value().unsaved()).flatten() {
            let draft = Some(unsaved).filter(|draft| draft.contains_key(field::KEEP));
            // A form that comes back within one page has been drawn from it already.
            let is_news = page.drafts.with_value(|drafts| drafts.get(&state.id.get_value()) != draft.as_ref());
            remember(draft);
            if is_news {
                drawing.update(|drawing| *drawing += 1);
            }
        }
    });

    let navigate = use_navigate();
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let form = event_target::<HtmlFormElement>(&event);
        let typed = read(&form, event.submitter());
        if let Some(intent) = Intent::of(&typed) {
            page.outcome.set(None);
            remember(intent.apply(typed));
            drawing.update(|drawing| *drawing += 1);
            return focus_later(form, intent.focus());
        }
        if busy.try_update(|busy| std::mem::replace(busy, true)) != Some(false) {
            return;
        }
        let (id, navigate, saver) = (state.id.get_value(), navigate.clone(), saver.get_value());
        saver.stop();
        spawn_local(async move {
            let result = (action.call)(typed, &form).await.map_err(|failure| failure.0);
            if result.is_ok() {
                saver.forget();
            }
            // The event that this caused may have removed the form, or the person may have left.
            page.drafts.try_update_value(|drafts| result.is_ok().then(|| drafts.remove(&id)));
            busy.try_set(false);
            match &result {
                Ok(Done { go_to: Some(path), .. }) if !page.path.is_disposed() => {
                    navigate(local(path), Default::default())
                }
                Ok(Done { is_preview: true, .. }) => {}
                Ok(_) => _ = drawing.try_update(|drawing| *drawing += 1),
                Err(_) => focus_later(form, "[aria-invalid=true]".into()),
            }
            let onward = result.as_ref().ok().and_then(|done| done.go_to.as_deref()?.split('?').next());
            if onward.is_none_or(|onward| page.path.try_with_value(|here| here == onward) == Some(true)) {
                page.refresh();
            }
            page.outcome.try_set(Some(Outcome { form: id, result, name: None }));
        });
    };
    let edit = move |event: web_sys::Event| {
        if let Some(form) = event_target::<web_sys::Element>(&event).closest("form").ok().flatten() {
            remember(Some(read(form.unchecked_ref(), None)));
        }
    };

    view! {
        <form method="post" id=html_id action=action.path enctype=action.has_files.then_some("multipart/form-data") class=class aria-busy=move || busy.get().to_string() on:submit=submit on:input=edit>
            {envelope.into_iter().map(|(name, value)| view! { <input type="hidden" name=html_name(&name) value=value /> }).collect_view()}
            {afresh(move || drawing.get(), move || {
                provide_context(state);
                children()
            })}
        </form>
    }
}

/// What the form around it holds, for showing it in another way.
pub fn typed_fields() -> Fields {
    expect_context::<FormState>().with_fields(Fields::clone)
}

/// A submit button that asks first. It needs no script.
#[component]
pub fn Confirm(
    label: &'static str,
    question: &'static str,
    #[prop(default = "primary")] tone: &'static str,
    #[prop(optional)] says: Option<(&'static str, &'static str)>,
) -> impl IntoView {
    let (name, value) = says.map(|(name, value)| (html_name(name), value)).unzip();
    view! {
        <details class="confirm">
            <summary class=format!("button {tone}")>{label}"…"</summary>
            <div>
                <p>{question}</p>
                <button class=format!("button {tone}") name=name value=value>"Yes, "{label.to_lowercase()}</button>
            </div>
        </details>
    }
}

fn read(form: &HtmlFormElement, submitter: Option<HtmlElement>) -> Fields {
    let entries = FormData::new_with_form(form).map(|data| Array::from(&data).to_vec()).unwrap_or_default();
    let inputs = entries.iter().map(Array::from).map(|entry| (entry.get(0).as_string(), entry.get(1).as_string()));
    let button = submitter.map(|button| (button.get_attribute("name"), button.get_attribute("value")));
    inputs
        .chain(button)
        .filter_map(|(name, value)| Some((name?.strip_prefix("form[")?.strip_suffix(']')?.into(), value?)))
        .collect()
}

/// Once the page has been drawn again.
fn focus_later(form: HtmlFormElement, selector: String) {
    request_animation_frame(move || {
        if let Some(element) = form.query_selector(&selector).ok().flatten() {
            let _ = element.unchecked_ref::<HtmlElement>().focus();
        }
    });
}
