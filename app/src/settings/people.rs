//! What an operator does to other people's accounts.

use super::Settings;
use super::board::Invite;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "reset_password")]
async fn reset_password(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let name = post.target::<String>()?;
        let link = post.board.reset_password(&post.caller, &name).await?;
        Ok(Done::secret(
            format!("Send {name} this link to set a new password. It works once, within 7 days."),
            post.absolute(&link),
        ))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "set_operator")]
async fn set_operator(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board
            .set_operator(&post.caller, &post.target::<String>()?, post.text("operator") == "true")
            .await
            .map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "remove_person")]
async fn remove_person(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.remove_person(&post.caller, &post.target::<String>()?).await.map(Done::after)
    })
    .await
}

#[component]
pub fn People(data: RwSignal<Settings>) -> impl IntoView {
    view! {
        <section aria-label="Everyone">
            <h2>"Everyone on this installation"</h2>
            <div class="box">
                <ul class="lines"><For each=move || data.read().people.clone() key=|person| format!("{person:?}") children=person /></ul>
                <Form action={to::<Invite>()}>
                    <Confirm label="Invite an operator" tone="" question="An operator maintains every board, and approves protocol changes." />
                </Form>
            </div>
        </section>
    }
}

fn person(person: Profile) -> impl IntoView {
    let (name, operator) = (StoredValue::new(person.name.clone()), person.operator);
    let manage = move || {
        view! {
            <Panel label="Manage">
                <Form action={to::<SetOperator>()} target=name.get_value()>
                    <Hidden name="operator" value=(!operator).to_string() />
                    <Submit label=if operator { "Make them an ordinary person" } else { "Make them an operator" } tone="" />
                </Form>
                <Form action={to::<ResetPassword>()} target=name.get_value()>
                    <Confirm label="Reset their password" tone="" question="They are signed out until they use the link that you get." />
                </Form>
                <Form action={to::<RemovePerson>()} target=name.get_value()>
                    <Confirm label="Remove them" tone="danger" question="They and the agents that they registered lose all access. Their history stays." />
                </Form>
            </Panel>
        }
    };
    let is_me = untrack(|| expect_context::<PageState>().is_me(&person.name));
    view! { <li><p><strong>{person.name}</strong>" "{operator.then(|| chip("accent", "operator"))}</p>{(!is_me).then(manage)}</li> }
}
