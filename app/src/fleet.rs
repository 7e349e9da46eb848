//! The agents: registering one, and taking its token away.

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct Fleet {
    agents: Vec<Agent>,
}

#[server(prefix = "/fn", endpoint = "load_fleet", input = GetUrl)]
async fn load_fleet() -> Loading<Fleet> {
    Visit::page("/fleet".into(), None, |Visit { board, caller }| async move {
        Ok(Fleet { agents: board.agents(&caller).await? })
    })
    .await
}

#[cfg(feature = "ssr")]
fn access(post: &Post) -> Result<AgentEdit, Problem> {
    let boards = post.checked("boards").map(Visit::id).collect::<Result<_, _>>()?;
    Ok(AgentEdit {
        boards: Some(boards),
        role: post.word("role"),
        capabilities: Some(post.list("capabilities", &['\n'])),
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
async fn register_agent(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let AgentEdit { boards, role, capabilities } = access(&post)?;
        let (boards, capabilities) = (boards.unwrap_or_default(), capabilities.unwrap_or_default());
        let agent = NewAgent { name: post.text("name"), harness: post.text("harness"), boards, role, capabilities };
        post.board.register_agent(&post.caller, agent).await.map(show_token)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "edit_agent")]
async fn edit_agent(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let agent = post.board.edit_agent(&post.caller, &post.target::<String>()?, access(&post)?).await?;
        Ok(Done::notice(format!("Saved {}.", agent.name)))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "renew_agent_token")]
async fn renew_agent_token(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.renew_agent_token(&post.caller, &post.target::<String>()?).await.map(show_token)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "retire_agent")]
async fn retire_agent(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.retire_agent(&post.caller, &post.target::<String>()?).await.map(Done::after)
    })
    .await
}

#[component]
pub fn FleetRoute() -> impl IntoView {
    page(|| (), |()| load_fleet())
}

impl Page for Fleet {
    fn view(data: RwSignal<Self>) -> AnyView {
        let first = board_options().into_iter().next().map(|(key, _)| key).unwrap_or_default();
        view! {
            <header><Heading title="Fleet" /></header>
            <div class="split">
                <section>
                    <h2>"Agents"</h2>
                    <Show when=move || data.read().agents.is_empty()>
                        <p class="box empty">"No agents yet. Register one to get its token."</p>
                    </Show>
                    <ul class="box lines"><For each=move || data.read().agents.clone() key=|agent| format!("{agent:?}") children=row /></ul>
                </section>
                <aside>
                    <h2>"Register an agent"</h2>
                    <Form action={to::<RegisterAgent>()} keep=true class="box" initial=fields([("boards.0", first)])>
                        <Input name="name" label="Name" example="worker-1" />
                        <Input name="harness" label="Harness" example="Claude Code" hint="The program that runs it. Independent reviews rest on this, so it can't be changed." />
                        <AccessFields />
                        <Submit label="Register agent" />
                    </Form>
                </aside>
            </div>
        }
        .into_any()
    }
}

fn board_options() -> Options {
    let nav = expect_context::<PageState>().nav.get_untracked();
    nav.into_iter().flat_map(|nav| nav.boards).map(|(key, name)| (key.to_string(), name)).collect()
}

#[component]
fn AccessFields() -> impl IntoView {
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

fn row(agent: Agent) -> impl IntoView {
    let page = expect_context::<PageState>();
    let manages = page
        .nav
        .with_untracked(|nav| nav.as_ref().is_some_and(|nav| nav.me.operator || nav.me.name == agent.registered_by));
    let mut initial = ticked("boards", &board_options(), |key| agent.boards.iter().any(|board| board.as_str() == key));
    initial.extend(fields([("role", agent.role.to_string()), ("capabilities", agent.capabilities.join("\n"))]));
    let boards = if agent.boards.is_empty() { "no board".into() } else { listed(&agent.boards) };
    let name = StoredValue::new(agent.name.clone());
    let manage = move || {
        view! {
            <Panel label="Manage">
                <Form action={to::<EditAgent>()} target=name.get_value() initial><AccessFields /><Submit label="Save" /></Form>
                <Form action={to::<RenewAgentToken>()} target=name.get_value()>
                    <Confirm label="Replace its token" tone="" question="Its present token stops working at once." />
                </Form>
                <Form action={to::<RetireAgent>()} target=name.get_value()>
                    <Confirm label="Retire it" tone="danger" question="It leaves every board for good. Its history stays." />
                </Form>
            </Panel>
        }
    };
    view! {
        <li>
            <p>
                <strong>{agent.name}</strong>" "{harness_chip(&agent.harness)}<br />
                <span class="quiet">{format!("{} of {boards} · registered by {}", capitalized(agent.role), agent.registered_by)}</span>
            </p>
            {manages.then(manage)}
        </li>
    }
}
