//! Schemalab: a playground for LLM structured outputs.
//!
//! Modules are listed from the top layer down, and each imports only those below it.
//! `docs/architecture.md` is the map.

pub mod cli;
pub mod ui;

pub mod lab;

pub mod gateway;

pub mod provider;

pub mod engine;

pub mod history;
pub mod wallet;
pub mod workspace;

pub mod store;

pub mod judge;
pub mod score;
pub mod source;

pub mod run;

pub mod wire;

pub mod schema;
