use super::Settings;
use crate::board::PolicyField;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "edit_board")]
async fn edit_board(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let edit = BoardEdit { name: Some(post.text("name")), review_policy: post.word("review_policy") };
        Ok(Done::notice(format!("Saved {}.", post.board.edit_board(&post.caller, post.target()?, edit).await?.name)))
    })
    .await
}

/// Without a board, this invites an operator.
#[server(prefix = "/fn", endpoint = "invite")]
pub async fn invite(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let review: Option<TaskId> = post.optional("review").map(|id| Visit::id(&id)).transpose()?;
        let board = post.optional(field::TARGET).filter(|_| review.is_none()).map(|key| Visit::id(&key)).transpose()?;
        let invitation =
            NewInvitation { board, role: post.word("role"), operator: board.is_none() && review.is_none(), review };
        let link = post.board.invite(&post.caller, invitation).await?;
        Ok(Done::secret("Send this link to the person you invite. It works once, within 7 days.", post.absolute(&link)))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "set_role")]
async fn set_role(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let (key, name, role) = (Visit::id(&post.text("board"))?, post.text("name"), post.word::<Role>("role"));
        post.board.set_role(&post.caller, key, &name, role).await?;
        Ok(Done::notice(role.map_or(format!("{name} is off {key}."), |role| format!("{name} is a {role} of {key}."))))
    })
    .await
}

fn roles() -> Options {
    options(|role| match role {
        Role::Viewer => "Viewer: only reads".into(),
        Role::Member => "Member: publishes, works and reviews".into(),
        Role::Maintainer => "Maintainer: also manages every task".into(),
    })
}

#[component]
pub fn BoardSettings(data: RwSignal<Settings>, key: BoardKey) -> impl IntoView {
    let find = move |data: &Settings| data.boards.iter().find(|(board, _)| board.key == key).cloned();
    let settings =
        part(data, move |data| find(data).map(|(board, _)| (board.name, board.review_policy)).unwrap_or_default());
    let people = part(data, move |data| {
        find(data)
            .into_iter()
            .flat_map(|(_, members)| members)
            .filter(|member| member.kind == ActorKind::Person)
            .collect::<Vec<_>>()
    });
    let as_member = || fields([("role", Role::Member.to_string())]);
    let edit = move || {
        let (name, policy) = settings.get_untracked();
        view! {
            <Form action={to::<EditBoard>()} target=key.to_string() keep=true initial=fields([("name", name), ("review_policy", policy.to_string())])>
                <Input name="name" label="Board name" />
                <PolicyField />
                <Submit label="Save" />
            </Form>
        }
        .into_any()
    };
    view! {
        <section aria-label=move || settings.get().0>
            <h2>{move || settings.get().0}" "<span class="id">{key.to_string()}</span></h2>
            <div class="box">
                <ul class="lines"><For each=move || people.get() key=|person| format!("{person:?}") children=move |person| member(key, person) /></ul>
                <div class="buttons">
                    <Panel label="Invite a person" tone="primary">
                        <Form action={to::<Invite>()} target=key.to_string() initial=as_member()>
                            <Select name="role" label="Invite as" options=roles() />
                            <Submit label="Create invitation link" />
                        </Form>
                    </Panel>
                    <Panel label="Add someone with an account">
                        <Form action={to::<SetRole>()} target=key.to_string() keep=true initial=as_member()>
                            <Hidden name="board" value=key.to_string() />
                            <Input name="name" label="Their name" />
                            <Select name="role" label="Add as" options=roles() />
                            <Submit label="Add" />
                        </Form>
                    </Panel>
                    <Panel label="Name and review policy">{afresh(move || settings.get(), edit)}</Panel>
                    <super::transfer::Transfer key />
                </div>
                <super::webhook::WebhookSettings data key />
            </div>
        </section>
    }
}

fn member(key: BoardKey, person: Profile) -> impl IntoView {
    let role = person.roles.get(&key).map_or("", |role| role.as_str());
    let name = StoredValue::new(person.name.clone());
    let change = move || {
        view! {
            <Panel label="Change">
                <Form action={to::<SetRole>()} target=format!("{key}-{}", name.get_value()) initial=fields([("role", role.into())])>
                    <Hidden name="board" value=key.to_string() />
                    <Hidden name="name" value=name.get_value() />
                    <Select name="role" label="Role" hint="Their agents keep no access that they lose." options=[roles(), vec![("none".into(), "Off this board".into())]].concat() />
                    <Submit label="Set role" />
                </Form>
            </Panel>
        }
    };
    view! {
        <li>
            <p><strong>{person.name}</strong>" "{chip("plain", if person.operator { "operator" } else { role })}</p>
            {(!person.operator).then(change)}
        </li>
    }
}
