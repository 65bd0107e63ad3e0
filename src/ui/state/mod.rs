//! All that the window shows, and all that can be asked of it. It knows no egui.

pub mod analysis;
pub mod body;
pub mod command;
pub mod dialog;
pub mod document;
pub mod documents;
pub mod edit;
pub mod estimate;
pub mod event;
pub mod file;
pub mod history;
pub mod input;
pub mod jobs;
pub mod layout;
pub mod link;
pub mod messages;
pub mod preview;
pub mod restore;
pub mod rewrite;
pub mod session;
pub mod snapshot;
pub mod tree;
pub mod versions;
