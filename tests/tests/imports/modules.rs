//! Parses a crate into its modules: what each defines, imports and mentions. Test code is left out.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, ItemMod, ItemUse, UseTree, Visibility};

/// The segments of a path, such as `["crate", "model", "Pod"]`.
pub(crate) type Segments = Vec<String>;

/// Gives the text of a file under `src`, if there is one.
pub(crate) type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) file: String,
    pub(crate) items: BTreeSet<String>,
    /// What each `use` binds, by the name that it binds.
    pub(crate) uses: BTreeMap<String, Vec<Segments>>,
    pub(crate) globs: Vec<Segments>,
    /// The paths that it depends on. A re-export is not among them: it only passes a name on.
    pub(crate) mentions: BTreeSet<Segments>,
}

/// Every module, by its path from the root of the library.
pub(crate) fn parse(read: Reader) -> BTreeMap<Segments, Module> {
    let mut modules = BTreeMap::new();
    let root = ["lib.rs", "main.rs"].into_iter().find(|file| read(file).is_some());
    Parser { read, modules: &mut modules, path: Vec::new() }.file(root.expect("a crate root"));
    modules
}

struct Parser<'a> {
    read: Reader<'a>,
    modules: &'a mut BTreeMap<Segments, Module>,
    path: Segments,
}

impl Parser<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.path.clone()).or_default()
    }

    fn file(&mut self, name: &str) {
        let text = (self.read)(name).unwrap();
        let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        self.module().file = name.to_owned();
        if !is_for_tests(&syntax.attrs) {
            self.visit_file(&syntax);
        }
    }

    fn use_tree(&mut self, tree: &UseTree, mut path: Segments, is_re_export: bool) {
        let (ident, rename) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.use_tree(&step.tree, path, is_re_export);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.use_tree(tree, path.clone(), is_re_export);
                }
                return;
            }
            UseTree::Glob(_) => return self.module().globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if ident != "self" {
            path.push(ident.to_string());
        }
        if !is_re_export {
            self.module().mentions.insert(path.clone());
        }
        let name = rename.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().uses.entry(name).or_default().push(path);
    }

    /// The arguments of a macro are not parsed, so paths are picked out of their tokens.
    fn tokens(&mut self, tokens: TokenStream) {
        let mut path = Segments::new();
        let mut punctuation = String::new();
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => {
                    punctuation.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(ident) if punctuation == "::" => path.push(ident.to_string()),
                // After a single dot comes a field or a method.
                TokenTree::Ident(ident) if punctuation != "." => {
                    let ended = std::mem::replace(&mut path, vec![ident.to_string()]);
                    self.module().mentions.insert(ended);
                }
                TokenTree::Group(group) => self.tokens(group.stream()),
                _ => {}
            }
            punctuation.clear();
        }
        self.module().mentions.insert(path);
    }
}

impl Visit<'_> for Parser<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(item) => (&item.attrs, Some(&item.ident)),
            Item::Enum(item) => (&item.attrs, Some(&item.ident)),
            Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
            Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
            Item::Static(item) => (&item.attrs, Some(&item.ident)),
            Item::Struct(item) => (&item.attrs, Some(&item.ident)),
            Item::Trait(item) => (&item.attrs, Some(&item.ident)),
            Item::Type(item) => (&item.attrs, Some(&item.ident)),
            Item::Impl(item) => (&item.attrs, None),
            Item::Mod(item) => (&item.attrs, None),
            Item::Use(item) => (&item.attrs, None),
            _ => return visit::visit_item(self, item),
        };
        if is_for_tests(attributes) {
            return;
        }
        self.module().items.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_for_tests(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        let parent_file = self.module().file.clone();
        self.path.push(item.ident.to_string());
        if let Some((_, items)) = &item.content {
            self.module().file = parent_file;
            for item in items {
                self.visit_item(item);
            }
        } else {
            let stem = self.path.join("/");
            let files = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
            let file = files.iter().find(|file| (self.read)(file).is_some());
            self.file(file.unwrap_or_else(|| panic!("there is no file for the module {stem}")));
        }
        self.path.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.use_tree(&item.tree, Vec::new(), !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.module().mentions.insert(segments);
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.tokens(call.tokens.clone());
    }

    /// `pub(in crate::a)` names a module without depending on it.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// Recognises `#[cfg(test)]` and `#[cfg(all(test, ..))]`.
fn is_for_tests(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).any(|list| {
        let condition = list.tokens.to_string().replace(' ', "");
        condition == "test" || condition.starts_with("all(test,")
    })
}
