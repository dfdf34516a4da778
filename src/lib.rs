//! The `tf-mod` command: proven refactoring for Terraform and OpenTofu.
//!
//! The command line is the interface. `docs/architecture.md` describes what lies behind it.

mod batch;
mod cli;
#[path = "../codemods/mod.rs"]
mod codemods;
mod engine;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod index;
mod intent;
mod prove;
mod report;
mod rewrite;
mod syntax;
mod text;

pub use cli::main;
