//! The format, the gate and the operator's file, on documents that are built here.

mod document;
mod file;
mod gate;
