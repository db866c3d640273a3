//! Parses a Go template, and finds the functions that it calls.

use std::collections::BTreeSet;

use gotmpl::parse::{BranchNode, CommandNode, Expr, ListNode, Node, Parser, PipeNode};

use super::{invalid, limits, unsupported};
use crate::report::NotChecked;

/// The function that every printed value goes through, since the engine prints large floats
/// unlike Go. No template can spell this name.
pub(super) const SHOW: &str = "show value";
/// The engine limits other nesting, but a long chain of `else if` would overflow its stack.
const MAX_CHAINED_BRANCHES: usize = 64;

pub(super) struct Parsed {
    pub(super) tree: ListNode,
    pub(super) functions: BTreeSet<String>,
}

pub(super) fn parse(source: &str) -> Result<Parsed, NotChecked> {
    limits::check_size(source.len())?;
    let after_else = source.split("else").skip(1).map(str::trim_start);
    let chained = after_else.filter(|rest| rest.starts_with("if") || rest.starts_with("with"));
    if chained.count() > MAX_CHAINED_BRANCHES {
        let message = format!("a template passes the limit of {MAX_CHAINED_BRANCHES} `else if`");
        return Err(unsupported(message));
    }
    let mut tree = parse_tree(source)?;
    let mut functions = BTreeSet::new();
    visit_list(&mut tree, &mut functions)?;
    Ok(Parsed { tree, functions })
}

fn parse_tree(source: &str) -> Result<ListNode, NotChecked> {
    match Parser::new(source, "{{", "}}").and_then(Parser::parse) {
        Ok((tree, _)) => Ok(tree),
        Err(error) => Err(invalid(format!("a Go template fails: {:.200}", error.to_string()))),
    }
}

fn visit_list(list: &mut ListNode, functions: &mut BTreeSet<String>) -> Result<(), NotChecked> {
    for node in &mut list.nodes {
        match node {
            Node::List(list) => visit_list(list, functions)?,
            Node::Action(action) => {
                if action.pipe.decl.is_empty() {
                    let args = vec![Expr::Identifier(action.pos, SHOW.into())];
                    action.pipe.commands.push(CommandNode { pos: action.pos, args });
                }
                visit_pipe(&action.pipe, functions);
            }
            Node::If(branch) | Node::With(branch) => visit_branch(branch, functions)?,
            Node::Range(branch) => {
                // The time is checked when a value is printed, which a loop need never do.
                branch.body.nodes.splice(..0, parse_tree(r#"{{""}}"#)?.nodes);
                visit_branch(branch, functions)?;
            }
            // Templates that call each other can take forever without a loop or any output.
            Node::Template(_) => {
                return Err(unsupported("the actions `template` and `block` are not supported"));
            }
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    Ok(())
}

fn visit_branch(
    branch: &mut BranchNode,
    functions: &mut BTreeSet<String>,
) -> Result<(), NotChecked> {
    visit_pipe(&branch.pipe, functions);
    for body in [&mut branch.body].into_iter().chain(&mut branch.else_body) {
        visit_list(body, functions)?;
    }
    Ok(())
}

fn visit_pipe(pipe: &PipeNode, functions: &mut BTreeSet<String>) {
    for mut expression in pipe.commands.iter().flat_map(|command| &command.args) {
        while let Expr::Chain(_, start, _) = expression {
            expression = start;
        }
        match expression {
            Expr::Identifier(_, name) => drop(functions.insert(name.to_string())),
            Expr::Pipe(_, pipe) => visit_pipe(pipe, functions),
            _ => {}
        }
    }
}
