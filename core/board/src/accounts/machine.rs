//! For whoever can reach the database itself. No route leads here, so no token can buy any of it.

use countersign_protocol::{Code, Faults, LinkPurpose, Problem};
use secrecy::SecretString;

use super::Account;
use super::credentials::Credential;
use super::links::Link;
use crate::storage::Lane;
use crate::{Board, read};

pub struct OperatorAccess {
    pub token: SecretString,
    /// The path of a link that sets the password.
    pub link: SecretString,
}

impl Board {
    /// Creates or promotes an operator.
    pub async fn add_operator(&self, name: &str) -> Result<OperatorAccess, Problem> {
        let (name, token) = self.operator_token(name, "admin add-operator").await?;
        Ok(OperatorAccess { token, link: self.issue(Link::new(LinkPurpose::NewPassword { name })).await? })
    }

    /// A token for the machine's own user: the only operator if there is just one, and otherwise `name`.
    pub async fn local_token(&self, name: &str) -> Result<SecretString, Problem> {
        let mut operators = read(async { Ok(Account::all(&mut self.store.reader()).await?) }).await?;
        operators.retain(|account| account.operator);
        let name = if let [only] = &operators[..] { &only.name } else { name };
        Ok(self.operator_token(name, "The command line, on the server's machine").await?.1)
    }

    /// The path of a link that signs a person in once, and leads to `page`.
    pub async fn sign_in_link(&self, name: &str, page: &str) -> Result<SecretString, Problem> {
        let account = read(Account::require(&mut self.store.reader(), name)).await?;
        if account.agent.is_some() {
            return Err(Code::Forbidden.because(format!("{name} is an agent, and can't sign in.")));
        }
        self.issue(Link::new(LinkPurpose::SignIn { name: account.name, page: page.into() })).await
    }

    /// Gives the name as the account spells it.
    async fn operator_token(&self, name: &str, label: &'static str) -> Result<(String, SecretString), Problem> {
        let mut faults = Faults::default();
        faults.name("name", name);
        faults.finish()?;
        let token = Credential::token();
        let name =
            self.write(Lane::Installation, None, (name.to_owned(), token.clone()), move |group, (name, token)| {
                Box::pin(async move {
                    let mut account = Account::find(&mut group.db, name).await?.unwrap_or_else(|| Account::new(name));
                    if account.agent.is_some() {
                        return Err(Code::AlreadyExists
                            .because(format!("{name} is an agent. Choose another name."))
                            .into());
                    }
                    (account.operator, account.removed, group.access_changed) = (true, false, true);
                    account.save(&mut group.db).await?;
                    token.store(&mut group.db, Some(name), label).await?;
                    Ok(account.name)
                })
            });
        Ok((name.await?, token.secret))
    }
}
