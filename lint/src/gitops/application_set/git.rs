//! The `git` generator, for directories and for files.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Map, Value, json};

use super::row::Row;
use super::templates::Templates;
use super::text_functions::{base, clean, dir, normalize};
use super::{Surroundings, invalid, limits, read_yaml};
use crate::gitops::json::{items, text};
use crate::report::{NotChecked, Reason};

/// globset panics on a pattern that is too large to compile.
const MAX_PATTERN_BYTES: usize = 4096;

pub(super) struct Git<'a> {
    surroundings: &'a Surroundings<'a>,
    templates: &'a Templates,
    /// By URL and revision. A matrix asks once for each result of its first generator.
    listings: RefCell<HashMap<(String, String), Rc<Listing>>>,
}

/// A repository's content, by paths from its root with `/` between their parts.
struct Listing {
    root: PathBuf,
    files: BTreeSet<String>,
    /// Argo CD leaves out hidden folders and all that they hold.
    folders: BTreeSet<String>,
}

impl<'a> Git<'a> {
    pub(super) fn new(surroundings: &'a Surroundings<'a>, templates: &'a Templates) -> Self {
        Self { surroundings, templates, listings: RefCell::default() }
    }

    pub(super) fn rows(&self, generator: &Value) -> Result<Vec<Row>, NotChecked> {
        let (directories, files) = (items(generator, "/directories"), items(generator, "/files"));
        if directories.is_empty() && files.is_empty() {
            return Err(invalid("its `git` generator has neither `directories` nor `files`"));
        }
        let listing = self.listing(text(generator, "/repoURL"), text(generator, "/revision"))?;
        let prefix = text(generator, "/pathParamPrefix");
        let mut rows = Vec::new();
        if directories.is_empty() {
            for file in select(&listing.files, files, true)? {
                if self.is_behind_link(&listing.root, &dir(file)) {
                    continue;
                }
                for mut row in self.read(&listing.root, file)? {
                    self.add_path(&mut row, prefix, &dir(file), Some(base(file)));
                    rows.push(row);
                }
                limits::check_count(rows.len())?;
            }
        }
        for folder in select(&listing.folders, directories, false)? {
            if !self.is_behind_link(&listing.root, folder) {
                let mut row = Row::default();
                self.add_path(&mut row, prefix, folder, None);
                rows.push(row);
                limits::check_count(rows.len())?;
            }
        }
        for row in &mut rows {
            self.templates.add_values(row, &generator["values"])?;
        }
        Ok(rows)
    }

    fn listing(&self, url: &str, revision: &str) -> Result<Rc<Listing>, NotChecked> {
        let key = (url.to_owned(), revision.to_owned());
        if let Some(listing) = self.listings.borrow().get(&key) {
            return Ok(listing.clone());
        }
        let root = self.surroundings.files.real(&(self.surroundings.repository)(url, revision)?);
        let same = self.listings.borrow().values().find(|other| other.root == root).cloned();
        let listing = match same {
            Some(listing) => listing,
            None => Rc::new(self.list(root)?),
        };
        self.listings.borrow_mut().insert(key, listing.clone());
        Ok(listing)
    }

    fn list(&self, root: PathBuf) -> Result<Listing, NotChecked> {
        let paths = self.surroundings.files.all_under(&root).map_err(|cause| {
            let message = format!("its `git` generator's repository cannot be listed: {cause}");
            NotChecked::new(Reason::MissingFile, message)
        })?;
        let (mut files, mut folders) = (BTreeSet::new(), BTreeSet::new());
        for path in paths.iter().filter_map(|path| path.strip_prefix(&root).ok()) {
            let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
            for end in (1..parts.len()).take_while(|end| !parts[end - 1].starts_with('.')) {
                folders.insert(parts[..end].join("/"));
            }
            files.insert(parts.join("/"));
        }
        Ok(Listing { root, files, folders })
    }

    /// To Git, a link to a folder is a file, and has nothing under it.
    fn is_behind_link(&self, root: &Path, folder: &str) -> bool {
        let path: PathBuf = root.iter().chain(Path::new(folder)).collect();
        self.surroundings.files.real(&path) != path
    }

    fn read(&self, root: &Path, file: &str) -> Result<Vec<Row>, NotChecked> {
        let failed = |cause: &str| invalid(format!("its `git` generator reads {file}: {cause}"));
        let path = self.surroundings.files.real(&root.join(file));
        if !path.starts_with(root) {
            return Err(failed("it is a link that leaves the repository"));
        }
        let bytes = self.surroundings.files.read(&path, &file.into());
        let bytes = bytes.map_err(|remark| invalid(remark.to_string()))?;
        limits::check_size(bytes.len())?;
        let objects = match read_yaml(&bytes).map_err(|cause| failed(&cause))? {
            Value::Array(objects) => objects,
            single => vec![single],
        };
        let mut rows = Vec::new();
        for object in objects {
            let mut row = match object {
                Value::Object(parameters) => Row::new(parameters),
                Value::Null => Row::default(),
                _ => return Err(failed("it holds neither a map nor a list of maps")),
            };
            self.templates.budget().spend(row.size())?;
            if !self.templates.is_go() {
                let flat = row.flattened().into_iter();
                row.parameters = flat.map(|(key, value)| (key, value.into())).collect();
            }
            row.inputs.push(path.clone());
            rows.push(row);
        }
        Ok(rows)
    }

    fn add_path(&self, row: &mut Row, prefix: &str, folder: &str, file: Option<&str>) {
        let mut fields = Map::new();
        for (field, name) in [("basename", Some(base(folder))), ("filename", file)] {
            if let Some(name) = name {
                fields.insert(field.into(), name.into());
                fields.insert(format!("{field}Normalized"), normalize(name).into());
            }
        }
        if self.templates.is_go() {
            fields.insert("path".into(), folder.into());
            fields.insert("segments".into(), folder.split('/').collect());
            match prefix {
                "" => row.set("path", fields),
                _ => row.set(prefix, json!({"path": fields})),
            }
            return;
        }
        let name = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        for (field, value) in fields {
            row.set(format!("{name}.{field}"), value);
        }
        for (index, segment) in folder.split('/').enumerate() {
            row.set(format!("{name}[{index}]"), segment);
        }
        row.set(name, folder);
    }
}

/// The paths that some entry includes and none excludes.
fn select<'p>(
    paths: &'p BTreeSet<String>,
    entries: &[Value],
    is_pathspec: bool,
) -> Result<Vec<&'p str>, NotChecked> {
    let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for entry in entries {
        let written = text(entry, "/path");
        let pattern = if is_pathspec { clean(written) } else { written.to_owned() };
        let glob = glob(&pattern, is_pathspec)?;
        // A pathspec also takes all that is under a folder that it names.
        let folder = if pattern == "." { String::new() } else { format!("{pattern}/") };
        let found = paths
            .iter()
            .filter(|path| glob.is_match(path) || (is_pathspec && path.starts_with(&folder)));
        let chosen = if entry["exclude"] == true { &mut excluded } else { &mut included };
        chosen.extend(found.map(String::as_str));
    }
    Ok(included.difference(&excluded).copied().collect())
}

/// Files are matched as by `git ls-files`, where `*` crosses `/`, and directories as by Go's
/// `path.Match`, where it does not. Neither has `{a,b}`, and to both `**` is only `*`.
fn glob(pattern: &str, is_pathspec: bool) -> Result<GlobMatcher, NotChecked> {
    let mut plain = pattern.replace('{', "[{]").replace('}', "[}]");
    while plain.contains("**") {
        plain = plain.replace("**", "*");
    }
    if !is_pathspec {
        // Go negates a class only with `^`, and globset takes `!` for itself anywhere but first.
        plain = plain.replace("[!", "[\0!");
    }
    if plain.len() > MAX_PATTERN_BYTES {
        return Err(invalid(format!("a `path` passes the limit of {MAX_PATTERN_BYTES} bytes")));
    }
    let built =
        GlobBuilder::new(&plain).literal_separator(!is_pathspec).backslash_escape(true).build();
    match built {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(invalid(format!("its `git` generator's `{pattern}`: {}", error.kind()))),
    }
}
