//! Reading a document.

use std::fmt;

use crate::pointer;
use crate::tree::{Content, Document, children};

/// One place in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) document: &'a Document,
    pub(crate) index: usize,
}

/// What a [`Node`] holds. Containers are read with [`Node::items`] and [`Node::entries`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a str),
    Seq,
    Map,
}

impl<'a> Node<'a> {
    pub fn value(self) -> Value<'a> {
        match self.content() {
            Content::Null => Value::Null,
            Content::Bool(flag) => Value::Bool(flag),
            Content::Int(int) => Value::Int(int),
            Content::Float(float) => Value::Float(float),
            Content::Str(text) => Value::Str(text.of(&self.document.text)),
            Content::Seq { .. } => Value::Seq,
            Content::Map { .. } => Value::Map,
        }
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self.value() {
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The value under `key`, if this is a map that has it. A written `null` is `Some`.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        let Document { slots, text } = self.document;
        self.children_if(matches!(self.content(), Content::Map { .. }))
            .find(|child| slots[child.index].key.is(text, key))
    }

    /// A map's entries in written order, each key once. Empty for anything else.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Node<'a>)> + Clone {
        let is_map = matches!(self.content(), Content::Map { .. });
        self.children_if(is_map).map(|child| (child.key(), child))
    }

    /// A list's items. Empty for anything else.
    pub fn items(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.children_if(matches!(self.content(), Content::Seq { .. }))
    }

    /// Follows an RFC 6901 JSON Pointer down from this node.
    pub fn at(self, pointer: &str) -> Option<Node<'a>> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return None;
        }
        pointer::tokens(pointer).try_fold(self, |node, token| node.child(&token))
    }

    /// This node's JSON Pointer from the root. Finding it takes a search from the root, which is
    /// too slow to do for every node.
    pub fn pointer(self) -> String {
        let slots = &self.document.slots;
        let mut path = String::new();
        let mut current = self.document.root();
        while let Some((position, child)) = current
            .children_if(current.index != self.index)
            .enumerate()
            .find(|(_, child)| self.index < child.index + slots[child.index].size())
        {
            match current.content() {
                Content::Map { .. } => pointer::push(&mut path, child.key()),
                _ => pointer::push(&mut path, &position.to_string()),
            }
            current = child;
        }
        path
    }

    pub fn to_json(self) -> serde_json::Value {
        match self.value() {
            Value::Null => serde_json::Value::Null,
            Value::Bool(flag) => flag.into(),
            Value::Int(int) => int.into(),
            Value::Float(float) => float.into(),
            Value::Str(text) => text.into(),
            Value::Seq => self.items().map(Node::to_json).collect(),
            Value::Map => self.entries().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }

    /// The child that one unescaped step of a JSON Pointer names.
    pub(crate) fn child(self, token: &str) -> Option<Node<'a>> {
        match self.content() {
            Content::Seq { .. } => self.items().nth(token.parse().ok()?),
            _ => self.get(token),
        }
    }

    fn content(self) -> Content {
        self.document.slots[self.index].content
    }

    fn key(self) -> &'a str {
        self.document.slots[self.index].key.of(&self.document.text)
    }

    fn children_if(self, wanted: bool) -> impl Iterator<Item = Node<'a>> + Clone {
        let document = self.document;
        children(&document.slots, self.index)
            .take_while(move |_| wanted)
            .map(move |index| Node { document, index })
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.to_json())
    }
}
