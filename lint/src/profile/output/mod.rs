//! The three forms of a survey: a table, the profiles file and a page.

mod chart;
mod file;
mod page;
mod table;
mod words;

pub(super) use self::file::profiles_file;
pub(super) use self::page::page;
pub(super) use self::table::table;
