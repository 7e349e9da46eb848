//! The gateway, against a provider that each test starts and that records its calls.

mod admission;
mod analysis;
mod calls;
mod evaluation;
mod evidence;
mod process;
pub mod provider;
pub mod rig;
