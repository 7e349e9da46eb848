use super::TaskPage;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "add_comment")]
async fn add_comment(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.comment(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[component]
pub fn Comments(data: RwSignal<TaskPage>) -> impl IntoView {
    let page = expect_context::<PageState>();
    let (id, kind) = data.with_untracked(|data| (data.task().id, data.task().kind));
    let comments =
        part(data, |data| data.task().comments.iter().cloned().zip(data.shown.comments.clone()).collect::<Vec<_>>());
    let comment = |(note, html): (Note, String)| {
        view! { <article class="box"><p><strong>{note.by}</strong>" "<span class="quiet"><Ago at=note.at /></span></p>{rendered(Some(&html))}</article> }
    };
    let hint = if kind == TaskKind::Review {
        "Everyone on the board can read comments, even while the review is blind."
    } else {
        ""
    };
    view! {
        <Show when=move || page.has_role(Role::Member) || !comments.read().is_empty()>
            <section>
                <h2>"Comments"</h2>
                {move || comments.get().into_iter().map(comment).collect_view()}
                <Show when=move || page.has_role(Role::Member)>
                    <Form action={to::<AddComment>()} target=id.to_string() keep=true class="box">
                        <TextArea name="note" label="Add a comment" hint />
                        <Submit label="Comment" tone="" />
                    </Form>
                </Show>
            </section>
        </Show>
    }
}
