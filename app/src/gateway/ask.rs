//! The two buttons on an analysis.

use super::preview::preview_path;
use crate::prelude::*;
use crate::task::TaskPage;

#[server(prefix = "/fn", endpoint = "ask_specialists")]
pub async fn ask_for_specialists(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let ask = AskForReview {
            stage: post.optional("stage"),
            send_rows: post.optional("send_rows").is_some(),
            consent: post.optional("consent"),
        };
        if post.is_checked("preview") {
            return Ok(Done::go_to(preview_path(post.target()?, &ask.scope())));
        }
        Ok(Done::go_to(post.gateway().ask(&post.caller, post.target()?, ask).await?.id.page()))
    })
    .await
}

#[component]
pub fn AskSpecialists(data: RwSignal<TaskPage>) -> impl IntoView {
    let page = expect_context::<PageState>();
    let id = data.read_untracked().task().id;
    let has_gateway = page.nav.with_untracked(|nav| nav.as_ref().is_some_and(|nav| nav.has_gateway));
    let has_work = part(data, |data| matches!(data.task().column, Column::Submitted | Column::Closed));
    let choices = move || {
        let stages: Options = data.read_untracked().stages.iter().map(|stage| (stage.clone(), stage.clone())).collect();
        (stages.len() > 1).then(|| view! { <Select name="stage" label="Stage" options=stages /> })
    };
    view! {
        <Show when=move || has_gateway && has_work.get() && page.has_role(Role::Member)>
            <section>
                <h2>"Ask the specialists"</h2>
                <Form action={to::<AskForSpecialists>()} target=id.to_string() class="box">
                    <p class="quiet">"Models advise on this work. You see what would be sent, and approve it, first."</p>
                    {choices()}
                    <Check name="send_rows" label="Also send the rows of tables" />
                    <div class="buttons">
                        <Submit label="Review Analysis" />
                        <Submit label="Preview Parallel Review" tone="" says=("preview", "yes") />
                    </div>
                </Form>
            </section>
        </Show>
    }
}

/// The fields that ask again for the same scope.
pub fn scope_fields(scope: &ReviewScope) -> AnyView {
    view! {
        <Hidden name="stage" value=scope.stage.clone().unwrap_or_default() />
        <Hidden name="send_rows" value=if scope.send_rows { "yes" } else { "" } />
    }
    .into_any()
}

pub fn preview_link(subject: TaskId, scope: &ReviewScope) -> AnyView {
    view! { <a class="button" href=preview_path(subject, scope)>"Preview Parallel Review"</a> }.into_any()
}
