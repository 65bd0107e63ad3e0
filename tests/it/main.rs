//! The one integration-test binary. Nothing here needs a display or the network beyond loopback.

mod answers;
mod cases;
mod commands;
mod engine;
mod export;
mod faults;
mod fields;
mod fix;
mod history;
mod import;
mod keys;
mod lint;
mod matrix;
mod patch;
mod sample;
mod send;
mod shrink;
mod support;
mod text;
mod tidy;
mod tiny_model;
mod wallet;
mod warm;
mod window;
mod wires;
