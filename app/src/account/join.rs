//! Where every one-time link leads: first-run set-up, an invitation, or a new password.

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "load_join", input = GetUrl)]
async fn load_join(secret: String) -> Loading<LinkPurpose> {
    Visit::public_page(format!("/join/{secret}"), |board| async move { board.link_purpose(&secret).await }).await
}

#[server(prefix = "/fn", endpoint = "join")]
async fn join(form: Fields) -> Sent {
    crate::server::Posted::handle(form, |post| async move {
        let (secret, purpose) = (post.text("secret"), post.board.link_purpose(&post.text("secret")).await?);
        post.set_session(Some(&post.board.join(&secret, &post.text("name"), post.secret("password")).await?));
        Ok(Done::go_to(match purpose {
            LinkPurpose::Invitation { review: Some(id), .. } => id.page(),
            LinkPurpose::Invitation { board: Some(key), .. } => format!("/boards/{key}"),
            LinkPurpose::SignIn { page, .. } => page,
            _ => "/".into(),
        }))
    })
    .await
}

#[component]
pub fn JoinRoute() -> impl IntoView {
    let secret = from_path("secret");
    page(move || secret.get(), load_join)
}

impl Page for LinkPurpose {
    fn view(data: RwSignal<Self>) -> AnyView {
        let purpose = data.get_untracked();
        let needs_password = !matches!(purpose, Self::SignIn { .. });
        let needs_name = needs_password && !matches!(purpose, Self::NewPassword { .. });
        let (title, welcome, button) = match purpose {
            Self::FirstOperator => (
                "Set up Countersign",
                "Create the first operator: the person who runs this installation.".into(),
                "Create account",
            ),
            Self::Invitation { by, review: Some(review), .. } => (
                "Review some work",
                format!(
                    "{by} asks you to review some work, in {review}. A slot is kept for you. Choose a name and a password to begin."
                ),
                "Create account",
            ),
            Self::Invitation { by, board: Some(board), role, operator: false, .. } => {
                ("Join Countersign", format!("{by} invites you to the board {board}, as a {role}."), "Create account")
            }
            Self::Invitation { by, .. } => {
                ("Join Countersign", format!("{by} invites you as an operator."), "Create account")
            }
            Self::SignIn { name, .. } => ("Sign in", format!("This link signs you in as {name}, once."), "Continue"),
            Self::NewPassword { name } => {
                ("Set your password", format!("You will sign in with the name “{name}”."), "Set password")
            }
        };
        let secret = from_path("secret");
        view! {
            <Heading title />
            <p>{welcome}</p>
            <Form action={to::<Join>()}>
                <Hidden name="secret" value=secret />
                {needs_name.then(|| view! { <Input name="name" label="Name" hint="Others see it beside your work. You sign in with it." autocomplete="username" /> })}
                {needs_password.then(|| view! { <Input name="password" label="Password" hint="At least 10 characters." kind="password" autocomplete="new-password" /> })}
                <Submit label=button />
            </Form>
        }
        .into_any()
    }
}
