//! What each command does, and what each reader may see.
//!
//! A command is a method on one [`TaskRecord`]. It gets a [`Step`] that says who acts and when, and
//! that collects the events. A refused command may leave its record half changed: the caller drops it.
//!
//! A record holds copies of the few facts that it needs from linked tasks (see `neighbours`), so a
//! claim, a card or a close is decided from one row.

mod advisory;
mod approvals;
mod attention;
mod audience;
mod blindness;
mod claim;
mod close;
mod column;
mod cycles;
mod departure;
mod dispositions;
mod edit;
mod import;
mod invitation;
mod item_status;
mod marks;
mod neighbours;
mod parts;
mod payoff;
mod publish;
mod record;
mod runs;
mod step;
mod submit;
mod unmet;
mod verify;
mod view;

pub use advisory::{Charge, Direction, Proposal, Report, Signal, SpecialistAnswer, SpecialistItem};
pub use attention::Section;
pub use cycles::find_cycle;
pub use dispositions::FollowUpChange;
pub use edit::{Directory, Member};
pub use import::{ImportPlan, bare_number};
pub use marks::Mark;
pub use neighbours::{Link, Outward};
pub use parts::{Part, PartKey, Parts, Scope, Shelf};
pub use record::TaskRecord;
pub use runs::Ending;
pub use step::{Actor, Clock, Step};
