//! The outcome of the last form. It belongs to the page, since a live update may remove the form.

use crate::prelude::*;

#[component]
pub fn Toast() -> impl IntoView {
    let page = expect_context::<PageState>();
    let dismiss = move || {
        let button = view! { <button class="link" on:click=move |_| page.outcome.set(None)>"Dismiss"</button> };
        page.hydrated.get().then_some(button)
    };
    let message = move || {
        let (tone, content) = match page.outcome.get()?.result {
            Ok(Done { notice, secret, .. }) => (
                "good",
                view! { <p class="typed">{notice?}</p>{secret.map(|secret| view! { <Copyable text=secret /> })} }
                    .into_any(),
            ),
            Err(problem) => ("bad", refusal(problem)),
        };
        Some(view! { <div class=format!("toast {tone}")><div>{content}</div>{dismiss}</div> })
    };
    view! { <div class="toasts" role="alert">{message}</div> }
}

fn refusal(problem: Problem) -> AnyView {
    if problem.errors.is_empty() {
        return view! { <p>{problem.detail}</p> }.into_any();
    }
    let faults = problem
        .errors
        .iter()
        .take(4)
        .map(|error| view! { <li>{format!("{} {}.", spoken(&error.field), error.message)}</li> })
        .collect_view();
    view! { <p><strong>"Nothing was changed."</strong></p><ul>{faults}</ul> }.into_any()
}

/// `items[0].acceptance_check` reads as "Item 1: acceptance check".
fn spoken(path: &str) -> String {
    let step = |step: &str| match step.strip_suffix(']').and_then(|step| step.split_once('[')) {
        Some(("depends_on", _)) => "a dependency".into(),
        Some((list, index)) => {
            format!("{} {}", list.trim_end_matches('s'), index.parse().map_or(0, |index: usize| index + 1))
        }
        None => step.into(),
    };
    capitalized(path.split('.').map(step).collect::<Vec<_>>().join(": "))
}
