//! Running it in earnest: several servers, overload, and what an operator sees.

mod overload;
mod servers;
mod signs;
