//! Secrets as tools see them: typed by name, and in no answer or report.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::Reply;
pub(super) use crate::secrets::blanked;
use crate::{
    Code, Error, Result,
    secrets::{PREFIX, SECRETS},
};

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

pub(super) fn blank_out(result: Result<Reply>) -> Result<Reply> {
    if SECRETS.is_empty() {
        return result;
    }
    result.map(|reply| reply.rewritten(blanked)).map_err(|error| {
        let hint = error.hint().map(blanked);
        hint.into_iter().fold(Error::new(error.code(), blanked(error.message())), Error::with_hint)
    })
}

/// A record that quotes the device's log, fit to be saved. Its times are kept, whichever digits a PIN has.
pub(super) fn blanked_record<T: Serialize + DeserializeOwned>(record: T) -> Result<T> {
    fn visit(value: &mut Value) {
        match value {
            Value::String(text) if text.parse::<jiff::Timestamp>().is_err() => *text = blanked(text),
            Value::Array(items) => items.iter_mut().for_each(visit),
            Value::Object(fields) => fields.values_mut().for_each(visit),
            _ => {}
        }
    }
    if SECRETS.is_empty() {
        return Ok(record);
    }
    let mut value = json!(record);
    visit(&mut value);
    serde_json::from_value(value).map_err(|_| Error::invalid("it cannot be saved: a secret is part of a name in it"))
}
