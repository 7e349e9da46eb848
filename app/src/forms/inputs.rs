//! The inputs of a [`Form`]. Each takes its value from the draft, and shows its own error.

use super::form::FormState;
use super::html_name;
use crate::prelude::*;

/// One of several things to choose from: its value, and how it reads.
pub type Options = Vec<(String, String)>;

pub fn options<T: Word>(label: impl Fn(T) -> String) -> Options {
    T::ALL.iter().map(|word| (word.as_str().into(), label(*word))).collect()
}

/// What every kind of input derives from its name.
#[derive(Clone)]
struct Control {
    id: String,
    name: String,
    value: Option<String>,
    error: Memo<Option<String>>,
}

impl Control {
    fn new(name: String) -> Self {
        let form = expect_context::<FormState>();
        let (id, value) = (format!("{}-{name}", form.id.get_value()), form.value(&name));
        Self { id, name: html_name(&name), value, error: Memo::new(move |_| form.error(&name)) }
    }

    fn invalid(&self) -> impl Fn() -> Option<&'static str> + use<> {
        let error = self.error;
        move || error.with(Option::is_some).then_some("true")
    }

    fn help_id(&self) -> String {
        format!("{}-help", self.id)
    }

    /// The hint, or in its place the error.
    fn help(&self, hint: &'static str) -> impl IntoView + use<> {
        let error = self.error;
        let text = move || error.get().map_or(hint.into(), |error| format!("This {error}."));
        view! { <p class="help" class:error=move || error.with(Option::is_some) id=self.help_id() hidden=move || text().is_empty()>{text}</p> }
    }

    fn labelled(&self, label: &'static str, hint: &'static str, input: AnyView) -> impl IntoView + use<> {
        view! { <div class="field"><label for=self.id.clone()>{label}</label>{input}{self.help(hint)}</div> }
    }
}

#[component]
pub fn Input(
    #[prop(into)] name: String,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] example: Option<&'static str>,
    #[prop(default = "text")] kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
) -> impl IntoView {
    let control = Control::new(name);
    let Control { id, name, value, .. } = control.clone();
    let input = view! {
        <input type=kind id=id name=name value=value placeholder=example autocomplete=autocomplete
            aria-invalid=control.invalid() aria-describedby=control.help_id() />
    };
    control.labelled(label, hint, input.into_any())
}

#[component]
pub fn TextArea(
    #[prop(into)] name: String,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] example: Option<&'static str>,
    #[prop(default = 2)] rows: u32,
) -> impl IntoView {
    let control = Control::new(name);
    let Control { id, name, value, .. } = control.clone();
    let escaped = escaped(&value.unwrap_or_default());
    // A page's parser drops a textarea's first line break.
    let content = if cfg!(feature = "ssr") && escaped.starts_with('\n') { format!("\n{escaped}") } else { escaped };
    let input = view! {
        <textarea id=id name=name rows=rows placeholder=example aria-invalid=control.invalid() aria-describedby=control.help_id() inner_html=content></textarea>
    };
    control.labelled(label, hint, input.into_any())
}

/// Files can be picked, or dropped on it. Put it last: what comes before it is kept if a file is refused.
#[component]
pub fn Files(label: &'static str, hint: &'static str, #[prop(optional)] single: bool) -> impl IntoView {
    let control = Control::new(if single { "file" } else { "files" }.into());
    let Control { id, name, .. } = control.clone();
    let input = view! { <input type="file" multiple=!single id=id name=name aria-invalid=control.invalid() aria-describedby=control.help_id() /> };
    control.labelled(label, hint, input.into_any())
}

#[component]
pub fn Select(
    #[prop(into)] name: String,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    options: Options,
) -> impl IntoView {
    let control = Control::new(name);
    let Control { id, name, value: chosen, .. } = control.clone();
    let option = |(value, label): (String, String)| {
        let selected = chosen.as_ref() == Some(&value);
        view! { <option value=value selected=selected>{label}</option> }
    };
    let options = options.into_iter().map(option).collect_view();
    let input = view! { <select id=id name=name aria-invalid=control.invalid() aria-describedby=control.help_id()>{options}</select> };
    control.labelled(label, hint, input.into_any())
}

/// Radio buttons. The stylesheet shows a `.when-VALUE` element only while that value is chosen.
#[component]
pub fn Choice(
    #[prop(into)] name: String,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    options: Options,
) -> impl IntoView {
    let control = Control::new(name);
    let option = |(value, label): (String, String)| {
        let checked = control.value.as_ref() == Some(&value);
        view! { <label><input type="radio" name=control.name.clone() value=value checked=checked aria-invalid=control.invalid() />{label}</label> }
    };
    view! {
        <fieldset class="field choice" aria-describedby=control.help_id()>
            <legend>{label}</legend>
            <div>{options.into_iter().map(option).collect_view()}</div>
            {control.help(hint)}
        </fieldset>
    }
}

/// A group of checkboxes, named `name.0`, `name.1` and so on.
#[component]
pub fn Checks(
    #[prop(into)] name: String,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    options: Options,
) -> impl IntoView {
    let option = |(index, (value, label)): (usize, (String, String))| view! { <Check name=format!("{name}.{index}") value label /> };
    let boxes = options.into_iter().enumerate().map(option).collect_view();
    let control = Control::new(name);
    view! {
        <fieldset class="field checks" aria-describedby=control.help_id()>
            <legend>{label}</legend>
            <div>{boxes}</div>
            {control.help(hint)}
        </fieldset>
    }
}

/// The fields that tick `chosen` among the [`Checks`] named `name`.
pub fn ticked(name: &str, options: &Options, chosen: impl Fn(&str) -> bool) -> Fields {
    let ticked = options.iter().enumerate().filter(|(_, (value, _))| chosen(value));
    ticked.map(|(index, (value, _))| (format!("{name}.{index}"), value.clone())).collect()
}

#[component]
pub fn Check(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(default = "yes".into())] value: String,
) -> impl IntoView {
    let Control { name, value: typed, .. } = Control::new(name);
    let checked = typed.as_ref() == Some(&value);
    view! { <label class="check"><input type="checkbox" name=name value=value checked=checked /><span>{label}</span></label> }
}

#[component]
pub fn Hidden(#[prop(into)] name: String, #[prop(into)] value: Signal<String>) -> impl IntoView {
    view! { <input type="hidden" name=html_name(&name) value=value /> }
}

/// A hidden field that keeps the value it had when the typing began.
#[component]
pub fn Remembered(name: &'static str) -> impl IntoView {
    view! { <Hidden name value=Control::new(name.into()).value.unwrap_or_default() /> }
}

/// A submit button. With `says`, it adds one field to the form.
#[component]
pub fn Submit(
    label: &'static str,
    #[prop(default = "primary")] tone: &'static str,
    #[prop(optional)] says: Option<(&'static str, &'static str)>,
) -> impl IntoView {
    let (name, value) = says.map(|(name, value)| (html_name(name), value)).unzip();
    view! { <button class=format!("button {tone}") name=name value=value>{label}</button> }
}

#[component]
pub fn ArtifactRows() -> impl IntoView {
    let row = |row: &str| {
        let (name, text) = (format!("{row}name"), format!("{row}text"));
        view! { <Input name label="File name" example="summary.md" /><TextArea name=text label="Text" rows=6 /> }
            .into_any()
    };
    view! { <Rows group="artifacts" noun="File" row /> }
}
