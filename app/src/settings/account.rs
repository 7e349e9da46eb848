use super::Settings;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "change_password")]
async fn change_password(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.set_session(Some(
            &post.board.change_password(&post.caller, post.secret("current"), post.secret("password")).await?,
        ));
        Ok(Done::notice("Your password is changed, and your other browsers are signed out."))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "create_token")]
async fn create_token(form: Fields) -> Sent {
    use countersign_board::ExposeSecret;
    Post::handle(form, |post| async move {
        let token = post.board.create_token(&post.caller, &post.text("label")).await?;
        Ok(Done::secret("Use this token as COUNTERSIGN_TOKEN. It is shown only now.", token.expose_secret()))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "revoke_token")]
async fn revoke_token(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.revoke_token(&post.caller, &post.target::<String>()?).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "set_theme")]
async fn set_theme(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.set_theme(&post.text("theme"));
        Ok(Done::go_to("/settings"))
    })
    .await
}

#[component]
pub fn Account(data: RwSignal<Settings>) -> impl IntoView {
    let token = |token: PersonalToken| {
        view! {
            <li>
                <p>{token.label}<br /><span class="quiet">"Made "<Ago at=token.created_at /></span></p>
                <Form action={to::<RevokeToken>()} target=token.id><Confirm label="Revoke" tone="" question="It stops working at once." /></Form>
            </li>
        }
    };
    view! {
        <h2>"Your tokens"</h2>
        <div class="box">
            <p class="quiet">"A token acts as you in the API, but can't approve, waive, invite or change roles."</p>
            <ul class="lines"><For each=move || data.read().tokens.clone() key=|token| token.id.clone() children=token /></ul>
            <Form action={to::<CreateToken>()} keep=true>
                <Input name="label" label="What it is for" example="My laptop" />
                <Submit label="Create token" tone="" />
            </Form>
        </div>
        <h2>"Theme, in this browser"</h2>
        // A plain post, as the theme is set on the whole document.
        <form method="post" action="/fn/set_theme" class="box buttons">
            {["automatic", "light", "dark"].map(|theme| view! { <button class="button" name=html_name("theme") value=theme>{capitalized(theme)}</button> })}
        </form>
        <h2>"Your password"</h2>
        <Form action={to::<ChangePassword>()} class="box">
            <Input name="current" label="Current password" kind="password" autocomplete="current-password" />
            <Input name="password" label="New password" hint="At least 10 characters." kind="password" autocomplete="new-password" />
            <Submit label="Change password" tone="" />
        </Form>
    }
}
