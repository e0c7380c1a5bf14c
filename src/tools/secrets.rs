//! The operator's `ADBWIRE_SECRET_<NAME>` variables: typed by name, and blanked out of every answer.

use std::{collections::BTreeMap, sync::LazyLock};

use serde_json::Value;

use super::Reply;
use crate::{Code, Error, Result, android::quoted::Quoted};

const PREFIX: &str = "ADBWIRE_SECRET_";
const BLANK: &str = "[secret]";

static SECRETS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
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

pub(crate) fn secret_names() -> Vec<&'static str> {
    SECRETS.keys().map(String::as_str).collect()
}

/// The value of a secret. The error never repeats `name`, which may be a password given by mistake.
pub(super) fn named(name: &str) -> Result<&'static str> {
    let name = name.trim().to_uppercase();
    SECRETS.get(name.strip_prefix(PREFIX).unwrap_or(&name)).map(String::as_str).ok_or_else(|| {
        let names = secret_names();
        let hint = match names.is_empty() {
            true => format!("the operator can start the server with the variable {PREFIX}<NAME>"),
            false => format!("use one of these names: {}", names.join(", ")),
        };
        Error::new(Code::NotConfigured, "there is no secret of that name, so nothing was done").with_hint(hint)
    })
}

/// An app may log a password or show it in the clear, so no tool's answer is taken on trust.
pub(super) fn blank_out(result: Result<Reply>) -> Result<Reply> {
    if SPELLINGS.is_empty() {
        return result;
    }
    let blanked = |text: &str| SPELLINGS.iter().fold(text.to_owned(), |text, secret| text.replace(secret, BLANK));
    result.map(|reply| reply.rewritten(blanked)).map_err(|error| {
        let hint = error.hint().map(blanked);
        hint.into_iter().fold(Error::new(error.code(), blanked(error.message())), Error::with_hint)
    })
}
