//! One Kubernetes object, reduced to what rules read.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use thin_vec::ThinVec;

use super::identity::identity_omits_namespace;
use super::{
    AdmissionPolicy, Autoscaler, Budget, Claim, ConfigMap, CsiDriver, CsiNode,
    CustomResourceDefinition, CustomWorkload, DocumentFinding, Field, FieldError, FlowSchema,
    Generated, Ingress, Kind, Labels, LimitRange, Node, ObjectId, PersistentVolume, PolicyBinding,
    PriorityClass, ResourceQuota, Route, RuntimeClass, Secret, Service, ServiceAccount, Setting,
    StorageClass, VerticalAutoscaler, WebhookConfiguration, Workload, api_group,
};
use crate::pointer::{Pointer, pointer};

/// A field that the API server could not decode.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// A JSON Pointer into the object.
    pub pointer: String,
    /// The field and the cause.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(pointer: String, cause: impl fmt::Display) -> Self {
        let field = crate::pointer::dotted(&pointer);
        let message =
            if field.is_empty() { cause.to_string() } else { format!("{field}: {cause}") };
        Self { pointer, message }
    }
}

/// What came of reading a document.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reading {
    /// `None` when the document has no `apiVersion` and `kind`. An object with problems still
    /// serves lookups, so that its neighbours are judged rightly, but is not itself checked.
    pub object: Option<Object>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub(crate) id: ObjectId,
    pub(crate) kind: Kind,
    pub(crate) labels: Labels,
    pub(crate) annotations: Labels,
    pub(crate) controller: Option<Box<ObjectId>>,
    pub(crate) spec: Spec,
    /// The objects that a controller generates for this one.
    pub(crate) generates: ThinVec<Generated>,
    /// `None` if there are none, as in most objects.
    pub(crate) document_faults: Option<Box<DocumentFaults>>,
    pub(crate) terminating: bool,
    /// It came from an API server, which has filled in its defaults.
    pub(crate) stored: bool,
    /// Reading it gave problems, so it serves lookups but is not checked.
    pub(crate) has_problems: bool,
    /// It has only a `generateName`, so each copy is a new object.
    pub(crate) unnamed: bool,
    /// Its manifest names no namespace, so where it lands depends on how it is applied.
    pub(crate) namespace_assumed: bool,
    /// The namespace that it was first given, if what it selects then showed another.
    pub(crate) fingerprint_namespace: Option<Box<super::CompactString>>,
    /// The file that it came from.
    pub(crate) path: Option<Arc<str>>,
    /// See [`Object::set_origin`].
    pub(crate) tag: u64,
}

/// What was found in the whole document while it was read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DocumentFaults {
    findings: Box<[DocumentFinding]>,
    field_errors: Box<[FieldError]>,
}

impl Object {
    /// Reduces a document to the model. `custom` is the config's entry for this kind, if it has
    /// one.
    pub(crate) fn from_document(
        root: seaworthy_document::Node<'_>,
        api_version: &str,
        kind: &str,
        custom: Option<CustomWorkload<'_>>,
    ) -> (Self, Vec<Problem>) {
        let problems = RefCell::default();
        let mut object =
            Self::read_fields((Field::new(root, &problems), root), api_version, kind, custom);
        let problems = problems.take();
        object.has_problems = !problems.is_empty();
        (object, problems)
    }

    fn read_fields(
        (root, node): (Field<'_>, seaworthy_document::Node<'_>),
        api_version: &str,
        kind_name: &str,
        custom: Option<CustomWorkload<'_>>,
    ) -> Self {
        // The config cannot redefine a kind that the model knows.
        let (kind, custom) = match Kind::of(api_group(api_version), kind_name) {
            Kind::Other if custom.is_some() => (Kind::CustomWorkload, custom),
            kind => (kind, None),
        };
        let metadata = root.get("metadata");
        let name = metadata.get("name").str().filter(|name| !name.is_empty());
        let namespace = if identity_omits_namespace(kind_name) {
            ""
        } else {
            metadata.get("namespace").str().unwrap_or("")
        };
        let generated = || metadata.get("generateName").str();
        let spec = root.get("spec");
        Self {
            id: ObjectId::new(
                api_version,
                kind_name,
                namespace,
                name.or_else(generated).unwrap_or_default(),
            ),
            kind,
            labels: Labels::read(metadata.get("labels")),
            annotations: Labels::read_annotations(metadata.get("annotations")),
            controller: read_controller(metadata, namespace).map(Box::new),
            spec: match kind {
                _ if kind.is_workload() => Workload::read(root, kind, custom).into(),
                Kind::PodDisruptionBudget => Budget::read(spec, api_version).into(),
                Kind::HorizontalPodAutoscaler => Autoscaler::read_hpa(spec).into(),
                Kind::ScaledObject => Autoscaler::read_keda(root).into(),
                Kind::Node => Node::read(root).into(),
                Kind::LimitRange => LimitRange::read(spec).into(),
                Kind::PersistentVolumeClaim => Claim::read(root).into(),
                Kind::Service => Service::read(spec).into(),
                Kind::Ingress => Ingress::read(spec).into(),
                Kind::ServiceAccount => ServiceAccount::read(root).into(),
                Kind::ConfigMap => ConfigMap::read(root).into(),
                Kind::FlowSchema => FlowSchema::read(spec).into(),
                Kind::PersistentVolume => PersistentVolume::read(root.lenient()).into(),
                Kind::StorageClass => StorageClass::read(root.lenient()).into(),
                Kind::CSIDriver => CsiDriver::read(spec.lenient()).into(),
                Kind::CSINode => CsiNode::read(spec.lenient()).into(),
                Kind::PriorityClass => PriorityClass::read(root.lenient()).into(),
                Kind::RuntimeClass => RuntimeClass::read(root.lenient()).into(),
                Kind::ResourceQuota => ResourceQuota::read(root.lenient()).into(),
                Kind::CustomResourceDefinition => {
                    CustomResourceDefinition::read(root.lenient(), node).into()
                }
                Kind::ValidatingAdmissionPolicy => AdmissionPolicy::read(root.lenient()).into(),
                Kind::ValidatingAdmissionPolicyBinding => {
                    PolicyBinding::read(root.lenient()).into()
                }
                Kind::Secret => Secret::read(root.lenient()).into(),
                Kind::VerticalPodAutoscaler => VerticalAutoscaler::read(spec.lenient()).into(),
                Kind::MutatingWebhookConfiguration | Kind::ValidatingWebhookConfiguration => {
                    WebhookConfiguration::read(root.lenient(), api_version).into()
                }
                _ => Route::read(root.lenient(), api_group(api_version), kind_name)
                    .map_or(Spec::Opaque, Spec::from),
            },
            generates: Generated::read_all(root.lenient(), api_group(api_version), kind_name),
            document_faults: None,
            terminating: metadata.get("deletionTimestamp").is_set(),
            stored: metadata.get("uid").is_set() && metadata.get("resourceVersion").is_set(),
            has_problems: false,
            unnamed: name.is_none(),
            namespace_assumed: false,
            fingerprint_namespace: None,
            path: None,
            tag: 0,
        }
    }

    pub(crate) fn set_document_faults(
        &mut self,
        findings: Box<[DocumentFinding]>,
        field_errors: Box<[FieldError]>,
    ) {
        let has_any = !findings.is_empty() || !field_errors.is_empty();
        self.document_faults = has_any.then(|| Box::new(DocumentFaults { findings, field_errors }));
    }

    /// What the rules over a whole document found while it was read.
    pub(crate) fn document_findings(&self) -> &[DocumentFinding] {
        self.document_faults.as_ref().map_or(&[], |faults| &faults.findings)
    }

    /// What an API server refuses in an object of a built-in kind, at any version.
    pub(crate) fn field_errors(&self) -> &[FieldError] {
        self.document_faults.as_ref().map_or(&[], |faults| &faults.field_errors)
    }

    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key)
    }

    /// The owner that manages this object.
    pub fn controller(&self) -> Option<&ObjectId> {
        self.controller.as_deref()
    }

    pub fn is_terminating(&self) -> bool {
        self.terminating
    }

    /// Puts a namespaced object that names no namespace into this one.
    pub fn default_namespace(&mut self, namespace: &str) {
        if self.id.namespace.is_empty() && !identity_omits_namespace(&self.id.kind) {
            self.id.namespace = namespace.into();
            self.namespace_assumed = true;
            if let Some(controller) = &mut self.controller {
                controller.namespace = namespace.into();
            }
        }
    }

    /// Says that an API server has defaulted this object, which silences the rules for files only.
    pub fn mark_stored(&mut self) {
        self.stored = true;
    }

    /// Says where the object is kept: a `/`-separated file path, by which the nearest of several
    /// objects with one identity is chosen, and a number of the caller's own to find its source by.
    pub fn set_origin(&mut self, path: Arc<str>, tag: u64) {
        self.path = Some(path);
        self.tag = tag;
    }

    /// The number given to [`Object::set_origin`].
    pub fn tag(&self) -> u64 {
        self.tag
    }

    pub(crate) fn path(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    /// This workload as a scale to `replicas` would leave it.
    #[doc(hidden)]
    pub fn scaled_to(&self, replicas: u32) -> Self {
        let mut scaled = self.clone();
        if let Spec::Workload(workload) = &mut scaled.spec {
            workload.replicas = Setting::Is(replicas);
        }
        scaled
    }

    /// The rule ids and families in `seaworthy/ignore`, each with the JSON Pointer of its
    /// annotation.
    #[doc(hidden)]
    pub fn ignore_annotations(&self) -> Vec<(String, &str)> {
        const KEY: &str = "seaworthy/ignore";
        let mut holders: SmallVec<[_; 2]> = smallvec![(Pointer::root(), &self.annotations)];
        // A Pod is its own template.
        if let Spec::Workload(workload) = &self.spec
            && self.kind != Kind::Pod
        {
            holders.push((&workload.template, &workload.pod.annotations));
        }
        let mut ignored = Vec::new();
        for (holder, annotations) in holders {
            let Some(names) = annotations.get(KEY) else { continue };
            let pointer = holder.concat(&pointer!["metadata", "annotations", KEY]);
            for name in names.split([',', ' ', '\n', '\t']).filter(|name| !name.is_empty()) {
                ignored.push((pointer.to_string(), name));
            }
        }
        ignored
    }

    /// The selector of a budget or Service.
    pub(crate) fn pod_selector(&self) -> Option<&super::Selector> {
        match &self.spec {
            Spec::Budget(budget) => budget.selector.as_ref(),
            Spec::Service(service) => service.selector.as_ref(),
            _ => None,
        }
    }

    /// The object with its typed part, if that is a `T`.
    pub(crate) fn downcast<T: Variant>(&self) -> Option<Of<'_, T>> {
        T::within(&self.spec).map(|spec| Of { object: self, spec })
    }
}

fn read_controller(metadata: Field<'_>, namespace: &str) -> Option<ObjectId> {
    let owner =
        metadata.get("ownerReferences").items().find(|owner| owner.get("controller").flag())?;
    let text = |key| owner.get(key).str().unwrap_or_default();
    Some(ObjectId::new(text("apiVersion"), text("kind"), namespace, text("name")))
}

/// An object together with its typed part.
pub(crate) struct Of<'a, T> {
    pub(crate) object: &'a Object,
    pub(crate) spec: &'a T,
}

impl<T> Clone for Of<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Of<'_, T> {}

impl<T> Deref for Of<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.spec
    }
}

impl<T> fmt::Display for Of<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object.id.fmt(formatter)
    }
}

/// A type that a [`Spec`] can hold.
pub(crate) trait Variant {
    fn within(spec: &Spec) -> Option<&Self>;
}

macro_rules! specs {
    ($($name:ident),*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) enum Spec {
            $($name(Box<$name>),)*
            /// The model keeps nothing of this kind but its metadata.
            Opaque,
        }

        $(impl Variant for $name {
            fn within(spec: &Spec) -> Option<&Self> {
                if let Spec::$name(inner) = spec { Some(inner) } else { None }
            }
        }

        impl From<$name> for Spec {
            fn from(inner: $name) -> Self {
                Self::$name(Box::new(inner))
            }
        })*
    };
}

specs!(
    Workload,
    Budget,
    Autoscaler,
    Node,
    LimitRange,
    Claim,
    Service,
    Ingress,
    ServiceAccount,
    ConfigMap,
    FlowSchema,
    PersistentVolume,
    StorageClass,
    CsiDriver,
    CsiNode,
    PriorityClass,
    RuntimeClass,
    ResourceQuota,
    CustomResourceDefinition,
    AdmissionPolicy,
    PolicyBinding,
    Secret,
    VerticalAutoscaler,
    WebhookConfiguration,
    Route
);
