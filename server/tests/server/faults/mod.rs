//! Clients keep working while things break, and afterwards everything that they were told is checked.
//!
//! `scripts/faults` sets the variables that add the faults which need root, and makes the run long.

mod checker;
mod clients;
mod network;
mod outages;

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use countersign_store::Location;
use countersign_store::scratch::Scratch;
use serde_json::Value;

use crate::process::{Running, finish, on, serve};
use crate::transfer::Record;
use clients::{Clients, Dice};
use network::Balancer;

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("COUNTERSIGN_TEST_{name}")).ok()
}

fn start_server(scratch: &Scratch) -> (Running, String) {
    let (running, url) = tokio::task::block_in_place(|| serve(on(scratch, &["serve"]).stderr(Stdio::null())));
    (running, url.trim_start_matches("http://").into())
}

async fn operator_token(scratch: &Scratch) -> String {
    let added = finish(on(scratch, &["admin", "add-operator", "operator", "--json"])).await;
    serde_json::from_str::<Value>(&added.text).unwrap()["token"].as_str().unwrap().into()
}

/// The database's small disk stays full until this is dropped.
fn fill_disk() -> Option<tempfile::NamedTempFile> {
    let mut ballast = tempfile::NamedTempFile::new_in(PathBuf::from(setting("DISK")?)).unwrap();
    while ballast.write_all(&[0; 1 << 20]).is_ok() {}
    Some(ballast)
}

/// Without a clean shutdown. False if there is no PostgreSQL that may be restarted.
async fn restart_database() -> bool {
    let Some(script) = setting("RESTART") else { return false };
    assert!(tokio::process::Command::new("bash").args(["-c", &script]).status().await.unwrap().success());
    true
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_acknowledged_is_lost_or_doubled_through_kills_and_cuts() {
    let number = |name, default: u64| setting(name).map_or(default, |text| text.parse().unwrap());
    let (kills, seed) = (number("KILLS", 8), number("SEED", 1));
    let (scratch, mut dice) = (Scratch::new().await, Dice::new(seed));
    let count = if matches!(scratch.location, Location::Postgres(_)) { 2 } else { 1 };
    let mut servers: Vec<_> = (0..count).map(|_| start_server(&scratch)).collect();
    let balancer = Balancer::start(servers.iter().map(|server| server.1.clone()).collect()).await;
    let clients = Clients::hire(&format!("http://{}", balancer.address), &operator_token(&scratch).await).await;

    let (mut restarts, mut fillings) = (0, 0);
    let breaking = async {
        for round in 0..kills {
            clients.until_more_are_acknowledged(1 + dice.below(40)).await;
            balancer.cut();
            clients.until_more_are_acknowledged(1 + dice.below(40)).await;
            // At no particular point of a transaction.
            tokio::time::sleep(Duration::from_micros(dice.below(8_000) as u64)).await;
            drop(servers.remove(dice.below(count)));
            servers.push(start_server(&scratch));
            balancer.send_to(servers.iter().map(|server| server.1.clone()).collect());

            if round % 10 == 3 {
                clients.until_more_are_acknowledged(20).await;
                restarts += u32::from(restart_database().await);
            }
            if let Some(ballast) = (round % 10 == 7).then(fill_disk).flatten() {
                clients.until_one_is_turned_away().await;
                drop(ballast);
                // PostgreSQL stops when it can't write its log, and leaves starting again to its supervisor.
                restart_database().await;
                fillings += 1;
            }
        }
    };
    let seen = clients.work_during(seed, breaking).await;
    let record = Record::of(&clients.owner, "F").await;
    assert_eq!(checker::faults(&seen, &record), [""; 0], "seed {seed}");
    assert!(seen.retries > 0 && seen.acknowledged.len() as u64 > kills);
    println!(
        "{}: {kills} kills and cuts, {restarts} restarts, {fillings} full disks; {} writes acknowledged, {} retries, {} events; no fault",
        if count == 1 { "SQLite" } else { "PostgreSQL" },
        seen.acknowledged.len(),
        seen.retries,
        record.seq
    );
}
