use super::Settings;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "set_webhook")]
async fn set_webhook(form: Fields) -> Sent {
    use base64::prelude::{BASE64_STANDARD, Engine};
    Post::handle(form, |post| async move {
        let url = Some(post.text("url")).filter(|_| !post.is_checked("remove"));
        Ok(match post.board.set_webhook(&post.caller, post.target()?, url.as_deref()).await? {
            Some(secret) => Done::secret(
                "Its messages are signed with this secret. It is shown only now.",
                format!("whsec_{}", BASE64_STANDARD.encode(secret)),
            ),
            None => Done::notice("The webhook is removed."),
        })
    })
    .await
}

/// For operators.
#[component]
pub fn WebhookSettings(data: RwSignal<Settings>, key: BoardKey) -> impl IntoView {
    let webhook = part(data, move |data| data.webhooks.get(&key).cloned());
    let state = move || match webhook.get().flatten() {
        None => "No webhook tells people when it is their turn.".into_any(),
        Some(Webhook { host, delivered_at, fault }) => view! {
            {format!("A webhook at {host} hears whose turn it is. ")}
            {delivered_at.map(|at| view! { "Last delivered "<Ago at />". " })}
            {fault.map(|fault| chip("bad", format!("The last try failed: {fault}")))}
        }
        .into_any(),
    };
    view! {
        <Show when=move || webhook.read().is_some()>
            <div class="buttons footer">
                <Panel label="Webhook">
                    <Form action={to::<SetWebhook>()} target=key.to_string()>
                        <Input name="url" label="Webhook address" example="https://hooks.example.com/…" hint="It gets names, task ids and titles, and never a reviewer's text." />
                        <div class="buttons"><Submit label="Set webhook" /><Submit label="Remove it" tone="danger" says=("remove", "yes") /></div>
                    </Form>
                </Panel>
                <p class="quiet">{state}</p>
            </div>
        </Show>
    }
}
