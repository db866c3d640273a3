//! The names that a server knows. It refuses to store an expression that uses any other.

use std::borrow::Cow;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr};

use super::macros::split_arguments;
use super::{PARSER_FAILED, Program};
use crate::KubeVersion;
use crate::behavior::apiserver::schema::newest_version;

/// Functions and macros, by the minor version that added them. A server takes them in a new
/// expression only from the version after that.
const FUNCTIONS: &[(u16, &str)] = &[
    (
        0,
        "all bool bytes contains double duration dyn endsWith exists exists_one filter has int map",
    ),
    (0, "matches size startsWith string timestamp type uint getDate getDayOfMonth getDayOfWeek"),
    (0, "getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth getSeconds"),
    (0, "charAt indexOf join lastIndexOf lowerAscii replace split substring trim upperAscii"),
    (0, "find findAll isSorted max min sum"),
    (0, "url isURL getEscapedPath getHost getHostname getPort getQuery getScheme"),
    (27, "allowed check error errored group name namespace path reason resource serviceAccount"),
    (27, "subresource"),
    (28, "quantity isQuantity add asApproximateFloat asInteger compareTo isGreaterThan isInteger"),
    (28, "isLessThan sign sub optional.of optional.none optional.ofNonZeroValue optional.unwrap"),
    (28, "hasValue optFlatMap optMap or orValue value unwrapOpt first last"),
    (29, "format strings.quote sets.contains sets.equivalent sets.intersects"),
    (30, "ip isIP ip.isCanonical family isGlobalUnicast isLinkLocalMulticast isLinkLocalUnicast"),
    (30, "isLoopback isUnspecified cidr isCIDR containsCIDR containsIP masked prefixLength"),
    (
        31,
        "fieldSelector labelSelector validate format.named format.byte format.date format.datetime",
    ),
    (
        31,
        "format.dns1035Label format.dns1035LabelPrefix format.dns1123Label format.dns1123LabelPrefix",
    ),
    (31, "format.dns1123Subdomain format.dns1123SubdomainPrefix format.labelValue"),
    (31, "format.qualifiedName format.uri format.uuid"),
    (TWO_VARIABLES, "existsOne transformList transformMap transformMapEntry"),
    (33, "semver isSemver major minor patch"),
    (34, "distinct flatten lists.range reverse slice sort sortBy"),
];

const TWO_VARIABLES: u16 = 32;

const NAMESPACES: [&str; 9] =
    ["base64", "cel", "format", "ip", "lists", "math", "optional", "sets", "strings"];

/// Why an expression cannot be run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rejection {
    /// It continues a sentence that starts with the expression.
    pub(crate) cause: String,
    /// The server would not store it. Otherwise it is only beyond what is known here.
    pub(crate) is_certain: bool,
}

/// What an expression may refer to.
pub(crate) struct Declarations<'a> {
    pub(crate) version: KubeVersion,
    pub(crate) names: Vec<&'a str>,
    pub(crate) variables: Vec<&'a str>,
}

impl Program {
    /// Whether it is only a field of an object. A server does not know such a field's type, and so
    /// takes it neither for a test nor for a message.
    pub(crate) fn is_untyped_field(&self) -> bool {
        let Ok(IdedExpr { expr: Expr::Select(outermost), .. }) = &self.tree else { return false };
        let mut operand = &outermost.operand.expr;
        while let Expr::Select(select) = operand {
            operand = &select.operand.expr;
        }
        matches!(operand, Expr::Ident(name) if ["object", "oldObject", "params"].contains(&name.as_str()))
    }
}

impl<'a> Declarations<'a> {
    pub(crate) fn check(&mut self, program: &'a Program) -> Result<(), Rejection> {
        match &program.tree {
            Ok(tree) => self.walk(tree),
            Err(error) => {
                // The parser here allows less nesting than a server's.
                let is_certain = !error.contains("ecursion") && error != PARSER_FAILED;
                Err(Rejection { cause: format!("does not parse: {error}"), is_certain })
            }
        }
    }

    fn walk(&mut self, tree: &'a IdedExpr) -> Result<(), Rejection> {
        match &tree.expr {
            Expr::Ident(name) if self.names.contains(&name.as_str()) || is_type_name(name) => {
                Ok(())
            }
            Expr::Ident(name) if ["google", "kubernetes", "net"].contains(&name.as_str()) => Ok(()),
            Expr::Ident(name) => Err(self.undeclared(name)),
            Expr::Select(select) => {
                let is_variable =
                    matches!(&select.operand.expr, Expr::Ident(it) if it == "variables");
                self.walk(&select.operand)?;
                if is_variable && !self.variables.contains(&select.field.as_str()) {
                    let cause =
                        format!("uses variables.{}, which is not set above it", select.field);
                    return Err(Rejection { cause, is_certain: true });
                }
                Ok(())
            }
            Expr::Call(call) => self.walk_call(call),
            Expr::List(list) => list.elements.iter().try_for_each(|it| self.walk(it)),
            Expr::Map(map) => map.entries.iter().try_for_each(|entry| match &entry.expr {
                EntryExpr::MapEntry(it) => self.walk(&it.key).and_then(|()| self.walk(&it.value)),
                EntryExpr::StructField(it) => self.walk(&it.value),
            }),
            _ => Ok(()),
        }
    }

    fn walk_call(&mut self, call: &'a CallExpr) -> Result<(), Rejection> {
        let (name, target) = function_name(call, |name| self.names.contains(&name));
        let (bound, bodies) = split_arguments(call).unwrap_or((Vec::new(), &call.args));
        if name.starts_with(|it: char| it.is_ascii_alphabetic()) {
            let row = FUNCTIONS.iter().find(|(_, names)| names.split(' ').any(|it| it == name));
            let Some((since, _)) = row else { return Err(self.undeclared(&name)) };
            // Upstream's manual shows this as a member, and its server has it only as a function.
            if name == "sign" && target.is_some() {
                return Err(self.undeclared("sign as a member"));
            }
            let since = if bound.len() == 2 { TWO_VARIABLES.max(*since) } else { *since };
            if self.version.number() <= since {
                let cause = format!("uses {name}, which needs Kubernetes 1.{}", since + 1);
                return Err(Rejection { cause, is_certain: true });
            }
        }
        target.map_or(Ok(()), |target| self.walk(target))?;
        let outer = self.names.len();
        self.names.extend(bound);
        let outcome = bodies.iter().try_for_each(|argument| self.walk(argument));
        self.names.truncate(outer);
        outcome
    }

    fn undeclared(&self, name: &str) -> Rejection {
        let cause = format!("uses {name}, which is not declared there");
        Rejection { cause, is_certain: self.version <= newest_version() }
    }
}

/// The function's full name, such as `sets.contains`, and what it is called on.
pub(super) fn function_name(
    call: &CallExpr,
    is_bound: impl Fn(&str) -> bool,
) -> (Cow<'_, str>, Option<&IdedExpr>) {
    match call.target.as_deref() {
        Some(IdedExpr { expr: Expr::Ident(name), .. })
            if NAMESPACES.contains(&name.as_str()) && !is_bound(name) =>
        {
            (format!("{name}.{}", call.func_name).into(), None)
        }
        target => (call.func_name.as_str().into(), target),
    }
}

pub(super) fn is_type_name(name: &str) -> bool {
    let types = "bool bytes double dyn int list map null_type optional_type string type uint";
    types.split(' ').any(|it| it == name)
}
