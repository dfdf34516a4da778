//! The tests that run the real binary and need no engine.

#[path = "../checkout/mod.rs"]
mod checkout;
#[path = "../harness/mod.rs"]
mod harness;

mod cli;
mod configuration;
mod faults;
mod interactive;
mod layers;
mod lsp;
mod manual;
mod modules;
mod properties;
mod prove;
mod reports;
mod repositories;
mod secrets;
mod stories_documents;
mod stories_variables;
