//! The protocol, tested through `Board`. `scripts/test` runs it on both databases.

mod accounts;
mod blindness;
mod capacity;
mod closing;
mod dispositions;
mod inbox;
mod leases;
mod live;
mod random;
mod tasks;
mod world;
