//! A repository's board, and the task of the branch that is checked out.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, bail};
use countersign_client::Client;
use countersign_git::{Repository, short};
use countersign_protocol::text::sha256;
use countersign_protocol::{BoardKey, Code, NewBoard, Task, TaskEdit, TaskKind, TaskQuery, TaskState, limits};

use crate::cli::connection::{config_directory, is_local};
use crate::cli::local;
use crate::cli::terminal::note;

pub struct Project {
    pub repository: Repository,
    pub client: Client,
    pub me: String,
}

/// Of the work that has this label.
pub fn title(label: &str) -> String {
    label.replacen(':', " ", 1)
}

impl Project {
    pub async fn new(repository: Repository, client: Client) -> Result<Self> {
        Ok(Self { me: client.me().await?.name, repository, client })
    }

    /// What is remembered about this repository on this server. It is kept outside the repository.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        // A local server's port may change, and its data may be deleted.
        let server =
            local::token().filter(|_| is_local()).unwrap_or_else(|| format!("{} {}", self.client.url(), self.me));
        let identity = sha256(format!("{server} {}", self.repository.common.display()));
        Ok(config_directory()?.join("repositories").join(&identity[..12]).join(name))
    }

    async fn name(&self) -> String {
        let common = &self.repository.common;
        let folder = || common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common).display().to_string();
        self.repository.remote_name().await.unwrap_or_else(folder)
    }

    /// The one used last time, or else the one that is named after the repository.
    pub async fn board(&self) -> Result<Option<BoardKey>> {
        if let Ok(key) = std::fs::read_to_string(self.file("board")?) {
            return Ok(Some(key.parse()?));
        }
        let name = self.name().await;
        Ok(self.client.boards().await?.into_iter().find(|board| board.name == name).map(|board| board.key))
    }

    /// That of the repository around the working directory.
    pub async fn board_here(client: &Client) -> Option<BoardKey> {
        let repository = Repository::around(&std::env::current_dir().ok()?).await.ok()?;
        Self::new(repository, client.clone()).await.ok()?.board().await.ok()?
    }

    pub async fn create_board(&self) -> Result<BoardKey> {
        let name = self.name().await;
        let letters = name.rsplit('/').next().unwrap_or_default().chars().filter(char::is_ascii_alphanumeric);
        let stem: String = letters.skip_while(char::is_ascii_digit).take(10).collect();
        let stem = if stem.is_empty() { "REPO" } else { &stem };
        for number in 1..1000 {
            let key = if number == 1 { stem.into() } else { format!("{stem}{number}") };
            match self.client.create_board(&NewBoard { key, name: name.clone(), ..NewBoard::default() }).await {
                Err(taken) if taken.code() == Code::AlreadyExists => {}
                created => {
                    let key = created?.key;
                    note(format!("Made the board {key} for {name}."));
                    return Ok(key);
                }
            }
        }
        bail!("every key like {stem} is taken; name a board with --board")
    }

    /// A detached head goes by the commit where it left its base. Without `fork`, that of its last review counts.
    pub async fn label(&self, fork: Option<&str>) -> Result<String> {
        if let Some(branch) = self.repository.branch().await {
            return Ok(format!("branch:{branch}"));
        }
        let remembered = self.file("detached")?;
        if let Some(fork) = fork {
            countersign_fleet::write_private(&remembered, short(fork))?;
        }
        Ok(format!("detached:{}", std::fs::read_to_string(remembered).unwrap_or_default()))
    }

    /// The user's latest work with this label. Open work follows its branch through a rename, and so do its findings.
    pub async fn work(&self, board: BoardKey, label: &str) -> Result<Option<Task>> {
        let found = self.labelled(board, label).await?;
        if found.as_ref().is_some_and(|work| work.state == TaskState::Open) {
            return Ok(found);
        }
        for former in self.repository.former_branch_names().await.iter().map(|name| format!("branch:{name}")) {
            if let Some(work) = self.labelled(board, &former).await?.filter(|work| work.state == TaskState::Open) {
                let labels = work.labels.iter().map(|it| if *it == former { label.into() } else { it.clone() });
                let edit = TaskEdit {
                    version: Some(work.version.into()),
                    title: (work.title == title(&former)).then(|| title(label)),
                    labels: Some(labels.collect()),
                    ..TaskEdit::default()
                };
                return Ok(Some(self.client.edit_task(work.id, &edit).await?));
            }
        }
        Ok(found)
    }

    async fn labelled(&self, board: BoardKey, label: &str) -> Result<Option<Task>> {
        let mut query = TaskQuery {
            label: Some(label.into()),
            owner: Some(self.me.clone()),
            kind: Some(TaskKind::Work),
            limit: Some(limits::PAGE as i64),
            ..TaskQuery::default()
        };
        let mut latest = None;
        loop {
            let page = self.client.tasks(board, &query).await?;
            // Labels are found in any letter case, and branches differ by it.
            latest =
                page.items.iter().rfind(|card| card.labels.iter().any(|it| it == label)).map(|card| card.id).or(latest);
            query.after = page.next;
            match latest {
                _ if query.after.is_some() => {}
                Some(id) => return Ok(Some(self.client.task(id).await?)),
                None => return Ok(None),
            }
        }
    }

    /// The work's reviews. A reviewer may have given a path from outside its checkout; here each is from the repository's root.
    pub async fn rounds(&self, work: &Task) -> Result<Vec<Task>> {
        let mut rounds = super::rounds::rounds(&self.client, work).await?;
        for location in rounds.iter_mut().flat_map(|round| &mut round.items).flat_map(|item| &mut item.location) {
            location.path = self.repository.path_from_root(&location.path).into();
        }
        Ok(rounds)
    }

    /// It signs in only for a person at a terminal on the server's own machine, so none lands in a log or with a model.
    pub async fn link(&self, page: &str) -> Result<String> {
        let signs_in = is_local() && std::io::stdout().is_terminal();
        Ok(format!(
            "{}{}",
            self.client.url(),
            if signs_in { local::sign_in_link(&self.me, page).await? } else { page.into() }
        ))
    }
}
