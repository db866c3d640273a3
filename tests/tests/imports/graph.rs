//! Follows each path, through any re-exports, to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::{self, Module, Reader, Segments};

/// For each file and each other file that it uses, the names of the items that it takes.
pub(crate) struct Graph(BTreeMap<(String, String), BTreeSet<String>>);

impl Graph {
    pub(crate) fn read(read: Reader) -> Self {
        let modules = modules::parse(read);
        let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (path, module) in &modules {
            for mention in &module.mentions {
                let mut resolver = Resolver { modules: &modules, in_progress: Vec::new() };
                for target in resolver.path(path, mention) {
                    if let Target::Item { file, name } = target
                        && file != module.file
                    {
                        imports.entry((module.file.clone(), file)).or_default().insert(name);
                    }
                }
            }
        }
        Self(imports)
    }

    /// Each pair is a file and a file that it uses.
    pub(crate) fn imports(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().map(|(from, to)| (from.as_str(), to.as_str()))
    }

    /// Such as `a/x.rs uses b/y.rs (Pod, place)`. Gives nothing if there is no such import.
    pub(crate) fn describe(&self, from: &str, to: &str) -> Option<String> {
        let names = self.0.get(&(from.to_owned(), to.to_owned()))?;
        Some(format!("{from} uses {to} ({})", Vec::from_iter(names.iter().cloned()).join(", ")))
    }
}

enum Target {
    Module(Segments),
    Item { file: String, name: String },
}

struct Resolver<'a> {
    modules: &'a BTreeMap<Segments, Module>,
    /// The lookups under way, since `use simulate::simulate` and globs can lead back to themselves.
    in_progress: Vec<(Segments, String)>,
}

impl Resolver<'_> {
    /// A path may mean both a module and a function. One into another crate means nothing here.
    fn path(&mut self, from: &Segments, path: &[String]) -> Vec<Target> {
        let mut targets = vec![Target::Module(from.clone())];
        for segment in path {
            let module = targets.iter().find_map(|target| match target {
                Target::Module(module) => Some(module.clone()),
                Target::Item { .. } => None,
            });
            // What follows a type is one of its members, which counts as a use of the type.
            let Some(module) = module else { break };
            targets = match segment.as_str() {
                "crate" => vec![Target::Module(Vec::new())],
                "self" => vec![Target::Module(module)],
                "super" => vec![Target::Module(module[..module.len() - 1].to_vec())],
                name => self.name(&module, name),
            };
        }
        targets
    }

    fn name(&mut self, within: &Segments, name: &str) -> Vec<Target> {
        let module = &self.modules[within];
        let mut targets = Vec::new();
        let child = [within.as_slice(), &[name.to_owned()]].concat();
        if self.modules.contains_key(&child) {
            targets.push(Target::Module(child));
        }
        if module.items.contains(name) {
            targets.push(Target::Item { file: module.file.clone(), name: name.to_owned() });
        }
        let lookup = (within.clone(), name.to_owned());
        if self.in_progress.contains(&lookup) {
            return targets;
        }
        self.in_progress.push(lookup);
        for path in module.uses.get(name).into_iter().flatten() {
            targets.extend(self.path(within, path));
        }
        // Any other meaning of a name hides the one from a glob, and a glob cannot supply its own path.
        let starts_a_glob = module.globs.iter().any(|glob| glob[0] == name);
        if targets.is_empty() && !starts_a_glob {
            for glob in &module.globs {
                for source in self.path(within, glob) {
                    if let Target::Module(source) = source {
                        targets.extend(self.name(&source, name));
                    }
                }
            }
        }
        self.in_progress.pop();
        targets
    }
}
