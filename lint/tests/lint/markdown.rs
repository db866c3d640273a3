//! `--format markdown`, read back by a CommonMark parser.

use pulldown_cmark::{Event, Options, Parser, Tag};
use seaworthy_builders::yaml::{blocking, deployment};

use crate::project::{Project, assert_has};

#[test]
fn a_report_reads_worst_first() {
    let project = Project::of(&[
        ("a.yaml", &deployment("web", 2)),
        ("b.yaml", &blocking("web")),
        ("c.yaml", "apiVersion: v1\nkind: ["),
    ]);
    insta::assert_snapshot!(project.run("lint --format markdown").stdout);
}

#[test]
fn users_text_stays_text() {
    for text in [
        "<img src=x>",
        "[a](http://example.com) ![b](c)",
        "`` ` **a** _b_ ~~c~~ $d$ \\",
        "@team #1 :tada: www.example.com",
        "a\n\n# b\n| c |\n---",
        "</code>&lt;<!--",
    ] {
        let name = serde_json::to_string(text).unwrap();
        let manifest = deployment("web", 2).replace("name: web", &format!("name: {name}"));
        let project =
            Project::of(&[("a.yaml", &manifest.replace("name: app", &format!("name: {name}")))]);
        let page = project.run("lint --format markdown").stdout;
        let (mut shown, mut headings, mut is_code) = (String::new(), 0, false);
        for event in Parser::new_ext(&page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::InlineHtml(tag) if matches!(&*tag, "<code>" | "</code>") => {
                    is_code = !is_code
                }
                Event::Code(code) => shown += &code,
                Event::Text(words) => {
                    assert!(
                        is_code || !words.contains(['@', '#']) && !words.contains("www."),
                        "{page}"
                    );
                    shown += &words;
                }
                Event::Start(Tag::Heading { .. }) => headings += 1,
                Event::Start(Tag::Paragraph | Tag::List(None) | Tag::Item | Tag::Strong)
                | Event::End(_) => {}
                other => panic!("{other:?} in\n{page}"),
            }
        }
        assert_eq!(headings, 2, "{page}");
        assert_has(&shown, &seaworthy_policies::inert(text));
    }
}

#[test]
fn a_large_report_fits_a_comment_and_keeps_the_worst() {
    let many: Vec<_> = (0..600).map(|number| deployment(&format!("app-{number}"), 2)).collect();
    let project = Project::of(&[("a.yaml", &many.join("---\n")), ("z.yaml", &blocking("app-9"))]);
    let page = project.run("lint --format markdown").stdout;
    assert!(page.len() < 65_536);
    assert_has(&page, "pdb-blocks-eviction");
    let listed = page.matches("\n- **").count();
    assert!(listed > 100);
    let all = project.run("lint --format json").list("findings").len();
    assert_has(&page, &format!("**{} more findings did not fit", all - listed));
}
