//! Reading a workflow's JSON, and finding everything that is wrong with it.

use std::{collections::BTreeSet, ops::RangeInclusive};

use serde_json::{Map, Value};

use super::{Action, Condition, Step, Template, Variables, Workflow, template::is_name};
use crate::{Error, Result, android::PackageName, counted, first_chars, tools::arguments::nearest};

pub(crate) const MOST_STEPS: usize = 200;
pub(super) const VERSION: u64 = 1;
const ACTIONS: [&str; 8] =
    ["shell", "root_shell", "install", "screenshot", "logcat", "getprop", "sleep", "crash_check"];
/// A step's fields for people, as are all that start with `_` or `$`.
const REMARKS: [&str; 4] = ["description", "comment", "note", "remarks"];

/// The JSON in a file's text. An error names the line.
pub(crate) fn json_of(text: &str) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::invalid(format!("not JSON: {error}")))
}

/// The values in an object, as text. Null sets nothing.
pub(crate) fn variables(object: &Map<String, Value>) -> Variables {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    object.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), text(value))).collect()
}

impl Workflow {
    /// `given` names the variables that the caller passes. The error lists every problem, one a line.
    pub fn parse<'a>(json: &Value, given: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let mut problems = Vec::new();
        match Self::read(json, given.into_iter().cloned().collect(), &mut problems) {
            Some(workflow) if problems.is_empty() => Ok(workflow),
            _ => Err(Error::invalid(format!("the workflow has {}", counted(problems.len(), "problem")))
                .with_detail(problems.join("\n"))),
        }
    }

    fn read(json: &Value, mut known: BTreeSet<String>, problems: &mut Vec<String>) -> Option<Self> {
        let mut fields = Fields::of(json, "workflow".into(), problems)?;
        if fields.number("formatVersion", 1..=u64::MAX).is_some_and(|version| version > VERSION) {
            fields.complain("its format is newer than this program's: update adbwire");
        }
        let (name, description) = (fields.required("name", Fields::text), fields.text("description"));
        let continues = fields.flag("continueOnError").unwrap_or(false);
        let is_simple = |(name, value): (&String, &Value)| is_name(name) && !value.is_object() && !value.is_array();
        let declared = fields.typed("variables", "an object of names (letters, digits, _) and text", |value| {
            value.as_object().filter(|all| all.iter().all(is_simple))
        });
        let variables = declared.map(variables).unwrap_or_default();
        let steps = fields.required("steps", |fields, key| {
            let form = format!("a list of 1 to {MOST_STEPS} steps");
            fields.typed(key, &form, |value| value.as_array().filter(|all| (1..=MOST_STEPS).contains(&all.len())))
        });
        known.extend(variables.keys().cloned());
        let read =
            |(number, step)| Step::read(Fields::of(step, format!("step {number}"), problems)?, &mut known, continues);
        let steps: Vec<_> = (1..).zip(steps?).map(read).collect();
        let (name, description) = (name?.into(), description.unwrap_or_default().into());
        Some(Self { name, description, variables, steps: steps.into_iter().collect::<Option<_>>()? })
    }
}

impl Step {
    fn read(mut fields: Fields, known: &mut BTreeSet<String>, continues: bool) -> Option<Self> {
        let name = fields.required("name", Fields::text);
        let action =
            fields.required("action", Fields::text).and_then(|action| Action::read(action, &mut fields, known));
        let only_if = fields.condition("if", known);
        let repeat = fields.number("repeat", 1..=100).unwrap_or(1);
        let capture =
            fields.typed("capture", "a name of letters, digits and _", |it| it.as_str().filter(|it| is_name(it)));
        known.extend(capture.map(Into::into));
        let expect = fields.condition("expect", known);
        let continues_on_error = fields.flag("continueOnError").unwrap_or(continues);
        // Which fields belong depends on the action.
        if fields.object.get("action").and_then(Value::as_str).is_some_and(|action| ACTIONS.contains(&action)) {
            fields.finish();
        }
        Some(Self {
            name: name?.into(),
            action: action?,
            only_if,
            expect,
            repeat,
            capture: capture.map(Into::into),
            continues_on_error,
        })
    }
}

impl Action {
    fn read(action: &str, fields: &mut Fields, known: &BTreeSet<String>) -> Option<Self> {
        let template = |fields: &mut Fields, key| fields.template(key, known);
        Some(match action {
            "shell" | "root_shell" => {
                Self::Shell { command: fields.required("command", template)?, as_root: action != "shell" }
            }
            "install" => Self::Install(fields.required("apkPath", template)?),
            "screenshot" => Self::Screenshot,
            "logcat" => Self::Logcat {
                lines: fields.number("lines", 1..=10_000).unwrap_or(100),
                tag: template(fields, "tag"),
                package: fields.package("packageName"),
            },
            "getprop" => Self::Getprop(fields.required("key", template)?),
            "sleep" => Self::Sleep(fields.required("ms", |fields, key| fields.number(key, 0..=300_000))?),
            "crash_check" => Self::CrashCheck(fields.required("packageName", Fields::package)?),
            other => {
                fields.complain(format!("`action` is {:?}, not one of {}", first_chars(other, 40), ACTIONS.join(", ")));
                return None;
            }
        })
    }
}

/// One object, read field by field. A getter gives `None` for a field that is absent or, with a complaint, wrong.
struct Fields<'a, 'p> {
    object: &'a Map<String, Value>,
    place: String,
    asked: Vec<&'static str>,
    problems: &'p mut Vec<String>,
}

impl<'a, 'p> Fields<'a, 'p> {
    fn of(json: &'a Value, place: String, problems: &'p mut Vec<String>) -> Option<Self> {
        problems.extend((!json.is_object()).then(|| format!("{place}: must be an object")));
        Some(Self { object: json.as_object()?, place, asked: Vec::new(), problems })
    }

    fn complain(&mut self, problem: impl std::fmt::Display) {
        self.problems.push(format!("{}: {problem}", self.place));
    }

    fn typed<T>(&mut self, key: &'static str, form: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        self.asked.push(key);
        let read = read(self.object.get(key).filter(|value| !value.is_null())?);
        if read.is_none() {
            self.complain(format!("`{key}` must be {form}"));
        }
        read
    }

    fn required<T>(&mut self, key: &'static str, get: impl FnOnce(&mut Self, &'static str) -> Option<T>) -> Option<T> {
        if self
            .object
            .get(key)
            .is_none_or(|value| value.is_null() || value.as_str().is_some_and(|it| it.trim().is_empty()))
        {
            self.asked.push(key);
            self.complain(format!("`{key}` is required"));
            return None;
        }
        get(self, key)
    }

    fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.typed(key, "text", Value::as_str)
    }

    fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.typed(key, "true or false", Value::as_bool)
    }

    fn number(&mut self, key: &'static str, range: RangeInclusive<u64>) -> Option<u64> {
        let whole = |value: &Value| value.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64);
        let form = format!("a whole number from {} to {}, without quotes", range.start(), range.end());
        self.typed(key, &form, |value| whole(value).filter(|number| range.contains(number)))
    }

    fn package(&mut self, key: &'static str) -> Option<PackageName> {
        self.typed(key, "a package name", |value| value.as_str()?.parse().ok())
    }

    fn template(&mut self, key: &'static str, known: &BTreeSet<String>) -> Option<Template> {
        let template = Template::new(self.text(key)?);
        self.ensure_known(key, template.names(), known);
        Some(template)
    }

    fn condition(&mut self, key: &'static str, known: &BTreeSet<String>) -> Option<Condition> {
        let condition =
            Condition::parse(self.text(key)?).map_err(|form| self.complain(format!("`{key}` {form}"))).ok()?;
        self.ensure_known(key, condition.names(), known);
        Some(condition)
    }

    fn ensure_known<'n>(&mut self, key: &str, names: impl Iterator<Item = &'n str>, known: &BTreeSet<String>) {
        for name in names.filter(|name| !known.contains(*name)).collect::<BTreeSet<_>>() {
            self.complain(format!("`{key}` uses {{{{{name}}}}}, which is not declared, passed in or captured earlier"));
        }
    }

    /// A misspelt `if` or `expect` must not pass for a remark.
    fn finish(mut self) {
        for key in self.object.keys().filter(|key| !key.starts_with(['_', '$']) && !REMARKS.contains(&key.as_str())) {
            if !self.asked.contains(&key.as_str()) {
                let guess =
                    nearest(key, self.asked.iter().copied()).first().map(|it| format!(" (did you mean `{it}`?)"));
                self.complain(format!("{:?} is not a field here{}", first_chars(key, 40), guess.unwrap_or_default()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_refusal_always_names_a_problem(
            action in proptest::sample::select(&ACTIONS[..]),
            key in "name|action|command|key|ms|if|expect|repeat|capture|packageName",
            value in proptest::sample::select(vec![json!(null), json!(""), json!("a"), json!(-1), json!(2), json!([]), json!("{{a}}")]),
        ) {
            let mut step = json!({"name": "a", "action": action});
            step[key] = value;
            if let Err(error) = Workflow::parse(&json!({"name": "w", "steps": [step]}), []) {
                prop_assert!(error.message().contains("\nstep 1: "), "{}", error);
            }
        }
    }
}
