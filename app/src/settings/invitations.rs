use super::Settings;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "withdraw_invitation")]
async fn withdraw_invitation(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.withdraw_invitation(&post.caller, &post.target::<String>()?).await.map(Done::after)
    })
    .await
}

#[component]
pub fn Invitations(data: RwSignal<Settings>) -> impl IntoView {
    let now = expect_context::<PageState>().now.get_untracked();
    let line = move |Invitation { id, purpose, expires_at }| {
        let LinkPurpose::Invitation { by, board, role, review, .. } = purpose else { return None };
        let whom = review
            .map(|id| format!("A reviewer for {id}"))
            .or(board.map(|key| format!("A {role} of {key}")))
            .unwrap_or("An operator".into());
        Some(view! {
            <li>
                <p>{whom}<br /><span class="quiet">{format!("From {by}, for another {}", duration(expires_at.0 - now.0))}</span></p>
                <Form action={to::<WithdrawInvitation>()} target=id><Submit label="Withdraw" tone="" /></Form>
            </li>
        })
    };
    view! {
        <section aria-label="Open invitations" hidden=move || data.read().invitations.is_empty()>
            <h2>"Open invitations"</h2>
            <ul class="box lines"><For each=move || data.read().invitations.clone() key=|it| it.id.clone() children=line /></ul>
        </section>
    }
}
