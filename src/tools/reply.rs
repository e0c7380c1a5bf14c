//! What a tool answers: one value for programs, and a short text for models and people.

use std::{fmt::Display, sync::Arc};

use serde::Serialize;
use serde_json::{Value, json};

use super::facts;
use crate::{Code, Error, android::screen::Encoded};

/// The result of a call that ran.
#[derive(Clone)]
pub(crate) struct Reply {
    /// The verdict comes first.
    pub text: String,
    pub image: Option<Encoded>,
    pub status: Status,
    /// Whether the end of a long text matters more than its start, as in a log.
    pub keeps_end: bool,
    /// Made only for callers that want it.
    value: Arc<dyn Fn() -> Value + Send + Sync>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Ok,
    /// The call worked and found something wrong. The command line exits 1, for cron and CI.
    Attention,
    /// The call failed, in whole or in part, and the reply says how.
    Failed(Code),
}

impl Reply {
    /// A value that describes itself.
    pub fn of(value: impl Serialize + Display + Send + Sync + 'static) -> Self {
        Self::new(value.to_string(), value)
    }

    pub fn new(text: impl Into<String>, value: impl Serialize + Send + Sync + 'static) -> Self {
        let value = Arc::new(move || serde_json::to_value(&value).expect("results are plain data"));
        Self { text: text.into(), image: None, status: Status::Ok, keeps_end: false, value }
    }

    /// A verdict, and below it the value's fields as lines and tables.
    pub fn facts(verdict: impl Display, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).expect("results are plain data");
        Self::new(format!("{verdict}\n{}", facts::render(&value)).trim(), value)
    }

    pub fn with_image(self, image: Encoded) -> Self {
        Self { image: Some(image), ..self }
    }

    pub fn keeping_end(self) -> Self {
        Self { keeps_end: true, ..self }
    }

    pub fn attention_if(self, condition: bool) -> Self {
        if condition { Self { status: Status::Attention, ..self } } else { self }
    }

    /// Makes it an error that still carries its results.
    pub fn failed_if(self, condition: bool, code: Code) -> Self {
        if condition {
            Self { status: Status::Failed(code), text: format!("{code}: {}", self.text), ..self }
        } else {
            self
        }
    }

    /// Passes its text, and every string in its value, through `rewrite`.
    pub(super) fn rewritten(self, rewrite: fn(&str) -> String) -> Self {
        fn within(value: Value, rewrite: fn(&str) -> String) -> Value {
            match value {
                Value::String(text) => rewrite(&text).into(),
                Value::Array(items) => items.into_iter().map(|item| within(item, rewrite)).collect(),
                Value::Object(fields) => fields.into_iter().map(|(key, it)| (key, within(it, rewrite))).collect(),
                other => other,
            }
        }
        let value = self.value;
        Self { text: rewrite(&self.text), value: Arc::new(move || within(value(), rewrite)), ..self }
    }

    /// The value as an object with `ok`.
    pub fn value(&self) -> Value {
        let mut object = match self.status {
            Status::Failed(code) => json!({"ok": false, "code": code, "message": self.text.lines().next()}),
            _ => json!({"ok": true}),
        };
        match (self.value)() {
            Value::Object(fields) => {
                let object = object.as_object_mut().expect("an object");
                for (key, value) in fields {
                    object.entry(key).or_insert(value);
                }
            }
            Value::Null => {}
            other => object["result"] = other,
        }
        object
    }
}

/// An error as JSON.
pub(crate) fn error_value(error: &Error, device: Option<&str>) -> Value {
    let (code, message, hint) = (error.code(), error.message(), error.hint());
    let mut value = json!({"ok": false, "code": code, "message": message, "hint": hint, "device": device});
    if code == Code::Unsupported {
        value["reason"] = "unsupported".into();
        value["device_serial"] = device.into();
        value["platform"] = error.platform().into();
        value["missing_capability"] = error.missing_capability().into();
    }
    value
}
