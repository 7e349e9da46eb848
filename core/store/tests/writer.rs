use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use countersign_store::scratch::Scratch;
use countersign_store::{Db, Error, Group, Job, Location, Store, Writer, values};
use futures_util::future::{BoxFuture, join_all};
use tokio::sync::oneshot;

struct Plain(Db);

impl Group for Plain {
    fn begin(db: Db) -> Self {
        Self(db)
    }

    async fn finish(self) -> Result<(Db, Vec<String>), Error> {
        Ok((self.0, vec!["numbers".into()]))
    }
}

struct Insert(i64, oneshot::Sender<()>);

impl Job<Plain> for Insert {
    fn run<'a>(&'a mut self, group: &'a mut Plain) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            group.0.execute("INSERT INTO numbers VALUES ($1)", values![self.0]).await?;
            assert!(self.0 >= 0, "a job with a bug");
            Ok(())
        })
    }

    fn committed(self: Box<Self>) {
        self.1.send(()).unwrap();
    }
}

/// Queues all the numbers before the writer can start. Gives which were acknowledged, which were
/// stored, and how many commits it took.
async fn insert_all(numbers: &[i64]) -> (Vec<bool>, Vec<i64>, usize) {
    let scratch = Scratch::new().await;
    let store = scratch.open().await;
    store.tamper("CREATE TABLE numbers (number BIGINT PRIMARY KEY)", vec![]).await;
    let commits = Arc::new(AtomicUsize::new(0));
    let counter = commits.clone();
    let writer = Writer::new(store.clone(), move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
    });
    let mut answers = vec![];
    for number in numbers {
        let (done, answer) = oneshot::channel();
        writer.submit("lane", Box::new(Insert(*number, done))).await;
        answers.push(answer);
    }
    let acknowledged = join_all(answers).await.iter().map(Result::is_ok).collect();
    let rows = store.reader().rows("SELECT number FROM numbers ORDER BY number", vec![]).await.unwrap();
    (acknowledged, rows.iter().map(|row| row.int(0).unwrap()).collect(), commits.load(Ordering::Relaxed))
}

#[tokio::test]
async fn queued_writes_share_one_commit() {
    assert_eq!(insert_all(&[1, 2, 3, 4]).await, (vec![true; 4], vec![1, 2, 3, 4], 1));
}

#[tokio::test]
async fn a_failing_statement_costs_only_its_own_job() {
    assert_eq!(insert_all(&[1, 2, 1, 3]).await, (vec![true, true, false, true], vec![1, 2, 3], 3));
}

#[tokio::test]
async fn a_panic_is_rolled_back_and_the_writer_goes_on() {
    assert_eq!(insert_all(&[1, -1, 2]).await, (vec![true, false, true], vec![1, 2], 2));
}

#[tokio::test]
async fn a_newer_database_is_refused() {
    let scratch = Scratch::new().await;
    let newer = "INSERT INTO _sqlx_migrations SELECT 999, description, installed_on, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    scratch.open().await.tamper(newer, vec![]).await;
    assert!(matches!(Store::open(&scratch.location).await, Err(Error::Newer(999))));
}

#[tokio::test]
async fn sqlite_is_private_and_durable() {
    use std::os::unix::fs::PermissionsExt;
    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("data");
    let store = Store::open(&Location::Sqlite(directory.clone())).await.unwrap();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&directory), mode(&directory.join("countersign.db-wal"))), (0o700, 0o600));
    assert_eq!(store.reader().one("PRAGMA synchronous", vec![]).await.unwrap().int(0).unwrap(), 2, "FULL");
}
