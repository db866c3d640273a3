//! Parses renders, unless the check before has already parsed the same text.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Loaded, Manifests, Parsed};
use crate::files::SourceFile;
use crate::render::Render;
use crate::settings::Settings;

#[derive(Debug)]
pub(crate) struct Loader {
    /// By the name of their text, which several environments can share.
    earlier: Mutex<HashMap<Arc<str>, Vec<Loaded>>>,
}

impl Loader {
    pub(crate) fn new(earlier: Manifests) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for loaded in earlier.all {
            by_name.entry(loaded.render.file.name.clone()).or_default().push(loaded);
        }
        Self { earlier: Mutex::new(by_name) }
    }

    pub(crate) fn load(&self, render: Render, settings: &Arc<Settings>) -> Loaded {
        let parsed = self.take_earlier(&render.file, settings);
        let parsed = parsed.unwrap_or_else(|| Box::new(Parsed::new(&render.file, settings)));
        Loaded { render: Arc::new(render), parsed, settings: settings.clone() }
    }

    fn take_earlier(&self, file: &Arc<SourceFile>, settings: &Settings) -> Option<Box<Parsed>> {
        let mut earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
        let of_name = earlier.get_mut(&file.name)?;
        let index = of_name.iter().position(|loaded| {
            let before = &loaded.render.file;
            let is_same_text = Arc::ptr_eq(before, file)
                || (before.path == file.path && before.text() == file.text());
            is_same_text && loaded.settings.is_same(settings)
        })?;
        Some(of_name.swap_remove(index).parsed)
    }
}
