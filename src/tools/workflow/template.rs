//! Text with `{{references}}` to variables.

use std::fmt;

use super::quoting::Place;
use crate::{Code, Error, Result};

const LONGEST_COMMAND: usize = 64 << 10;
/// Room for two whole outputs.
const LONGEST_TEXT: usize = 12 << 20;

#[derive(Debug, Clone)]
pub(super) struct Template {
    source: String,
    /// Each reference with the text before it, and then the text after the last.
    parts: Vec<(String, Reference)>,
    tail: String,
}

#[derive(Debug, Clone)]
pub(super) struct Reference {
    pub name: String,
    is_raw: bool,
}

/// What takes a reference's place.
pub(super) enum Filling<'a> {
    Value(&'a str),
    /// Stands, in a plan, for a value that is not known yet.
    Stand(String),
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl Template {
    /// Braces around anything but a name are text.
    pub fn new(source: &str) -> Self {
        let (mut parts, mut start) = (Vec::new(), 0);
        for (close, _) in source.match_indices("}}") {
            let Some((before, inside)) = source.get(start..close).and_then(|text| text.rsplit_once("{{")) else {
                continue;
            };
            let (name, is_raw) = inside.trim().strip_suffix(":raw").map_or((inside.trim(), false), |name| (name, true));
            if is_name(name) {
                parts.push((before.into(), Reference { name: name.into(), is_raw }));
                start = close + 2;
            }
        }
        Self { source: source.into(), parts, tail: source[start..].into() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, reference)| &*reference.name)
    }

    /// With each value as it is.
    pub fn text<'a>(&self, look_up: impl Fn(&Reference) -> Result<Filling<'a>>) -> Result<String> {
        self.join(LONGEST_TEXT, |_, reference| {
            Ok(match look_up(reference)? {
                Filling::Value(value) => value.into(),
                Filling::Stand(text) => text,
            })
        })
    }

    /// With each value quoted for where it stands.
    pub fn command<'a>(&self, look_up: impl Fn(&Reference) -> Result<Filling<'a>>) -> Result<String> {
        // Android's shell evaluates the operands of these, and runs any command in a subscript.
        let compares =
            self.source.split_whitespace().any(|word| ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"].contains(&word));
        let mut place = Place::default();
        self.join(LONGEST_COMMAND, |before, reference| {
            place.pass(before);
            match look_up(reference)? {
                Filling::Stand(text) => {
                    place.pass("_");
                    Ok(text)
                }
                Filling::Value(value) if reference.is_raw => {
                    place.pass(value);
                    Ok(value.into())
                }
                Filling::Value(value) => {
                    place.quote(value).filter(|_| !(compares && value.contains('['))).ok_or_else(|| {
                        Error::invalid(format!(
                            "{reference} is not a plain word, and stands where the shell could run it"
                        ))
                        .with_hint(format!(
                            "move it, or write {{{{{}:raw}}}} if it is meant as shell text",
                            reference.name
                        ))
                    })
                }
            }
        })
    }

    fn join(&self, limit: usize, mut fill: impl FnMut(&str, &Reference) -> Result<String>) -> Result<String> {
        let over =
            |what: &str| Error::new(Code::LimitReached, format!("{what} is over {}", crate::limit_size(limit as u64)));
        let mut text = String::new();
        let room = limit.checked_sub(self.tail.len()).ok_or_else(|| over("the text"))?;
        for (before, reference) in &self.parts {
            text.extend([before, &fill(before, reference)?].map(String::as_str));
            if text.len() > room {
                return Err(over(&format!("with {reference} the text")));
            }
        }
        Ok(text + &self.tail)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{{{}{}}}}}", self.name, if self.is_raw { ":raw" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_value_is_not_searched_for_more_references() {
        let template = Template::new("echo {{.x}} {{{a}}} {{ a }} {{a:raw}}");
        let filled = template.command(|_| Ok(Filling::Value("{{a}};"))).unwrap();
        assert_eq!(filled, "echo {{.x}} {'{{a}};'} '{{a}};' {{a}};");
        assert!(Template::new("[ {{n}} -gt 1 ]").command(|_| Ok(Filling::Value("a[$(id)]"))).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn references_put_back_give_the_source(source in "[{}aé.]{0,24}") {
            prop_assert_eq!(Template::new(&source).text(|it| Ok(Filling::Stand(it.to_string()))).unwrap(), source);
        }
    }
}
