//! The protocol, tested through `Board`. `scripts/test` runs it on both databases.

mod accounts;
mod blindness;
mod capacity;
mod closing;
mod dispositions;
mod inbox;
mod invitations;
mod leases;
mod live;
mod overviews;
mod random;
mod replays;
mod tasks;
mod verification;
mod world;
