//! The `tf-mod` command: proven refactoring for Terraform and OpenTofu.
//!
//! The command line is the interface. `docs/architecture.md` describes what lies behind it.

mod cli;
#[path = "../codemods/mod.rs"]
mod codemods;
mod deliver;
mod edit;
mod engine;
mod eval;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
#[path = "../tests/harness/mod.rs"]
mod harness;
mod lsp;
mod model;
mod offer;
mod plan_file;
mod prove;
mod report;
mod syntax;
mod text;
mod workspace;

pub use cli::main;
