//! A folder of schemas, each with its `.lab.json`. These files never hold a URL or a key.

pub mod cases;
mod contents;
pub mod examples;
mod import;
mod lab_file;
pub mod merge;
pub mod moves;
mod names;
pub mod outputs;
pub mod project;
pub mod recovery;

pub use contents::{Contents, SaveError, read_lab};
pub use import::{ImportError, Taken};
pub use lab_file::{Draft, LabFile, Mode, StoredLab};
pub use names::{file_name, has_suffix, lab_path, name_of, schema_path};
pub use project::Project;
