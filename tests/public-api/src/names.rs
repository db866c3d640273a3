//! Gives each item one name, so that moving or renaming it changes no line while its released
//! name still works.

use std::collections::BTreeMap;

use crate::Lines;

/// Maps each further name of an item, from a re-export or a type alias, to the name that is listed.
pub(crate) struct Names(BTreeMap<String, String>);

impl Names {
    /// Each group holds all the public names of one item.
    pub(crate) fn choose(groups: impl IntoIterator<Item = Vec<String>>, released: &Lines) -> Self {
        let released_names: Lines =
            released.iter().filter_map(|line| declared_name(line)).map(str::to_owned).collect();
        let mut listed_names = BTreeMap::new();
        for mut names in groups {
            names.sort_by_key(|name| {
                (!released_names.contains(name), is_unstable(name), name.len(), name.clone())
            });
            for other in &names[1..] {
                listed_names.insert(other.clone(), names[0].clone());
            }
        }
        Self(listed_names)
    }

    /// A line for each further name, because those are promises too.
    pub(crate) fn re_exports(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(other, listed)| format!("pub use {other} = {listed}"))
    }

    /// Rewrites every path in a line of the crate `own`.
    pub(crate) fn rewrite(&self, line: &str, own: &str) -> String {
        let mut rewritten = String::new();
        let mut rest = line;
        while let Some(path) = first_path(rest) {
            let (before, after) = rest.split_once(path).expect("the path is from this text");
            rewritten += before;
            rewritten += &self.rewrite_path(path, own);
            rest = after;
        }
        rewritten + rest
    }

    fn rewrite_path(&self, path: &str, own: &str) -> String {
        let segments: Vec<&str> = path.split("::").collect();
        if segments[0] != own && segments[0] != "Self" {
            // Rustdoc names another crate's type by the private module that defines it, which may change.
            return format!("{}::{}", segments[0], segments[segments.len() - 1]);
        }
        for length in (1..=segments.len()).rev() {
            if let Some(listed) = self.0.get(&segments[..length].join("::")) {
                return [&[listed.as_str()], &segments[length..]].concat().join("::");
            }
        }
        path.to_owned()
    }
}

/// The first name in the text that has several segments, such as `a::B`.
pub(crate) fn first_path(text: &str) -> Option<&str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    words.map(|word| word.trim_matches(':')).find(|word| word.contains("::"))
}

/// The name of the item that a line declares, unless it is a module, a member or an `impl`.
pub(crate) fn declared_name(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("pub ")?;
    let (keyword, _) = rest.split_once(' ')?;
    if ["struct", "enum", "trait", "type", "fn", "const", "static"].contains(&keyword) {
        first_path(rest)
    } else {
        None
    }
}

pub(crate) fn is_unstable(path: &str) -> bool {
    path.split("::").nth(1) == Some("unstable")
}
