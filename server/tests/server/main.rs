//! The server, over real HTTP. `scripts/test` runs it on both databases.

mod agents;
mod api;
mod app;
mod bad_input;
mod branch;
mod cli;
mod example;
mod faults;
mod gateway;
mod operation;
mod page_state;
mod permissions;
mod process;
mod transfer;
mod web;
mod webhooks;
