//! Uses each released item that is hidden from the docs, as another crate would.
//!
//! Hiding an item does not withdraw it. This test fails by not compiling.

use std::borrow::Cow;

use seaworthy_document::pointer;
use seaworthy_document::yaml::{Error, Located, Source, check_size};

const _: fn(&mut String, &str) = pointer::push;
const _: fn(&str) -> Vec<Cow<'_, str>> = |text| pointer::tokens(text).collect();
const _: fn(u64) -> Result<(), Error> = check_size;
const _: fn(&Source, &str) -> Option<Vec<u8>> = Source::encode;
const _: fn(&Source, u32, &str) -> Vec<Result<Located, Error>> = Source::locate_edited;
