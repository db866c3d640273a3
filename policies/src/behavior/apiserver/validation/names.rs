//! The forms of names and other short strings, from apimachinery's `util/validation`.

use std::net::IpAddr;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Format {
    /// An RFC 1123 label.
    Label,
    /// An RFC 1035 label, which starts with a letter.
    LetterLabel,
    Subdomain,
    /// A subdomain that may start with `*.`.
    Host,
    PathSegment,
    /// The key of a label.
    QualifiedName,
    /// The same, in either case.
    AnnotationKey,
    LabelValue,
    PortName,
    ConfigKey,
    HeaderName,
    /// A path that stays inside its folder.
    RelativePath,
    Ip,
    Cidr,
}

impl Format {
    /// What is wrong with the text, as in "holds '_'".
    pub(crate) fn fault(self, text: &str) -> Option<String> {
        let lower = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-';
        let mixed = |it: u8| it.is_ascii_alphanumeric() || matches!(it, b'-' | b'_' | b'.');
        let when = |is_wrong: bool, fault: &str| is_wrong.then(|| fault.to_owned());
        match self {
            Self::Label => word_fault(text, 63, lower),
            Self::LetterLabel => word_fault(text, 63, lower).or_else(|| {
                when(text.starts_with(|it: char| it.is_ascii_digit()), "starts with a digit")
            }),
            Self::Subdomain => word_fault(text, 253, |it| lower(it) || it == b'.').or_else(|| {
                let is_odd = |pair: &[u8]| matches!(pair, b".." | b".-" | b"-.");
                when(text.as_bytes().windows(2).any(is_odd), "has a dot beside a dot or a dash")
            }),
            Self::Host => Self::Subdomain.fault(text.strip_prefix("*.").unwrap_or(text)),
            Self::PathSegment => when(matches!(text, "." | ".."), "is only dots")
                .or_else(|| character_fault(text, |it| !matches!(it, b'/' | b'%'))),
            Self::QualifiedName => match text.split_once('/') {
                None => word_fault(text, 63, mixed),
                Some((_, name)) if name.contains('/') => when(true, "has more than one slash"),
                Some((prefix, name)) => {
                    let of_prefix = Self::Subdomain.fault(prefix);
                    let of_prefix = of_prefix.map(|fault| format!("before its slash {fault}"));
                    of_prefix.or_else(|| {
                        word_fault(name, 63, mixed).map(|fault| format!("after its slash {fault}"))
                    })
                }
            },
            Self::AnnotationKey => {
                Self::QualifiedName.fault(text)?;
                Self::QualifiedName.fault(&text.to_lowercase())
            }
            Self::LabelValue if text.is_empty() => None,
            Self::LabelValue => word_fault(text, 63, mixed),
            Self::PortName => word_fault(text, 15, lower)
                .or_else(|| when(text.contains("--"), "has two dashes in a row"))
                .or_else(|| when(!text.bytes().any(|it| it.is_ascii_lowercase()), "has no letter")),
            Self::ConfigKey => length_fault(text, 253)
                .or_else(|| character_fault(text, mixed))
                .or_else(|| when(text == "." || text.starts_with(".."), "names a folder")),
            Self::HeaderName => {
                character_fault(text, |it| it.is_ascii_alphanumeric() || it == b'-')
            }
            Self::RelativePath => when(text.starts_with('/'), "is absolute")
                .or_else(|| when(text.split('/').any(|step| step == ".."), "holds '..'")),
            Self::Ip => when(parse_legacy_ip(text).is_none(), "is no IP address"),
            Self::Cidr => when(parse_legacy_cidr(text).is_none(), "is no CIDR range"),
        }
    }

    pub(crate) fn help(self) -> &'static str {
        match self {
            Self::Label => "use up to 63 lower-case letters and digits, with dashes between them",
            Self::LetterLabel => {
                "use up to 63 lower-case letters and digits, with dashes between them, and start \
                 with a letter"
            }
            Self::Subdomain | Self::Host => {
                "use up to 253 lower-case letters and digits, with dashes or dots between them"
            }
            Self::PathSegment => "use a name with no slash or percent sign",
            Self::QualifiedName | Self::AnnotationKey => {
                "use up to 63 letters and digits, with - _ or . between them, after an optional \
                 prefix such as example.com/"
            }
            Self::LabelValue => "use up to 63 letters and digits, with - _ or . between them",
            Self::PortName => {
                "use up to 15 lower-case letters and digits, with single dashes between them"
            }
            Self::ConfigKey => {
                "use only letters, digits, - _ and .; a volume's `items` can put the key in a folder"
            }
            Self::HeaderName => "use only letters, digits and dashes",
            Self::RelativePath => "use a relative path with no '..'",
            Self::Ip => "write an address such as 10.9.8.7",
            Self::Cidr => "write a range such as 10.9.8.0/24",
        }
    }
}

/// As Go's older parser reads it, which allows zeros before a number.
pub(crate) fn parse_legacy_ip(text: &str) -> Option<IpAddr> {
    if let Ok(address) = text.parse() {
        return Some(address);
    }
    let is_number = |part: &&str| part.bytes().all(|it| it.is_ascii_digit());
    let parts = text.split('.').map(|part| Some(part).filter(is_number)?.parse::<u8>().ok());
    let octets: [u8; 4] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(octets.into())
}

pub(crate) fn parse_legacy_cidr(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = text.split_once('/')?;
    let address = parse_legacy_ip(address)?;
    let most = if address.is_ipv4() { 32 } else { 128 };
    Some((address, length.parse().ok().filter(|it| *it <= most && !length.starts_with('+'))?))
}

/// For text that starts and ends with a letter or digit.
fn word_fault(text: &str, most: usize, is_allowed: impl Fn(u8) -> bool) -> Option<String> {
    if let Some(fault) = character_fault(text, is_allowed).or_else(|| length_fault(text, most)) {
        return Some(fault);
    }
    let bytes = text.as_bytes();
    for (end, byte) in [("starts", bytes[0]), ("ends", bytes[bytes.len() - 1])] {
        if !byte.is_ascii_alphanumeric() {
            return Some(format!("{end} with {:?}", char::from(byte)));
        }
    }
    None
}

fn length_fault(text: &str, most: usize) -> Option<String> {
    match text.len() {
        0 => Some("is empty".to_owned()),
        length if length > most => Some(format!("has {length} characters where {most} fit")),
        _ => None,
    }
}

fn character_fault(text: &str, is_allowed: impl Fn(u8) -> bool) -> Option<String> {
    let at = text.bytes().position(|byte| !is_allowed(byte))?;
    Some(format!("holds {:?}", text.get(at..)?.chars().next()?))
}
