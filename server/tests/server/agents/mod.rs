//! The ways in for agents: MCP, the command line and the fleet.

mod commands;
mod fleet;
mod harnesses;
pub mod home;
mod mcp;
pub mod model;
