//! Which server a command talks to, and as whom.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, bail, ensure};
use countersign_client::Client;
use countersign_protocol::Code;
use serde::Deserialize;
use serde_json::json;

use super::terminal::say;

const DEFAULT_URL: &str = "http://127.0.0.1:3000";

#[derive(clap::Args)]
#[command(
    after_help = "The token is read from standard input, as other users can read a command line. Make one under Settings."
)]
pub struct Login {
    #[arg(env = "COUNTERSIGN_URL", default_value = DEFAULT_URL)]
    url: String,
}

#[derive(Deserialize)]
struct Saved {
    url: String,
    token: String,
}

/// Outside any project, where agents work and commit.
pub fn config_directory() -> Result<PathBuf> {
    let base = std::env::var_os("XDG_CONFIG_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".config")));
    Ok(base.context("there is no home directory to keep settings in")?.join("countersign"))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A server is never under a path, so the address of any of its pages will do.
fn origin(url: &str) -> Result<String> {
    match url.parse::<url::Url>() {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.origin().ascii_serialization()),
        _ => bail!("the server's address must look like {DEFAULT_URL}"),
    }
}

fn client(url: &str, token: &str) -> Result<Client> {
    Ok(Client::new(&origin(url)?, token)?)
}

/// Never with the saved login, which would make a model its user without anyone having chosen that.
pub fn connect_as_agent() -> Result<Client> {
    let token =
        variable("COUNTERSIGN_TOKEN").context("set COUNTERSIGN_TOKEN to an agent's token; the Fleet page makes one")?;
    client(variable("COUNTERSIGN_URL").as_deref().unwrap_or(DEFAULT_URL), &token)
}

/// Whether no other server has been named, so that commands are for this machine's own.
pub fn is_local() -> bool {
    variable("COUNTERSIGN_URL").or(variable("COUNTERSIGN_TOKEN")).is_none() && login_file().is_none()
}

fn login_file() -> Option<PathBuf> {
    Some(config_directory().ok()?.join("login.toml")).filter(|path| path.exists())
}

/// Nothing, if there is no token for the server.
pub fn try_connect() -> Result<Option<Client>> {
    if variable("COUNTERSIGN_TOKEN").is_some() {
        return connect_as_agent().map(Some);
    } else if is_local() {
        return super::local::connect();
    }
    let Some(path) = login_file() else { return Ok(None) };
    let saved: Saved = countersign_exchange::read_toml(&path).map_err(Error::msg)?;
    // A saved token goes only to the server that it is for.
    let is_asked_for = variable("COUNTERSIGN_URL").is_none_or(|url| origin(&url).is_ok_and(|url| url == saved.url));
    is_asked_for.then(|| client(&saved.url, &saved.token)).transpose()
}

pub fn connect() -> Result<Client> {
    let how = "There is no token for this server. Make one on its Settings page, and run countersign login, or set COUNTERSIGN_TOKEN.";
    Ok(try_connect()?.ok_or_else(|| countersign_client::Error::from(Code::Unauthenticated.because(how)))?)
}

fn save_login(url: &str, token: &str) -> Result<PathBuf> {
    let path = config_directory()?.join("login.toml");
    countersign_fleet::write_private(&path, &format!("url = {}\ntoken = {}\n", json!(url), json!(token)))?;
    Ok(path)
}

pub async fn login(Login { url }: Login) -> Result<()> {
    let (url, mut token) = (origin(&url)?, String::new());
    if std::io::stdin().is_terminal() {
        eprint!("Paste a token from {url}/settings: ");
    }
    std::io::stdin().read_line(&mut token)?;
    ensure!(!token.trim().is_empty(), "no token was given; make one at {url}/settings, and paste it or pipe it in");
    let client = client(&url, token.trim())?;
    let me = client.me().await?;
    say(format!(
        "You are {} at {}. Saved in {}.",
        me.name,
        client.url(),
        save_login(client.url(), token.trim())?.display()
    ));
    Ok(())
}
