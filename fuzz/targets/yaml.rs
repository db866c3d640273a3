//! Any bytes. Both ways of parsing agree, and every span lies in its part.
#![no_main]

use seaworthy_document::unstable::{parse_for_checks, without_descriptions};
use seaworthy_document::yaml::{Error, Located, Place, Source, read_typed};
use seaworthy_document::{Document, Node};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = read_typed::<serde_json::Value>(bytes);
    let _ = read_typed::<seaworthy_policies::Config>(bytes);
    let Ok(source) = Source::decode(bytes.to_vec()) else { return };
    assert!(source.encode(source.text()).is_none_or(|encoded| encoded == bytes));
    for part in source.parts() {
        let (parsed, located) = (source.parse(part), source.locate(part));
        assert_eq!(parsed.len(), located.len());
        assert_eq!(as_checked(&parse_for_checks(&source, part)), as_checked(&parsed));
        for ((_, parsed), located) in parsed.into_iter().zip(located) {
            match (parsed, located) {
                (Ok(parsed), Ok(located)) => {
                    assert_eq!(parsed.root().to_json(), located.document().root().to_json());
                    check_spans(&source, part, &located, located.document().root());
                }
                (parsed, located) => assert_eq!(parsed.err(), located.err()),
            }
        }
    }
});

fn as_checked(parsed: &[(Place, Result<Document, Error>)]) -> Vec<Result<Value, &Error>> {
    let bare = |document: &Document| without_descriptions(document.root()).root().to_json();
    parsed.iter().map(|(_, document)| document.as_ref().map(bare)).collect()
}

fn check_spans(source: &Source, part: u32, located: &Located, node: Node) {
    let (span, part_range) = (located.span(node), source.part_range(part));
    assert_eq!(located.nearest(&node.pointer()), (span.clone(), true));
    for range in span.key.into_iter().chain([span.value]) {
        assert!(part_range.start <= range.start && range.end <= part_range.end);
        assert!(source.text().get(range).is_some());
    }
    for child in node.items().chain(node.entries().map(|(_, value)| value)) {
        check_spans(source, part, located, child);
    }
}
