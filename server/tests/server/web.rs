//! What keeps other sites, and bad form posts, from doing harm.

use reqwest::Method;
use serde_json::json;

use crate::app::*;

#[tokio::test]
async fn a_form_is_taken_only_from_the_servers_own_pages() {
    let app = App::start().await;
    let own = app.server.url.as_str();
    let post = async |headers: &[(&str, &str)]| {
        let request = app.browse(Method::POST, "/fn/create_task").form(&form(&json!({"_target": "PEN", "title": "t"})));
        send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).await.status
    };
    for foreign in [
        &[][..],
        &[("origin", "https://other.example")],
        &[("origin", "null")],
        &[("origin", "http://127.0.0.1:1")],
        &[("sec-fetch-site", "cross-site"), ("origin", own)],
        &[("sec-fetch-site", "same-site")],
    ] {
        assert_eq!(post(foreign).await, 403, "{foreign:?}");
    }
    assert_eq!(send(app.browse(Method::GET, "/fn/create_task?form[_target]=PEN&form[title]=t")).await.status, 404);
    assert_eq!(app.get("/boards/PEN").await.json()["counts"], json!({}));
    assert_eq!([post(&[("origin", own)]).await, post(&[("sec-fetch-site", "same-origin")]).await], [200, 200]);
}

#[tokio::test]
async fn an_unexpected_host_is_refused_everywhere() {
    let app = App::reached_at(Some("https://countersign.example.com")).await;
    for path in ["/healthz", "/sign-in", "/boards/PEN", "/api/v1/boards"] {
        let status = async |host: &str| {
            send(app.browse(Method::GET, path).bearer_auth(&app.operator.token).header("host", host)).await.status
        };
        for host in ["rebound.example", "localhost.example.com", "countersign.example.com.other.example", "192.0.2.1"] {
            assert_eq!(status(host).await, 403, "{host}{path}");
        }
        for host in ["Countersign.example.com", "localhost:3000", "[::1]:3000"] {
            assert_eq!(status(host).await, 200, "{host}{path}");
        }
    }
}

#[tokio::test]
async fn signing_in_sets_a_guarded_cookie_and_never_leads_off_the_site() {
    let app = App::reached_at(Some("https://countersign.example.com")).await;
    for (next, location) in [
        ("/inbox", "/inbox"),
        ("//other.example", "/"),
        ("/\\other.example", "/"),
        ("https://other.example", "/"),
        ("/\t/x", "/"),
    ] {
        let fields = form(&json!({"name": "operator", "password": PASSWORD, "next": next}));
        let request = app
            .request(Method::POST, "/fn/sign_in")
            .header("accept", "text/html")
            .header("sec-fetch-site", "same-origin");
        let reply = send(request.form(&fields)).await;
        assert_eq!((reply.status, reply.header("location")), (303, location));
        assert!(
            ["countersign_session=", "HttpOnly", "SameSite=Lax", "Secure"]
                .iter()
                .all(|part| reply.header("set-cookie").contains(part))
        );
    }
}

#[tokio::test]
async fn a_refusal_too_long_for_its_cookie_still_reaches_the_page_with_the_draft() {
    let app = App::start().await;
    let body = "企鹅 ".repeat(20_000);
    let ids = (100..400).map(|number| format!("PEN-{number}")).collect::<Vec<_>>().join(",");
    let fields = json!({"_target": "PEN", "_page": "/boards/PEN/new", "_back": "/boards/PEN/new", "_form": "create_task-PEN", "_keep": "yes", "title": "t", "body": body, "depends_on": ids});
    let request = app
        .browse(Method::POST, "/fn/create_task")
        .header("accept", "text/html")
        .header("sec-fetch-site", "same-origin");
    let refusal = send(request.form(&form(&fields))).await;
    assert!(refusal.header("set-cookie").len() <= 4096);
    let flash = refusal.header("set-cookie").split(';').next().unwrap();
    let page = send(app.browse(Method::GET, refusal.header("location")).header("cookie", flash)).await;
    assert!(
        page.text.contains(&format!(">{body}</textarea>"))
            && page.text.contains("This names PEN-100, which is not a task")
    );
}

#[tokio::test]
async fn pages_allow_only_their_own_script_and_no_framing() {
    let app = App::start().await;
    for (path, status) in [("/boards/PEN", 200), ("/boards/NONE", 404), ("/tasks/nonsense", 404), ("/nowhere", 404)] {
        let page = send(app.browse(Method::GET, path)).await;
        let policy = page.header("content-security-policy");
        assert_eq!(page.status, status, "{path}");
        assert!(
            policy.contains("'nonce-")
                && policy.contains("frame-ancestors 'none'")
                && !policy.contains("unsafe-inline"),
            "{policy}"
        );
    }
}
