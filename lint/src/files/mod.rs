//! The one way in for files: the disk, with any unsaved text laid over it.

mod comments;
mod earlier;
mod folder;
mod names;
mod private_folder;
mod scope;
mod source;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seaworthy_document::yaml::{self, MAX_FILE_BYTES};

pub(crate) use earlier::Differences;
pub(crate) use names::{Names, has_extension, relative, with_slashes};
pub(crate) use private_folder::{is_another_users, make_private};
pub(crate) use source::SourceFile;
pub(crate) use walk::walk;

use self::scope::Scope;
use crate::report::Remark;

/// The path that stands for standard input.
pub(crate) const STDIN: &str = "-";

/// The files that a [`Linter`](crate::Linter) sees.
#[derive(Debug)]
pub struct Files {
    /// The canonical folder that relative paths start from.
    current: PathBuf,
    has_disk: bool,
    /// By canonical path.
    unsaved: BTreeMap<PathBuf, Arc<[u8]>>,
    /// Files and links on disk that are taken not to be there. Their folders are canonical.
    hidden: BTreeSet<PathBuf>,
    /// Each file is read once, since a pipe gives its content only once.
    manifests: Mutex<HashMap<OsString, Arc<SourceFile>>>,
    settings: Mutex<HashMap<PathBuf, Arc<[u8]>>>,
    scope: Option<Scope>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum FileType {
    File,
    Folder,
    /// A pipe or a device.
    Other,
}

impl Files {
    /// The files on disk. Relative paths start from `folder`.
    pub fn on_disk(folder: impl AsRef<Path>) -> Self {
        Self::new(folder.as_ref(), true)
    }

    /// No files but those that [`set`](Self::set) adds. Relative paths start from `folder`, which
    /// need not exist.
    pub fn in_memory(folder: impl AsRef<Path>) -> Self {
        Self::new(folder.as_ref(), false)
    }

    fn new(folder: &Path, has_disk: bool) -> Self {
        let mut files = Self {
            current: PathBuf::new(),
            has_disk,
            unsaved: BTreeMap::new(),
            hidden: BTreeSet::new(),
            manifests: Mutex::default(),
            settings: Mutex::default(),
            scope: None,
        };
        files.current = files.real(&std::path::absolute(folder).unwrap_or_else(|_| folder.into()));
        files
    }

    /// Gives a file this content, whatever the disk holds. The path `-` is standard input.
    pub fn set(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) {
        let path = self.forget(path.as_ref());
        self.unsaved.insert(path, content.into().into());
    }

    /// Drops a file's unsaved content and what was read of it. Returns its canonical path.
    pub(crate) fn forget(&mut self, path: &Path) -> PathBuf {
        let path = if path == Path::new(STDIN) { path.to_owned() } else { self.real(path) };
        self.unsaved.remove(&path);
        lock(&self.manifests).remove(path.as_os_str());
        lock(&self.settings).remove(&path);
        path
    }

    /// Lets every file be read again. Unsaved content stays, and so does standard input.
    pub(crate) fn refresh(&mut self) {
        lock(&self.manifests).retain(|path, _| path == STDIN);
        lock(&self.settings).clear();
        self.forget_refusals();
    }

    pub(crate) fn current(&self) -> &Path {
        &self.current
    }

    /// The canonical form of `path`. Whatever part of it is not on disk is taken as it is written.
    pub(crate) fn real(&self, path: &Path) -> PathBuf {
        let path = self.current.join(path);
        if self.has_disk {
            for start in path.ancestors().filter(|start| !self.is_under_hidden(start)) {
                if let (Ok(real), Ok(rest)) = (start.canonicalize(), path.strip_prefix(start)) {
                    let real = join_lexically(real, rest);
                    // In `missing/../link` the way comes back to the disk, and may meet links again.
                    if rest.components().any(|part| part == Component::ParentDir) {
                        return self.real(&real);
                    }
                    self.note_link(&path, &real);
                    return real;
                }
            }
        }
        join_lexically(PathBuf::new(), &path)
    }

    pub(crate) fn file_type(&self, path: &Path) -> io::Result<FileType> {
        if !self.unsaved.is_empty() {
            let real = self.real(path);
            if let Some(first) = self.unsaved_under(&real).next() {
                return Ok(if first == real { FileType::File } else { FileType::Folder });
            }
        }
        let metadata = self.disk_path(path)?.metadata()?;
        Ok(match metadata.file_type() {
            found if found.is_file() => FileType::File,
            found if found.is_dir() => FileType::Folder,
            _ => FileType::Other,
        })
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.file_type(path).is_ok()
    }

    pub(crate) fn is_file(&self, path: &Path) -> bool {
        matches!(self.file_type(path), Ok(FileType::File))
    }

    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        matches!(self.file_type(path), Ok(FileType::Folder))
    }

    /// Whether another program that opened this canonical file would see other content than we do.
    pub(crate) fn is_unsaved(&self, path: &Path) -> bool {
        self.unsaved.contains_key(path) || self.is_under_hidden(path)
    }

    /// The unsaved files at or under a canonical path.
    pub(crate) fn unsaved_under<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a Path> {
        let later = self.unsaved.range(root.to_owned()..).map(|(path, _)| path.as_path());
        later.take_while(move |path| path.starts_with(root))
    }

    /// The top of the Git work tree that holds `path`.
    pub(crate) fn repository<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        // Only the name counts, so a `.git` that is a link is not followed.
        let is_there = |git: PathBuf| {
            self.unsaved_under(&git).next().is_some()
                || (self.has_disk && git.symlink_metadata().is_ok())
        };
        path.ancestors().find(|folder| is_there(folder.join(".git")))
    }

    /// The canonical `path` and the folders above it, as far as they may be read.
    pub(crate) fn ancestors<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> + use<'a> {
        let readable = path.ancestors().take_while(|folder| self.may_look_in(folder)).count();
        path.ancestors().take(readable)
    }

    /// `path` and the folders above it, up to the top of its repository if it is in one.
    pub(crate) fn upward<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> + use<'a> {
        let top = self.repository(path);
        self.ancestors(path).take_while(move |folder| top.is_none_or(|top| folder.starts_with(top)))
    }

    /// Decodes the canonical `path`, or standard input, which messages then call `name`.
    pub(crate) fn open(&self, path: &Path, name: Arc<str>) -> Result<Arc<SourceFile>, Remark> {
        if let Some(file) =
            lock(&self.manifests).get(path.as_os_str()).filter(|file| file.name == name)
        {
            return Ok(file.clone());
        }
        let bytes = self.read(path, &name)?;
        let real = (path != Path::new(STDIN)).then(|| path.to_owned());
        let file = SourceFile::decode(bytes, name, real)?;
        lock(&self.manifests).insert(path.into(), file.clone());
        Ok(file)
    }

    /// As [`open`](Self::open), but the name is worked out only if the file has not been read yet.
    pub(crate) fn open_as_named(
        &self,
        path: &Path,
        names: &Names,
    ) -> Result<Arc<SourceFile>, Remark> {
        if let Some(file) = lock(&self.manifests).get(path.as_os_str()) {
            return Ok(file.clone());
        }
        self.open(path, if path == Path::new(STDIN) { "<stdin>".into() } else { names.of(path) })
    }

    /// The bytes of a config, baseline or profiles file.
    pub(crate) fn read_settings(&self, given: &Path) -> anyhow::Result<Arc<[u8]>> {
        let path = self.real(given);
        if let Some(bytes) = lock(&self.settings).get(&path) {
            return Ok(bytes.clone());
        }
        let bytes: Arc<[u8]> = self.read(&path, &given.to_string_lossy().into())?.into();
        lock(&self.settings).insert(path, bytes.clone());
        Ok(bytes)
    }

    /// Reads a config, baseline or profiles file.
    pub(crate) fn read_typed<T: serde::de::DeserializeOwned>(
        &self,
        given: &Path,
    ) -> anyhow::Result<T> {
        let bytes = self.read_settings(given)?;
        let name = given.to_string_lossy().into();
        Ok(yaml::read_typed(&bytes).map_err(|error| Remark::of_yaml(&name, error))?)
    }

    /// The whole content of the canonical `path`. An error calls the file `name`.
    pub(crate) fn read(&self, path: &Path, name: &Arc<str>) -> Result<Vec<u8>, Remark> {
        let unreadable = |error| Remark::about(name.clone(), format!("cannot read: {error}"));
        let (reader, size) = self.reader(path).map_err(unreadable)?;
        yaml::check_size(size).map_err(|error| Remark::of_yaml(name, error))?;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        // A pipe has no size, and one byte past the limit is enough for the decoder to refuse it.
        reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }

    /// As [`read`](Self::read), for a caller that does not report why it failed.
    pub(crate) fn content(&self, path: &Path) -> Option<Vec<u8>> {
        self.read(path, &"".into()).ok()
    }

    /// The first `length` bytes of the canonical `path`.
    pub(crate) fn read_start(&self, path: &Path, length: u64) -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader(path)?.0.take(length).read_to_end(&mut start)?;
        Ok(start)
    }

    /// Also gives the size, or 0 where there is none.
    fn reader(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let through_link = || self.unsaved.get(&self.real(path));
        if !self.unsaved.is_empty()
            && let Some(bytes) = self.unsaved.get(path).or_else(through_link)
        {
            return Ok((Box::new(&**bytes), bytes.len() as u64));
        }
        if self.has_disk && path == Path::new(STDIN) {
            return Ok((Box::new(io::stdin().lock()), 0));
        }
        let may_be_pipe = self.may_be_pipe(path);
        let mut options = File::options();
        // Opening a pipe would wait for a writer. A regular file takes no notice of this flag.
        #[cfg(unix)]
        if !may_be_pipe {
            std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        }
        let file = options.read(true).open(self.disk_path(path)?)?;
        let metadata = file.metadata().ok();
        if !may_be_pipe && metadata.as_ref().is_some_and(|it| !it.is_file() && !it.is_dir()) {
            return Err(io::Error::other("it is a pipe or a device, and no regular file"));
        }
        Ok((Box::new(file), metadata.map_or(0, |metadata| metadata.len())))
    }

    fn disk_path(&self, path: &Path) -> io::Result<PathBuf> {
        if !self.has_disk || self.hides(path) {
            return Err(io::Error::new(io::ErrorKind::NotFound, "no such file"));
        }
        self.admit(self.current.join(path))
    }
}

/// Appends `rest` without asking the disk, so that each `..` takes off one folder.
pub(crate) fn join_lexically(mut start: PathBuf, rest: &Path) -> PathBuf {
    for component in rest.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(start.pop()),
            other => start.push(other),
        }
    }
    start
}

/// The maps hold only whole entries, so they are sound even after another thread's panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
