//! The HTML around every page.

use axum::http::{HeaderValue, header};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use leptos_meta::MetaTags;

use crate::App;

#[derive(Clone)]
pub struct Assets {
    /// Where the stylesheet, the icon and the bundle are served.
    pub path: String,
    pub bundled: bool,
}

pub fn shell(Assets { path, bundled }: Assets) -> impl IntoView {
    let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    if let (Some(response), Ok(policy)) = (use_context::<ResponseOptions>(), HeaderValue::from_str(&policy)) {
        response.insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
    let start = format!("import init, {{ hydrate }} from '{path}/countersign.js'; await init(); hydrate();");
    view! {
        <!DOCTYPE html>
        <html lang="en" data-theme=super::site::Exchange::current().theme()>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="stylesheet" href=format!("{path}/style.css") />
                <link rel="icon" href=format!("{path}/icon.svg") />
                {bundled.then(|| view! { <script type="module" nonce=nonce inner_html=start></script> })}
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}
