//! The request that applying the subject makes, as a policy sees it.

use std::cell::OnceCell;

use serde_json::{Value as Json, json};

use crate::behavior::apiserver::cel::{Value, from_json, map_of, put, unknown};
use crate::behavior::apiserver::stored::{Admitted, as_admitted, with_defaults};
use crate::behavior::apiserver::{custom_resource, schema};
use crate::model::{Labels, api_group};
use crate::pointer::{PointerBuf, dotted};
use crate::scope::Scope;
use crate::{Kind, Object};

pub(super) struct Request<'s, 'a> {
    pub(super) scope: &'s Scope<'a>,
    pub(super) group: &'a str,
    pub(super) version: &'a str,
    pub(super) resource: String,
    /// Empty for an object outside namespaces.
    pub(super) namespace: &'a str,
    /// The parts that are slow to get, and that most objects never need.
    admitted: OnceCell<Option<Admitted>>,
    values: OnceCell<Option<[(&'static str, Value); 5]>>,
}

impl<'s, 'a> Request<'s, 'a> {
    /// `None` for what no policy sees.
    pub(super) fn new(scope: &'s Scope<'a>) -> Option<Self> {
        let id = scope.subject.id();
        let group = api_group(id.api_version());
        if group == "admissionregistration.k8s.io" && id.kind().contains("AdmissionPolicy") {
            return None;
        }
        let built_in = schema::resource(id.api_version(), id.kind());
        let known = built_in.map(|it| (it.plural.to_owned(), it.namespaced));
        let (resource, is_namespaced) = known
            .or_else(|| custom_resource::resource(scope))
            .unwrap_or_else(|| (usual_plural(id.kind()), true));
        Some(Self {
            scope,
            group,
            version: id.api_version().rsplit('/').next()?,
            resource,
            namespace: if is_namespaced { id.namespace() } else { "" },
            admitted: OnceCell::new(),
            values: OnceCell::new(),
        })
    }

    pub(super) fn operation(&self) -> &'static str {
        if self.scope.stored_document().is_some() { "UPDATE" } else { "CREATE" }
    }

    fn admitted(&self) -> Option<&Admitted> {
        let is_object = || self.scope.document().is_some_and(schema::is_sent_whole);
        self.admitted.get_or_init(|| is_object().then(|| as_admitted(self.scope))?).as_ref()
    }

    /// Those of the object, and then of the one that it replaces.
    pub(super) fn labels(&self) -> impl Iterator<Item = Labels> {
        let new = self.admitted().map(|it| it.value["metadata"]["labels"].clone());
        let old = self
            .scope
            .stored_document()
            .map(|it| it.at("/metadata/labels").map_or(Json::Null, |it| it.to_json()));
        [new, old].into_iter().flatten().map(|labels| {
            let pairs = labels.as_object().into_iter().flatten();
            pairs.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default())).collect()
        })
    }

    pub(super) fn namespace_object(&self) -> Option<&'a Object> {
        self.scope.find(Kind::Namespace, "", self.namespace)
    }

    /// The names that each expression sees, apart from `params` and `variables`.
    pub(super) fn values(&self) -> Option<&[(&'static str, Value); 5]> {
        let build = || {
            let old = self.scope.stored_document().map(|it| with_defaults(it, self.scope));
            Some([
                ("object", self.object(old.as_ref())?),
                ("oldObject", self.old_object(old.as_ref())),
                ("request", self.attributes()),
                ("namespaceObject", self.namespace_value()),
                ("authorizer", unknown("what the user may do (authorizer)", true)),
            ])
        };
        self.values.get_or_init(build).as_ref()
    }

    fn object(&self, old: Option<&Json>) -> Option<Value> {
        let Admitted { mut value, mut stand_ins } = self.admitted()?.clone();
        if let Some(old) = old {
            // An apply keeps what the server, and other tools, have put in the stored object.
            for field in std::mem::take(&mut stand_ins) {
                match old.pointer(&field).zip(PointerBuf::parse(&*field).ok()) {
                    Some((kept, field)) => drop(field.assign(&mut value, kept.clone())),
                    None => stand_ins.push(field),
                }
            }
            for holder in ["labels", "annotations"] {
                let keys = old["metadata"][holder].as_object().into_iter().flat_map(|it| it.keys());
                let fields = keys.map(|key| {
                    crate::pointer::pointer!["metadata", holder, key.as_str()].to_string()
                });
                stand_ins.extend(fields.filter(|field| value.pointer(field).is_none()));
            }
        }
        let mut object = from_json(&value);
        for field in &stand_ins {
            let stand_in = unknown(
                format!("{}, which the server sets", dotted(field)),
                value.pointer(field).is_some(),
            );
            let tokens: Vec<_> = seaworthy_document::pointer::tokens(field).collect();
            put(&mut object, &tokens, stand_in);
        }
        Some(object)
    }

    fn old_object(&self, old: Option<&Json>) -> Value {
        let Some(old) = old else { return Value::Null };
        let mut object = from_json(old);
        if self.scope.subject.kind == Kind::Secret {
            for key in ["data", "immutable"] {
                put(
                    &mut object,
                    &[key.into()],
                    unknown("a stored Secret, which is never read", false),
                );
            }
        }
        object
    }

    fn attributes(&self) -> Value {
        let id = self.scope.subject.id();
        let kind = json!({"group": self.group, "version": self.version, "kind": id.kind()});
        let resource =
            json!({"group": self.group, "version": self.version, "resource": self.resource});
        let mut known = json!({
            "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
            "name": id.name(), "operation": self.operation(), "dryRun": false,
        });
        let namespace =
            if self.scope.subject.kind == Kind::Namespace { id.name() } else { self.namespace };
        if !namespace.is_empty() {
            known["namespace"] = namespace.into();
        }
        let mut request = from_json(&known);
        for (key, what) in [
            ("userInfo", "who applies it"),
            ("options", "how it is applied"),
            ("uid", "the request"),
        ] {
            put(&mut request, &[key.into()], unknown(format!("{what} (request.{key})"), true));
        }
        request
    }

    fn namespace_value(&self) -> Value {
        if self.namespace.is_empty() {
            return Value::Null;
        }
        let host = self.scope.context.host;
        if let Some(document) = self.namespace_object().and_then(|it| host?.document(it)) {
            return from_json(&with_defaults(document.root(), self.scope));
        }
        let what = format!("Namespace {}, which is not in view", self.namespace);
        let metadata = [
            ("name", self.namespace.into()),
            ("labels", unknown(what.as_str(), true)),
            ("annotations", unknown(what.as_str(), false)),
        ];
        map_of([("metadata", map_of(metadata))])
    }
}

/// The name that nearly every CRD gives its resource.
fn usual_plural(kind: &str) -> String {
    let name = kind.to_lowercase();
    match name.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|it| name.ends_with(it)) => format!("{name}es"),
        _ => format!("{name}s"),
    }
}
