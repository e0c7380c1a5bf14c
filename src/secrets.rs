//! The operator's `ADBWIRE_SECRET_<NAME>` variables: which are blanked out of answers and of what is saved for reading.

use std::{collections::BTreeMap, sync::LazyLock};

use serde_json::Value;

use crate::quoted::Quoted;

pub(crate) const PREFIX: &str = "ADBWIRE_SECRET_";
const BLANK: &str = "[secret]";

pub(crate) static SECRETS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let secret = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.to_str()?.strip_prefix(PREFIX)?.to_uppercase(), value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(secret).filter(|(_, value)| !value.is_empty()).collect()
});

/// Every way in which an answer may spell a secret, the longest first so that none leaves a part of another.
static SPELLINGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut all: Vec<String> = SECRETS.values().flat_map(|secret| spellings(secret)).collect();
    all.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    all.dedup();
    all
});

fn spellings(secret: &str) -> [String; 9] {
    let unquoted =
        |quoted: String| quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(&quoted).into();
    let in_xml = quick_xml::escape::partial_escape(secret);
    [
        secret.into(),
        unquoted(Quoted(secret).to_string()),
        unquoted(Value::from(secret).to_string()),
        secret.escape_debug().to_string(),
        crate::printable(secret),
        secret.replace('\'', r"'\''"),
        in_xml.replace('"', "&quot;"),
        in_xml.replace('\'', "&apos;"),
        in_xml.into(),
    ]
}

/// An app may log a password or show it in the clear, so nothing that a device said is taken on trust.
pub(crate) fn blanked(text: &str) -> String {
    SPELLINGS.iter().fold(text.to_owned(), |text, secret| text.replace(secret, BLANK))
}

/// The length of what was `kept` of a longer text, less any secret's start at its end, which [`blanked`] would miss.
pub(crate) fn safe_length(kept: &[u8]) -> usize {
    let starts = SECRETS.values().flat_map(|secret| (1..=secret.len()).map(|end| &secret.as_bytes()[..end]));
    kept.len() - starts.filter(|start| kept.ends_with(start)).map(<[u8]>::len).max().unwrap_or(0)
}

/// At most the first `limit` bytes of a device's text.
pub(crate) fn cut_at_bytes(text: &str, limit: usize) -> &str {
    if text.len() <= limit { text } else { &text[..safe_length(&text.as_bytes()[..text.floor_char_boundary(limit)])] }
}

/// At most the first `limit` characters of a device's text.
pub(crate) fn cut(text: &str, limit: usize) -> &str {
    cut_at_bytes(text, crate::first_chars(text, limit).len())
}
