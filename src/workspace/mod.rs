//! A folder of schemas, each with its `.lab.json`. These files never hold a URL or a key.

pub mod cases;
mod contents;
pub mod examples;
mod generate;
mod import;
mod lab_file;
mod library;
mod link;
pub mod listing;
pub mod merge;
pub mod moves;
mod names;
pub mod outputs;
pub mod paths;
pub mod project;
pub mod recovery;
mod references;
pub mod survey;
pub mod sync;

pub use contents::{Contents, SaveError, read_case_file, read_lab};
pub use import::{ImportError, Taken};
pub use lab_file::{CaseFile, Draft, LabFile, Mode, StoredLab};
pub use library::{Library, Loaded, not_one};
pub use link::Link;
pub use names::{file_name, has_suffix, is_named_schema, lab_path, name_of, schema_path};
pub use project::Project;
