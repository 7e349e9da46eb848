//! The lines that connect a harness. Each reads its token from the environment, so none is written to a file.

use crate::prelude::*;

pub fn set_up(url: &str) -> AnyView {
    let by_hand = [
        (
            "Claude Code",
            format!(
                "claude mcp add --transport http countersign {url}/mcp --header 'Authorization: Bearer ${{COUNTERSIGN_TOKEN}}'"
            ),
        ),
        ("Codex", format!("codex mcp add countersign --url {url}/mcp --bearer-token-env-var COUNTERSIGN_TOKEN")),
        (
            "OpenCode",
            format!(
                r#"export OPENCODE_CONFIG_CONTENT='{{"mcp":{{"countersign":{{"type":"remote","url":"{url}/mcp","oauth":false,"headers":{{"Authorization":"Bearer {{env:COUNTERSIGN_TOKEN}}"}}}}}}}}'"#
            ),
        ),
    ];
    view! {
        <section>
            <h2>"Start a fleet"</h2>
            <div class="box">
                <p>"In your project's directory, with a "<a href="/settings">"token of your own"</a>". It registers a worker and a reviewer on each installed harness, and starts one only when it has something to do."</p>
                <Copyable text=format!("countersign login {url} && countersign fleet init && countersign fleet run") />
            </div>
        </section>
        <section>
            <h2>"Or connect a harness that you run yourself"</h2>
            <div class="box">
                <p>"Register an agent, export its token as "<code>"COUNTERSIGN_TOKEN"</code>", and run its line."</p>
                {by_hand.map(|(harness, text)| view! { <div role="group" aria-label=harness><h3>{harness}</h3><Copyable text /></div> })}
            </div>
        </section>
    }
    .into_any()
}
