use crate::prelude::*;

#[cfg(feature = "ssr")]
fn access(post: &Post) -> Result<AgentEdit, Problem> {
    let boards = post.checked("boards").map(Visit::id).collect::<Result<_, _>>()?;
    Ok(AgentEdit {
        boards: Some(boards),
        role: post.word("role"),
        capabilities: Some(post.list("capabilities", &['\n'])),
        mode: None,
    })
}

#[cfg(feature = "ssr")]
fn show_token(agent: Agent) -> Done {
    Done::secret(
        format!("Give {} this token as COUNTERSIGN_TOKEN. It is shown only now.", agent.name),
        agent.token.unwrap_or_default(),
    )
}

#[server(prefix = "/fn", endpoint = "register_agent")]
pub async fn register_agent(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let AgentEdit { boards, role, capabilities, .. } = access(&post)?;
        let (boards, capabilities) = (boards.unwrap_or_default(), capabilities.unwrap_or_default());
        let agent = NewAgent { name: post.text("name"), harness: post.text("harness"), boards, role, capabilities };
        post.board.register_agent(&post.caller, agent).await.map(show_token)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "edit_agent")]
pub async fn edit_agent(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let agent = post.board.edit_agent(&post.caller, &post.target::<String>()?, access(&post)?).await?;
        Ok(Done::notice(format!("Saved {}.", agent.name)))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "set_agent_mode")]
pub async fn set_agent_mode(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let edit = AgentEdit { mode: post.word("mode"), ..AgentEdit::default() };
        post.board.edit_agent(&post.caller, &post.target::<String>()?, edit).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "renew_agent_token")]
pub async fn renew_agent_token(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.renew_agent_token(&post.caller, &post.target::<String>()?).await.map(show_token)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "revoke_agent_token")]
pub async fn revoke_agent_token(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let agent = post.board.revoke_agent_token(&post.caller, &post.target::<String>()?).await?;
        Ok(Done::notice(format!("{} has no token now.", agent.name)))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "retire_agent")]
pub async fn retire_agent(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.retire_agent(&post.caller, &post.target::<String>()?).await.map(Done::after)
    })
    .await
}

pub fn board_options() -> Options {
    let nav = expect_context::<PageState>().nav.get_untracked();
    nav.into_iter().flat_map(|nav| nav.boards).map(|(key, name)| (key.to_string(), name)).collect()
}

#[component]
pub fn AccessFields() -> impl IntoView {
    let roles = vec![
        ("member".into(), "Member: works and reviews".into()),
        ("viewer".into(), "Viewer: only reads, as CI does".into()),
    ];
    view! {
        <Checks name="boards" label="Boards" options=board_options() />
        <Select name="role" label="Role" options=roles />
        <TextArea name="capabilities" label="Standing capabilities" hint="Optional, one key on each line. It never has to confirm these." />
    }
}
