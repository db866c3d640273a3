//! The three forms of the measurements: a table, the profiles file and an HTML page.

mod file;
mod graph;
mod page;
mod table;
mod wording;

pub(crate) use self::file::profiles_file;
pub(crate) use self::page::page;
pub(crate) use self::table::table;
