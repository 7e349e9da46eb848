//! Handling a form: reading its fields, keeping them when it is refused, and answering either the
//! WASM or a plain post.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use countersign_board::{Board, Caller, ExposeSecret, SecretString, Transfer};
use countersign_gateway::Gateway;
use countersign_protocol::{BoardKey, NewArtifact, Problem, Remark, Word, limits};
use leptos::server_fn::codec::MultipartData;

use super::Visit;
use super::site::Exchange;
use super::upload::{self, Parser};
use crate::forms::{Done, Failure, Fields, Intent, Outcome, field, row_count};

/// A form's fields, and the server that they were sent to.
#[derive(Clone)]
pub struct Posted {
    pub board: Board,
    fields: Arc<Fields>,
    exchange: Exchange,
}

/// A form from a signed-in person.
pub struct Post {
    pub caller: Caller,
    posted: Posted,
}

impl Deref for Post {
    type Target = Posted;

    fn deref(&self) -> &Posted {
        &self.posted
    }
}

impl Post {
    pub async fn handle<Acting>(form: Fields, act: impl FnOnce(Self) -> Acting) -> Result<Done, Failure>
    where
        Acting: Future<Output = Result<Done, Problem>>,
    {
        Posted::handle(form, |posted| async move {
            let Visit { caller, .. } = Visit::begin(&posted.exchange)?;
            let post = || Self { caller: caller.clone(), posted: posted.clone() };
            let typed = Fields::clone(&posted.fields);
            // Without the WASM, buttons such as "Add an item" come here, and only change the draft.
            let (result, draft) = match Intent::of(&typed) {
                Some(intent) => (Ok(Done::default()), intent.apply(typed)),
                None => {
                    let result = act(post()).await;
                    let draft = result.is_err().then_some(typed);
                    (result, draft)
                }
            };
            if posted.is_checked(field::KEEP) {
                // The command's own outcome is the one to report.
                let _ = post().keep_draft(draft).await;
            }
            result
        })
        .await
    }

    /// The same for a form with files, which `act` gets as artifacts.
    pub async fn handle_upload<Acting>(
        data: MultipartData,
        act: impl FnOnce(Self, Vec<NewArtifact>) -> Acting,
    ) -> Result<Done, Failure>
    where
        Acting: Future<Output = Result<Done, Problem>>,
    {
        let mut form = Fields::new();
        let parse: Parser<_> = |name, file| countersign_exchange::attachment(name, file);
        // A stranger's files are not worth reading.
        let files = match Visit::begin(&Exchange::current()) {
            Ok(_) => upload::read(data, &mut form, limits::ARTIFACTS, parse).await,
            Err(signed_out) => Err(signed_out),
        };
        Self::handle(form, |post| async move { act(post, files?).await }).await
    }

    /// The same for a form with one file to import, which is held in memory whole.
    pub async fn handle_import<T: Send + 'static, Acting>(
        data: MultipartData,
        parse: Parser<T>,
        act: impl FnOnce(Self, Result<T, Problem>, Transfer) -> Acting,
    ) -> Result<Done, Failure>
    where
        Acting: Future<Output = Result<Done, Problem>>,
    {
        let (mut form, exchange) = (Fields::new(), Exchange::current());
        let read = async {
            let turn = Visit::begin(&exchange)?.board.turn_to_import().await?;
            let file = upload::read(data, &mut form, 1, parse)
                .await
                .and_then(|mut files| files.pop().ok_or_else(|| Problem::invalid("file", "must be chosen first")));
            Ok((file, turn))
        };
        let read: Result<_, Problem> = read.await;
        Self::handle(form, |post| async move {
            let (file, turn) = read?;
            act(post, file, turn).await
        })
        .await
    }

    pub fn gateway(&self) -> &Gateway {
        &self.exchange.site.gateway
    }

    pub async fn keep_draft(&self, draft: Option<Fields>) -> Result<(), Problem> {
        self.board.keep_draft(&self.caller, &self.text(field::PAGE), &self.text(field::FORM), draft).await
    }

    pub async fn start_example(&self, board: BoardKey) -> Result<(), Problem> {
        (self.exchange.site.start_example)(self.caller.clone(), board).await
    }
}

impl Posted {
    pub async fn handle<Acting>(mut form: Fields, act: impl FnOnce(Self) -> Acting) -> Result<Done, Failure>
    where
        Acting: Future<Output = Result<Done, Problem>>,
    {
        // Browsers send every line break as CRLF.
        form.values_mut().filter(|value| value.contains('\r')).for_each(|value| *value = value.replace("\r\n", "\n"));
        let exchange = Exchange::current();
        let posted = Self { board: exchange.site.board.clone(), fields: Arc::new(form), exchange: exchange.clone() };
        let result = act(posted.clone()).await;
        if !exchange.wants_html() {
            return result.map_err(|problem| exchange.fail(problem));
        }
        let onward = result.as_ref().ok().and_then(|done| done.go_to.clone());
        exchange.redirect(&onward.unwrap_or_else(|| posted.text(field::BACK)));
        // Before sign-in there is no draft to keep a name in.
        let name = posted.optional("name").filter(|_| result.is_err() && !posted.is_checked(field::KEEP));
        exchange.set_flash(&Outcome { form: posted.text(field::FORM), result, name });
        Ok(Done::default())
    }

    pub fn set_session(&self, session: Option<&SecretString>) {
        self.exchange.set_session(session);
    }

    pub fn set_theme(&self, theme: &str) {
        self.exchange.set_theme(theme);
    }

    pub fn absolute(&self, path: &SecretString) -> String {
        format!("{}{}", self.exchange.site.public_url, path.expose_secret())
    }

    /// What the form is about: a task, a run, an item, a board or a name.
    pub fn target<T: FromStr>(&self) -> Result<T, Problem> {
        Visit::id(&self.text(field::TARGET))
    }

    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    pub fn text(&self, name: &str) -> String {
        self.fields.get(name).cloned().unwrap_or_default()
    }

    pub fn optional(&self, name: &str) -> Option<String> {
        Some(self.text(name)).filter(|text| !text.trim().is_empty())
    }

    pub fn secret(&self, name: &str) -> SecretString {
        self.text(name).into()
    }

    pub fn remark(&self) -> Remark {
        Remark { note: self.optional("note") }
    }

    pub fn word<T: Word>(&self, name: &str) -> Option<T> {
        T::from_word(&self.text(name))
    }

    pub fn number(&self, name: &str) -> Result<Option<i64>, Problem> {
        let parsed = self.optional(name).map(|text| text.trim().parse());
        parsed.transpose().map_err(|_| Problem::invalid(name, "must be a whole number"))
    }

    /// The entries of a field that lists them between `separators`.
    pub fn list(&self, name: &str, separators: &[char]) -> Vec<String> {
        self.text(name).split(separators).map(str::trim).filter(|entry| !entry.is_empty()).map(Into::into).collect()
    }

    pub fn is_checked(&self, name: &str) -> bool {
        self.fields.contains_key(name)
    }

    /// The values of a group of checkboxes, named `group.anything`.
    pub fn checked(&self, group: &str) -> impl Iterator<Item = &str> {
        self.fields.range(format!("{group}.")..format!("{group}/")).map(|(_, value)| value.as_str())
    }

    pub fn checked_words<T: Word + Ord>(&self, group: &str) -> BTreeSet<T> {
        self.checked(group).filter_map(T::from_word).collect()
    }

    /// For each row of a repeated group, a function from a field's own name to its full one.
    pub fn rows(&self, group: &'static str) -> impl Iterator<Item = impl Fn(&str) -> String> {
        (0..row_count(&self.fields, group)).map(move |index| move |name: &str| format!("{group}.{index}.{name}"))
    }

    pub fn artifacts(&self) -> Vec<NewArtifact> {
        self.rows("artifacts")
            .map(|field| NewArtifact { name: self.text(&field("name")), text: self.text(&field("text")) })
            .collect()
    }
}
