use anyhow::Result;
use countersign_protocol::{Agent, AgentEdit, AgentMode, BoardKey, List, NewAgent, Paging, Role, Wake};

use super::{OnBoard, Session, show};

#[derive(clap::Subcommand)]
pub enum Command {
    /// The agents that you registered or share a board with
    List,
    /// One agent, and what it is doing
    Show { name: String },
    /// Register an agent, and print its token
    Add {
        name: String,
        /// The program that runs it, such as claude-code
        #[arg(long)]
        harness: String,
        #[command(flatten)]
        board: OnBoard,
        /// Only let it read, as CI does
        #[arg(long)]
        viewer: bool,
        /// A capability key that it never has to confirm
        #[arg(long = "capability", value_name = "KEY")]
        capabilities: Vec<String>,
    },
    /// Replace its boards, or its standing capabilities
    Edit {
        name: String,
        #[arg(long, value_name = "KEY", value_delimiter = ',', num_args = 0..)]
        boards: Option<Vec<BoardKey>>,
        #[arg(long, value_name = "KEY", num_args = 0..)]
        capabilities: Option<Vec<String>>,
    },
    /// Stop its harness, and offer it nothing
    Pause { name: String },
    /// Let it finish, and claim nothing new
    Drain { name: String },
    /// End a pause or a drain
    Resume { name: String },
    /// Replace its token, and print the new one
    Token { name: String },
    /// Revoke its token
    Revoke { name: String },
    /// Take it off every board for good. Its history stays
    Retire { name: String },
    /// Its latest wakes, with what each used
    Wakes { name: String },
}

pub async fn run(session: &Session, command: Command) -> Result<()> {
    let client = &session.client;
    let set_mode = async |name: String, mode| {
        client.edit_agent(&name, &AgentEdit { mode: Some(mode), ..AgentEdit::default() }).await
    };
    let agent = match command {
        Command::List => {
            session.show(List::whole(client.all("/agents").await?), |list| show::agents(&list.items));
            return Ok(());
        }
        Command::Wakes { name } => {
            let line = |wake: &Wake| format!("{}  {}", show::time(wake.ended_at), show::wake(&wake.report));
            let lines = |list: &List<Wake>| {
                list.items
                    .iter()
                    .map(line)
                    .reduce(|all, line| all + "\n" + &line)
                    .unwrap_or("It has not been woken.".into())
            };
            session.show(client.wakes(&name, &Paging::default()).await?, lines);
            return Ok(());
        }
        Command::Show { name } => {
            session.show(client.agent(&name).await?, |agent| show::agents(std::slice::from_ref(agent)));
            return Ok(());
        }
        Command::Revoke { name } => {
            session.show(client.revoke_agent_token(&name).await?, |agent| format!("{} has no token now.", agent.name));
            return Ok(());
        }
        Command::Add { name, harness, board, viewer, capabilities } => {
            let (boards, role) = (vec![board.key(client).await?], viewer.then_some(Role::Viewer));
            client.register_agent(&NewAgent { name, harness, boards, role, capabilities }).await?
        }
        Command::Edit { name, boards, capabilities } => {
            client.edit_agent(&name, &AgentEdit { boards, capabilities, ..AgentEdit::default() }).await?
        }
        Command::Pause { name } => set_mode(name, AgentMode::Paused).await?,
        Command::Drain { name } => set_mode(name, AgentMode::Draining).await?,
        Command::Resume { name } => set_mode(name, AgentMode::Active).await?,
        Command::Token { name } => client.renew_agent_token(&name).await?,
        Command::Retire { name } => client.retire_agent(&name).await?,
    };
    session.show(agent, |Agent { name, token, retired, mode, .. }| match token {
        Some(token) => format!("The token of {name}, shown only now:\n{token}"),
        None if *retired => format!("{name} is retired."),
        None => format!("{name} is {mode}."),
    });
    Ok(())
}
