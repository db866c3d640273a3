//! How Node.js sizes its old space.

use super::heap::{Caveat, Heap, Notation, Runtime};
use super::process::{Process, is_opaque, own_options, split_options};
use crate::Quantity;
use crate::behavior::launch::Word;

const SIZE: &str = "--max-old-space-size";
const PERCENTAGE: &str = "--max-old-space-size-percentage";

/// An option that Node is given, or may be.
struct NodeOption<'w, 'a> {
    text: &'w str,
    word: &'w Word<'a>,
    /// Whether Node itself is known to get it, and not a script.
    is_read: bool,
}

impl<'a> NodeOption<'_, 'a> {
    /// Node takes `_` for `-` in an option's name.
    fn is(&self, name: &str) -> bool {
        let written = self.text.split_once('=').map_or(self.text, |(name, _)| name);
        written.len() == name.len() && written.replace('_', "-") == name
    }

    fn value(&self) -> Option<&str> {
        Some(self.text.split_once('=')?.1)
    }

    fn heap(&self, size: Quantity, setting: String, notation: Notation) -> Heap<'a> {
        Heap {
            caveat: (!self.is_read).then(|| Caveat::PassedOn("its arguments".to_owned())),
            ..Heap::new(Runtime::Node, size, setting, notation, self.word)
        }
    }
}

impl<'a> Process<'_, 'a> {
    /// `arguments` are those of `node`, if it is run directly. They beat `NODE_OPTIONS`.
    pub(super) fn node_heap(
        &self,
        arguments: Option<&[Word<'a>]>,
        limit: Quantity,
    ) -> Option<Heap<'a>> {
        let variable = self.variable("NODE_OPTIONS").known();
        let mut options = Vec::new();
        if let Some(word) = &variable {
            let texts = split_options(&word.text);
            options.extend(texts.map(|text| NodeOption { text, word, is_read: true }));
        }
        let words: Vec<_> = match arguments {
            Some(arguments) => own_options(arguments, &["-r", "--require", "--import", "--loader"]),
            None => {
                self.commands.iter().flatten().filter(|it| it.text.starts_with("--max")).collect()
            }
        };
        let is_read = arguments.is_some();
        options.extend(words.into_iter().map(|word| NodeOption {
            text: &word.text,
            word,
            is_read,
        }));

        // A percentage beats a size, whichever comes first.
        let name = if options.iter().any(|it| it.is(PERCENTAGE)) { PERCENTAGE } else { SIZE };
        let at = options.iter().rposition(|it| it.is(name) || is_opaque(it.text))?;
        let option = &options[at];
        if option.is(SIZE) {
            let mebibytes: u32 = option.value()?.parse().ok()?;
            let notation = Notation::mebibytes(format!("{SIZE}="), "");
            let size = Quantity::mebibytes(mebibytes.into());
            return Some(option.heap(size, option.text.to_owned(), notation));
        }
        if !option.is(PERCENTAGE) {
            return None;
        }
        let value = option.value().or(options.get(at + 1).map(|next| next.text))?;
        let size = limit.scaled(value.parse::<Quantity>().ok()?.millis(), 100_000);
        // Node refuses to start on more than 100.
        if size > limit {
            return None;
        }
        let heap =
            option.heap(size, format!("{PERCENTAGE}={value}"), Notation::Percent(PERCENTAGE));
        Some(Heap { ruleset: 2, ..heap })
    }
}
