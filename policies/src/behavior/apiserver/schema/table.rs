//! Reads `built_in.txt`, which `generate-schemas` writes from real API servers.
//!
//! The file has blocks with an empty line between them. The first lists the releases that were read,
//! and then each kind as `API_VERSION KIND PLURAL SCOPE TYPE`. Every other block is a type's name and
//! then each field as `NAME SHAPE`, with `[]` for a list and `{}` for a map. All are sorted. A line
//! may end with:
//!
//! | Word | Meaning |
//! |---|---|
//! | `since=N`, `until=N` | The first and last minor release that may have it |
//! | `keeps-zero` | A written `0`, `false` or `""` survives decoding |
//! | `absent=zero`, `absent=null` | What the server writes when it is left out |
//! | `enum=A,B` | The server refuses any other value |
//!
//! A type's fields are parsed when they are first needed, so that linting one file stays quick.

use std::sync::{LazyLock, OnceLock};

use super::Resource;
use crate::KubeVersion;
use crate::model::api_group;

pub(super) struct Table {
    pub(super) newest: u16,
    pub(super) kinds: Vec<BuiltInKind>,
    types: Vec<Type>,
}

pub(super) struct BuiltInKind {
    pub(super) api_version: &'static str,
    pub(super) name: &'static str,
    pub(super) resource: Resource,
    pub(super) releases: Releases,
    type_name: &'static str,
}

pub(super) struct Type {
    full_name: &'static str,
    lines: &'static str,
    fields: OnceLock<Box<[Field]>>,
}

pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) releases: Releases,
    pub(super) keeps_zero: bool,
    pub(super) when_absent: Absent,
    /// Empty when any value passes.
    pub(super) values: Box<[&'static str]>,
}

#[derive(Clone, Copy)]
pub(super) struct Releases {
    pub(super) since: Option<u16>,
    pub(super) until: Option<u16>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Absent {
    Nothing,
    Zero,
    Null,
}

pub(super) enum Shape {
    Any,
    Bool,
    Bytes,
    Int32,
    Int64,
    IntOrString,
    Number,
    Quantity,
    String,
    Time,
    Object(&'static Type),
    List(Box<Shape>),
    Map(Box<Shape>),
}

impl Table {
    pub(super) fn get() -> &'static Self {
        static TABLE: LazyLock<Table> =
            LazyLock::new(|| Table::parse(include_str!("built_in.txt")));
        &TABLE
    }

    fn parse(text: &'static str) -> Self {
        let mut blocks = text.split("\n\n");
        let mut head = blocks.next().unwrap_or_default().lines().skip(1);
        let newest = head.next().and_then(|line| line.rsplit(' ').next()?.parse().ok());
        let mut types = Vec::new();
        for block in blocks {
            let (full_name, lines) = block.split_once('\n').unwrap_or((block, ""));
            types.push(Type { full_name, lines, fields: OnceLock::new() });
        }
        let kinds = head.map(BuiltInKind::parse).collect();
        Self { newest: newest.expect("the table lists its releases"), kinds, types }
    }

    pub(super) fn kind(&self, api_version: &str, name: &str) -> Option<&BuiltInKind> {
        let found =
            self.kinds.binary_search_by_key(&(api_version, name), |it| (it.api_version, it.name));
        Some(&self.kinds[found.ok()?])
    }

    fn named(&self, full_name: &str) -> &Type {
        let found = self.types.binary_search_by_key(&full_name, |it| it.full_name);
        &self.types[found.expect("the table has each type that it names")]
    }
}

impl BuiltInKind {
    fn parse(line: &'static str) -> Self {
        let mut words = line.split(' ');
        let [api_version, name, plural, scope, type_name] =
            std::array::from_fn(|_| words.next().unwrap_or_default());
        let resource = Resource { plural, namespaced: scope == "namespaced" };
        Self { api_version, name, resource, type_name, releases: Releases::parse(line) }
    }

    pub(super) fn group(&self) -> &'static str {
        api_group(self.api_version)
    }

    pub(super) fn root_type(&self) -> &'static Type {
        Table::get().named(self.type_name)
    }
}

impl Type {
    pub(super) fn object_meta() -> &'static Self {
        Table::get().named("meta.v1.ObjectMeta")
    }

    /// As the API reference has it, such as `PodSpec`.
    pub(super) fn name(&self) -> &'static str {
        self.full_name.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| self.lines.lines().map(Field::parse).collect())
    }

    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        let fields = self.fields();
        Some(&fields[fields.binary_search_by_key(&name, |field| field.name).ok()?])
    }
}

impl Field {
    fn parse(line: &'static str) -> Self {
        // A value of an enum may hold a space, so those come last.
        let (line, values) = line.split_once(" enum=").unwrap_or((line, ""));
        let mut words = line.split(' ');
        let [name, shape] = std::array::from_fn(|_| words.next().unwrap_or_default());
        Self {
            name,
            shape: Shape::parse(shape),
            releases: Releases::parse(line),
            keeps_zero: words.any(|word| word == "keeps-zero"),
            when_absent: match setting(line, "absent") {
                Some("zero") => Absent::Zero,
                Some(_) => Absent::Null,
                None => Absent::Nothing,
            },
            values: values.split_terminator(',').collect(),
        }
    }
}

impl Releases {
    fn parse(line: &str) -> Self {
        let [since, until] = ["since", "until"].map(|key| setting(line, key)?.parse().ok());
        Self { since, until }
    }

    pub(super) fn include(self, version: KubeVersion) -> bool {
        (self.since.unwrap_or(0)..=self.until.unwrap_or(u16::MAX)).contains(&version.number())
    }
}

impl Shape {
    fn parse(text: &str) -> Self {
        if let Some(item) = text.strip_prefix("[]") {
            return Self::List(Box::new(Self::parse(item)));
        }
        if let Some(value) = text.strip_prefix("{}") {
            return Self::Map(Box::new(Self::parse(value)));
        }
        match text {
            "any" => Self::Any,
            "bool" => Self::Bool,
            "bytes" => Self::Bytes,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "int-or-string" => Self::IntOrString,
            "number" => Self::Number,
            "quantity" => Self::Quantity,
            "string" => Self::String,
            "time" => Self::Time,
            name => Self::Object(Table::get().named(name)),
        }
    }
}

/// The value of `key=value` in a line.
fn setting<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_and_field_of_the_table_can_be_found() {
        let table = Table::get();
        assert!(table.kinds.len() > 100);
        for kind in &table.kinds {
            let found = table.kind(kind.api_version, kind.name).expect("the kinds are sorted");
            assert!(found.root_type().field("metadata").is_some(), "{}", kind.name);
        }
        for of_type in &table.types {
            for field in of_type.fields() {
                assert!(of_type.field(field.name).is_some(), "{} is not sorted", of_type.full_name);
            }
        }
    }

    #[test]
    fn the_default_version_is_known() {
        assert!(KubeVersion::default().number() <= Table::get().newest);
    }
}
