use anyhow::Result;
use countersign_protocol::text::listed;
use countersign_protocol::{BoardInfo, Column, List, NewBoard, Profile, ReviewPolicy};

use super::input::word;
use super::{OnBoard, Session, show};
use crate::cli::terminal::table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// The boards that you are on, with the size of each column
    List,
    /// Start a board, as its maintainer
    Create {
        /// Starts every task's id, as in PEN-12
        key: String,
        name: String,
        /// Which work needs a review before it can close
        #[arg(long, value_parser = word::<ReviewPolicy>(), default_value = "own_work")]
        review_policy: ReviewPolicy,
    },
    /// The people and agents on a board
    Members(OnBoard),
}

pub async fn run(session: &Session, command: Command) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List => session.show(List::whole(client.boards().await?), |list| boards(&list.items)),
        Command::Create { key, name, review_policy } => {
            let board = client.create_board(&NewBoard { key, name, review_policy }).await?;
            session.show(board, |board| format!("Created {}, at {}/boards/{0}", board.key, client.url()));
        }
        Command::Members(board) => {
            let members: Vec<Profile> = client.all(&format!("/boards/{}/members", board.key(client).await?)).await?;
            let row = |member: &Profile| [show::profile(member), listed(member.roles.values())];
            session.show(List::whole(members), |list| table(["MEMBER", "ROLE"], list.items.iter().map(row)));
        }
    }
    Ok(())
}

fn boards(boards: &[BoardInfo]) -> String {
    use Column::*;
    let row = |board: &BoardInfo| {
        let [waiting, ready, running, submitted, stalled, closed] =
            [Waiting, Ready, Running, Submitted, Stalled, Closed].map(|column| board.count(column).to_string());
        [
            board.key.to_string(),
            board.role.to_string(),
            waiting,
            ready,
            running,
            submitted,
            stalled,
            closed,
            board.name.clone(),
        ]
    };
    match boards {
        [] => "You are on no board. countersign board create KEY NAME starts one.".into(),
        _ => table(
            ["KEY", "ROLE", "WAITING", "READY", "RUNNING", "SUBMITTED", "STALLED", "CLOSED", "NAME"],
            boards.iter().map(row),
        ),
    }
}
