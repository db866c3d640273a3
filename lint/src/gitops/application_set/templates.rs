//! Fills in parameters, in Argo CD's default style or as Go templates.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use gotmpl::{MissingKey, Template, TemplateError};
use serde_json::{Map, Value};

use super::functions::Functions;
use super::limits::{self, Budget, MAX_RANGE_TURNS};
use super::row::Row;
use super::{go_syntax, go_value, invalid, unsupported};
use crate::gitops::json::{entries, items, text};
use crate::report::NotChecked;

const TREE_NAME: &str = "template";

/// The template style and options of one set.
pub(super) struct Templates {
    is_go: bool,
    missing_key: MissingKey,
    functions: Arc<Functions>,
    /// By text, and by whether a missing key is an error.
    parsed: RefCell<HashMap<(String, bool), Rc<Template>>>,
}

impl Templates {
    pub(super) fn new(spec: &Value) -> Result<Self, NotChecked> {
        let is_go = spec["goTemplate"] == true;
        let mut missing_key = MissingKey::default();
        let options = if is_go { items(spec, "/goTemplateOptions") } else { &[] };
        for option in options.iter().map(|option| text(option, "")) {
            let known = option.strip_prefix("missingkey=").and_then(|value| value.parse().ok());
            missing_key =
                known.ok_or_else(|| invalid(format!("`{option}` is no Go template option")))?;
        }
        Ok(Self { is_go, missing_key, functions: Arc::default(), parsed: RefCell::default() })
    }

    pub(super) fn is_go(&self) -> bool {
        self.is_go
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.functions.budget
    }

    pub(super) fn scope<'a>(&'a self, row: &'a Row) -> Result<Scope<'a>, NotChecked> {
        self.budget().spend(row.size())?;
        Ok(Scope { templates: self, row, data: go_value::from_json_map(&row.parameters) })
    }

    /// Adds a generator's `values`, which may use the row's other parameters but not each other.
    pub(super) fn add_values(&self, row: &mut Row, values: &Value) -> Result<(), NotChecked> {
        if entries(values, "").next().is_none() {
            return Ok(());
        }
        let scope = self.scope(row)?;
        let mut rendered = Map::new();
        for (key, value) in entries(values, "") {
            if !value.is_string() && !value.is_null() {
                return Err(invalid(format!("`{key}` in a generator's `values` is no string")));
            }
            rendered.insert(key.clone(), scope.render(text(value, ""))?.into());
        }
        if self.is_go {
            row.set("values", rendered);
            row.string_maps.insert("values");
            return Ok(());
        }
        for (key, value) in rendered {
            row.set(format!("values.{key}"), value);
        }
        Ok(())
    }

    fn parse(&self, source: &str, is_strict: bool) -> Result<Rc<Template>, TemplateError> {
        let key = (source.to_owned(), is_strict);
        if let Some(template) = self.parsed.borrow().get(&key) {
            return Ok(template.clone());
        }
        let parsed = self.functions.allow(go_syntax::parse(source))?;
        let template = Template::new("")
            .missing_key(if is_strict { MissingKey::Error } else { MissingKey::Invalid })
            .max_range_iters(MAX_RANGE_TURNS)
            .funcs(self.functions.named(parsed.functions))
            .add_parse_tree(TREE_NAME, parsed.tree);
        let template = Rc::new(template);
        self.parsed.borrow_mut().insert(key, template.clone());
        Ok(template)
    }

    fn explain(&self, error: &TemplateError) -> NotChecked {
        match error {
            TemplateError::RangeIterLimit => {
                unsupported(format!("a template passes the limit of {MAX_RANGE_TURNS} loop turns"))
            }
            _ => {
                let failed = || invalid(format!("a Go template fails: {:.200}", error.to_string()));
                self.functions.take_refusal().unwrap_or_else(failed)
            }
        }
    }
}

/// One row, ready to be filled in.
pub(super) struct Scope<'a> {
    templates: &'a Templates,
    row: &'a Row,
    data: gotmpl::Value,
}

impl Scope<'_> {
    /// Renders each string by itself, keys included. Like Argo CD, it drops a map's null values.
    pub(super) fn render_all(&self, value: &Value) -> Result<Value, NotChecked> {
        self.templates.budget().spend(go_value::BYTES_PER_VALUE)?;
        Ok(match value {
            _ if self.row.parameters.is_empty() => value.clone(),
            Value::String(source) => self.render(source)?.into(),
            Value::Array(items) => {
                items.iter().map(|item| self.render_all(item)).collect::<Result<_, _>>()?
            }
            Value::Object(map) => {
                let mut rendered = Map::new();
                for (key, value) in map.iter().filter(|(_, value)| !value.is_null()) {
                    rendered.insert(self.render(key)?, self.render_all(value)?);
                }
                rendered.into()
            }
            other => other.clone(),
        })
    }

    /// Renders those of a generator's `values` that need only this row. The others wait for the
    /// generator's own parameters.
    pub(super) fn render_known(&self, values: &Value) -> Result<Value, NotChecked> {
        let mut rendered = Map::new();
        for (key, value) in entries(values, "") {
            let value = match value.as_str() {
                Some(source) if self.templates.is_go => match self.execute(source, true) {
                    Ok(output) => output.into(),
                    Err(TemplateError::MissingKey { .. }) => value.clone(),
                    Err(TemplateError::Exec(cause)) if cause.contains("evaluate field") => {
                        value.clone()
                    }
                    Err(error) => return Err(self.templates.explain(&error)),
                },
                _ => self.render_all(value)?,
            };
            rendered.insert(key.clone(), value);
        }
        Ok(rendered.into())
    }

    pub(super) fn render(&self, source: &str) -> Result<String, NotChecked> {
        self.templates.budget().spend(source.len())?;
        if !source.contains("{{") {
            return Ok(source.to_owned());
        }
        if !self.templates.is_go {
            return self.replace_tags(source);
        }
        let is_strict = self.templates.missing_key == MissingKey::Error;
        self.execute(source, is_strict).map_err(|error| self.templates.explain(&error))
    }

    /// The default style. A tag that names no parameter stays as it is written.
    fn replace_tags(&self, source: &str) -> Result<String, NotChecked> {
        let mut output = String::new();
        let mut rest = source;
        while let Some((before, inside)) = rest.split_once("{{")
            && let Some((tag, after)) = inside.split_once("}}")
        {
            match self.row.parameters.get(tag.trim()).and_then(Value::as_str) {
                Some(value) => output.extend([before, value]),
                None => output.extend([before, "{{", tag, "}}"]),
            }
            limits::check_size(output.len())?;
            rest = after;
        }
        self.templates.budget().spend(output.len())?;
        Ok(output + rest)
    }

    fn execute(&self, source: &str, is_strict: bool) -> Result<String, TemplateError> {
        let functions = &self.templates.functions;
        let template = self.templates.parse(source, is_strict)?;
        let mut data = self.data.clone();
        if !is_strict && self.templates.missing_key == MissingKey::ZeroValue {
            data = self.with_empty_strings(source);
        }
        let string_maps =
            self.row.string_maps.iter().filter_map(|name| {
                name.split('.').try_fold(&data, |map, key| map.field(key)).cloned()
            });
        functions.start(string_maps.collect());
        let mut output = Output { text: String::new(), functions };
        template.execute_template_fmt(&mut output, TREE_NAME, &data)?;
        functions.allow(functions.spend(0))?;
        Ok(output.text)
    }

    /// With `missingkey=zero`, a field that a map of strings lacks is an empty string. The engine
    /// has no such maps, so this adds the fields that `source` names.
    fn with_empty_strings(&self, source: &str) -> gotmpl::Value {
        let mut parameters = Value::Object(self.row.parameters.clone());
        for name in &self.row.string_maps {
            let pointer = format!("/{}", name.replace('.', "/"));
            let Some(Value::Object(map)) = parameters.pointer_mut(&pointer) else { continue };
            for after in source.split(&format!(".{name}.")).skip(1) {
                let key = after.split(|next: char| !next.is_alphanumeric() && next != '_').next();
                map.entry(key.unwrap_or_default()).or_insert_with(|| "".into());
            }
        }
        go_value::from_json(&parameters)
    }
}

struct Output<'a> {
    text: String,
    functions: &'a Functions,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let checked = limits::check_size(self.text.len() + piece.len())
            .and_then(|()| self.functions.spend(piece.len()));
        self.functions.allow(checked).map_err(|_| fmt::Error)?;
        self.text.push_str(piece);
        Ok(())
    }
}
