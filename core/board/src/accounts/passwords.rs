//! Password hashing, kept off the async threads.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use countersign_protocol::{Code, Problem, name_key};
use countersign_store::{Db, Error, values};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::unavailable;

/// Each hash takes 19 MB, so a crowd at the sign-in page has to queue.
static HASHING: Semaphore = Semaphore::const_new(1);

static QUEUE: Semaphore = Semaphore::const_new(32);

pub fn place_in_queue() -> Result<SemaphorePermit<'static>, Problem> {
    QUEUE
        .try_acquire()
        .map_err(|_| Code::RateLimited.because("Too many are signing in at once. Try again in a moment."))
}

async fn with_argon2<T: Send + 'static>(work: impl FnOnce(Argon2) -> T + Send + 'static) -> Result<T, Problem> {
    let turn = HASHING.acquire().await;
    let hashing = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work(Argon2::default())
    });
    hashing.await.map_err(|_| unavailable())
}

pub async fn hash(password: SecretString) -> Result<String, Problem> {
    let hashed = with_argon2(move |argon2| argon2.hash_password(password.expose_secret().as_bytes())).await?;
    hashed.map(|hash| hash.to_string()).map_err(|_| unavailable())
}

/// Takes as long without a hash as with one, so that timing doesn't tell which names exist.
pub async fn verify(password: SecretString, stored: Option<String>) -> Result<bool, Problem> {
    let Some(stored) = stored else { return hash(password).await.map(|_| false) };
    with_argon2(move |argon2| {
        PasswordHash::new(&stored)
            .is_ok_and(|hash| argon2.verify_password(password.expose_secret().as_bytes(), &hash).is_ok())
    })
    .await
}

pub async fn stored(db: &mut Db, name: &str) -> Result<Option<String>, Error> {
    let row = db.row("SELECT password_hash FROM actors WHERE name_key = $1", values![name_key(name)]).await?;
    Ok(row.map(|row| row.optional_text(0).map(|hash| hash.map(Into::into))).transpose()?.flatten())
}

pub async fn store(db: &mut Db, name: &str, hash: Option<&str>) -> Result<(), Error> {
    db.execute("UPDATE actors SET password_hash = $2 WHERE name_key = $1", values![name_key(name), hash]).await
}
