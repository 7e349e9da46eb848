//! The flags that the commands on a server's own machine share.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, Result};
use countersign_store::Location;
use url::Url;

#[derive(clap::Args)]
pub struct StorageOptions {
    /// The directory that holds the SQLite database [default: ~/.local/share/countersign]
    #[arg(long, env = "COUNTERSIGN_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// A postgres:// URL, to use in place of SQLite
    #[arg(long, env = "COUNTERSIGN_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
}

#[derive(clap::Args)]
pub struct ServerOptions {
    #[command(flatten)]
    pub storage: StorageOptions,
    /// The address and port to listen on
    #[arg(long, env = "COUNTERSIGN_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:3000", value_parser = address)]
    pub listen: SocketAddr,
    /// Where people reach the server, if that is not the address it listens on
    #[arg(long, env = "COUNTERSIGN_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    pub public_url: Option<Url>,
}

impl StorageOptions {
    pub fn location(&self) -> Result<Location> {
        // Checked here, because clap would repeat a bad value, password and all.
        if let Some(url) = &self.database {
            let url = url.parse::<Url>().ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
            return url.map(Location::Postgres).context("--database must look like postgres://USER:PASSWORD@HOST/NAME");
        }
        self.data.clone().map_or_else(default_data_directory, Ok).map(Location::Sqlite)
    }
}

/// Not under the working directory, where agents work and commit.
pub fn default_data_directory() -> Result<PathBuf> {
    let given = std::env::var_os("XDG_DATA_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let shared = given.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    Ok(shared.context("there is no home directory to keep the data in; name one with --data")?.join("countersign"))
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.to_socket_addrs()
        .ok()
        .and_then(|mut found| found.next())
        .ok_or("give an address and a port, like 127.0.0.1:3000")
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let url = text.parse::<Url>().ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
    url.ok_or("give a URL without a path, like https://countersign.example.com")
}
