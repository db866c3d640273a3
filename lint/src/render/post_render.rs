//! Passes a chart's output through Kustomize, as Flux's post-renderers do.

use seaworthy_document::yaml::Source;
use seaworthy_policies::unstable::HELM_HOOK;
use serde_json::Value;

use super::failure::{Failure, kustomize_reason};
use super::job::Job;
use super::templates::SOURCE_MARK;
use super::tree::Tree;
use super::{Renderer, kustomize};

pub(super) fn apply(
    renderer: &Renderer<'_>,
    kustomizations: &[Value],
    mut output: Vec<u8>,
) -> Result<Vec<u8>, Failure> {
    for kustomization in kustomizations {
        let text = String::from_utf8_lossy(&output);
        // Each part starts with the name of its template.
        let parts: Vec<_> = text.split(SOURCE_MARK).skip(1).collect();
        let built = match build(renderer, kustomization, &parts) {
            // Hooks of different phases may share a name, which Kustomize refuses.
            Err(failure) if failure.message.contains("already registered id") => {
                let (hooks, others): (Vec<_>, Vec<_>) =
                    parts.iter().partition(|part| part.contains(HELM_HOOK));
                let hooks: String =
                    hooks.iter().flat_map(|hook| ["\n---", SOURCE_MARK, *hook]).collect();
                build(renderer, kustomization, &others)? + &hooks
            }
            built => built?,
        };
        output = built.into_bytes();
    }
    Ok(output)
}

/// Kustomize drops comments. Each part therefore gets a file of its own, and an object's origin
/// annotation then tells which comment to put back before it.
fn build(renderer: &Renderer<'_>, fields: &Value, parts: &[&str]) -> Result<String, Failure> {
    if parts.is_empty() {
        return Ok(String::new());
    }
    let mut tree = Tree::default();
    let mut resources = Vec::new();
    for (number, part) in parts.iter().enumerate() {
        tree.insert(format!("{number}.yaml"), format!("# {part}"));
        resources.push(format!("{number}.yaml"));
    }
    let mut fields = fields.as_object().cloned().unwrap_or_default();
    fields.insert("resources".into(), resources.into());
    fields.insert("buildMetadata".into(), vec!["originAnnotations"].into());
    tree.insert("kustomization.yaml", Value::Object(fields).to_string());

    let program = kustomize::program(renderer)?;
    let job = Job {
        programs: &[program],
        tree: &tree,
        command: &|root| kustomize::command(program, root),
        is_self_contained: true,
        is_refusal: |_| false,
    };
    let output = job.run(renderer);
    let output =
        output.map_err(|error| Failure::of_process("a post-renderer", &error, kustomize_reason))?;
    let output = Source::decode(output).map_err(|error| Failure::broken(error.message))?;
    let mut text = String::new();
    for part in output.parts() {
        let template = template_of(&output, part, parts).unwrap_or_default();
        let object = &output.text()[output.part_range(part)];
        let object = object.strip_prefix("---\n").unwrap_or(object);
        text.extend(["---", SOURCE_MARK, template, "\n", object]);
    }
    Ok(text)
}

fn template_of<'a>(output: &Source, part: u32, parts: &[&'a str]) -> Option<&'a str> {
    let document = output.parse(part).pop()?.1.ok()?;
    let origin = kustomize::origin(document.root())?;
    let number: usize = origin.strip_suffix(".yaml")?.parse().ok()?;
    parts.get(number)?.lines().next()
}
