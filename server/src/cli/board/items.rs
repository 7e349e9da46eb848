use std::path::PathBuf;

use anyhow::Result;
use countersign_protocol::{Action, FollowUp, Item, ItemId, NewDisposition, NewRecheck, ProtocolArea, RejectReason};

use super::input::{self, Note, word};
use super::{Session, show};

#[derive(clap::Subcommand)]
pub enum Command {
    /// An item, with its evidence and its history
    Show { item: ItemId },
    /// Give an item its disposition, as the review's owner
    Decide {
        item: ItemId,
        #[arg(value_parser = word::<Action>())]
        action: Action,
        #[command(flatten)]
        note: Note,
        /// To reject: why
        #[arg(long, value_parser = word::<RejectReason>())]
        reason: Option<RejectReason>,
        /// To reject as a duplicate: its root cause
        #[arg(long, value_name = "ITEM")]
        duplicate_of: Option<ItemId>,
        /// To track: the follow-up's title [default: the item's]
        #[arg(long, value_name = "TITLE")]
        follow_up: Option<String>,
        /// To track: when the follow-up is done [default: the item's acceptance check]
        #[arg(long, value_name = "SENTENCE")]
        done_when: Option<String>,
        /// The board's own rules that the fix would change. An operator then approves it
        #[arg(long, value_name = "AREA", value_delimiter = ',', value_parser = word::<ProtocolArea>())]
        protocol_areas: Option<Vec<ProtocolArea>>,
    },
    /// Record whether a fix passed its check
    #[command(mut_arg("note", |it| it.value_name("EVIDENCE").help("What you ran or saw. Required, here or in --note-file")))]
    Recheck {
        item: ItemId,
        #[arg(value_parser = ["passed", "failed"])]
        outcome: String,
        #[command(flatten)]
        evidence: Note,
        /// A corrected file, for work that is closed
        #[arg(long = "artifact", value_name = "FILE")]
        artifacts: Vec<PathBuf>,
    },
}

pub async fn run(session: &Session, command: Command) -> Result<()> {
    let client = &session.client;
    let read = async |item| client.get::<Item>(&format!("/items/{item}"), &()).await;
    match command {
        Command::Show { item } => session.show(read(item).await?, show::item),
        Command::Decide { item, action, note, reason, duplicate_of, follow_up, done_when, protocol_areas } => {
            let follow_up = match action {
                Action::Track => {
                    let Item { title, acceptance_check, .. } = read(item).await?;
                    Some(FollowUp {
                        title: follow_up.unwrap_or(title),
                        done_when: done_when.or(acceptance_check).unwrap_or_default(),
                    })
                }
                _ => None,
            };
            let disposition = NewDisposition {
                action: Some(action),
                note: note.remark()?.note,
                reason: reason.or(duplicate_of.map(|_| RejectReason::Duplicate)),
                duplicate_of,
                follow_up,
                protocol_areas: protocol_areas.map(FromIterator::from_iter),
            };
            session.show(client.decide(item, &disposition).await?, show::item_line);
        }
        Command::Recheck { item, outcome, evidence, artifacts } => {
            let (evidence, artifacts) = (evidence.remark()?.note.unwrap_or_default(), input::artifacts(&artifacts)?);
            session.show(
                client.recheck(item, &NewRecheck { passed: Some(outcome == "passed"), evidence, artifacts }).await?,
                show::item_line,
            );
        }
    }
    Ok(())
}
