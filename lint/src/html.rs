//! The shell of an HTML report: one file that needs no script, font or network.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use seaworthy_policies::inert;

/// Lets the page use its own styles and nothing else, whatever text ends up in it.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A whole page headed by `title`. `style` is the report's own CSS, added to the shared sheet.
pub(crate) fn page(title: &str, style: &'static str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                title { (title) " · Seaworthy" }
                style { (PreEscaped(include_str!("html.css"))) (PreEscaped(style)) }
            }
            body {
                main { h1 { (title) } (body) }
                footer { "Seaworthy " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    // Markup is escaped already, but a character such as U+202E would still reorder the text.
    Vec::from_iter(page.into_string().split('\n').map(inert)).join("\n")
}
