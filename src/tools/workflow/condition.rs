//! The conditions of `if` and `expect`.

use std::fmt;

use super::{
    Template, Variables,
    template::{Filling, Reference},
};
use crate::Result;

const OPERATORS: [&str; 3] = ["==", "!=", " contains "];

/// Split before any value is put in, so that no value can be an operator.
#[derive(Debug, Clone)]
pub(super) struct Condition {
    left: Template,
    comparison: Option<(&'static str, Template)>,
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let first = OPERATORS.iter().filter_map(|operator| Some((text.find(operator)?, *operator))).min();
        let (left, right) = first.map_or((text, ""), |(at, operator)| (&text[..at], &text[at + operator.len()..]));
        // Taken as text, `{{api}} > 30` and its like would quietly have one fixed answer.
        let has_other_operator =
            left.contains(['<', '>', '=', '!']) || left.ends_with(" not") || right.starts_with('=');
        let is_joined = ["&& {{", "|| {{", " and {{", " or {{"].iter().any(|join| text.contains(join));
        let is_phrase =
            first.is_none() && text.contains("}}") && text.trim().contains(' ') && !text.trim().ends_with("}}");
        if has_other_operator || is_joined || is_phrase || text.trim().is_empty() {
            return Err("must be `a == b`, `a != b`, `a contains b` or one value");
        }
        let comparison = first.map(|(_, operator)| (operator.trim(), Template::new(right.trim())));
        Ok(Self { left: Template::new(left.trim()), comparison })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.left.names().chain(self.comparison.iter().flat_map(|(_, right)| right.names()))
    }

    /// A variable that was never set is empty.
    pub fn holds(&self, variables: &Variables) -> Result<bool> {
        let look_up = |it: &Reference| Ok(Filling::Value(variables.get(&it.name).map_or("", String::as_str)));
        let left = self.left.text(look_up)?;
        let Some((operator, right)) = &self.comparison else { return Ok(!left.trim().is_empty()) };
        let right = right.text(look_up)?;
        Ok(match *operator {
            "contains" => left.contains(&right),
            operator => (left.trim() == right.trim()) == (operator == "=="),
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.left)?;
        self.comparison.iter().try_for_each(|(operator, right)| write!(f, " {operator} {right}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_inside_a_value_is_text() {
        let variables = Variables::from([("a".into(), "x != x".into())]);
        let holds = |text| Condition::parse(text).unwrap().holds(&variables).unwrap();
        assert_eq!(["{{a}}", "{{a}} contains != x", "{{a}}!=x", "{{unset}} =="].map(holds), [true; 4]);
        assert_eq!(["{{unset}}", "{{a}} == x", "{{a}} contains y"].map(holds), [false; 3]);
    }

    #[test]
    fn an_operator_that_we_lack_is_refused() {
        for text in [
            "{{a}} > 3",
            "{{a}} === 3",
            "{{a}} = 3",
            "!{{a}}",
            "{{a}} not contains b",
            "{{a}} is 3",
            "{{a}} == 1 && {{b}}",
            "",
        ] {
            assert!(Condition::parse(text).is_err(), "{text}");
        }
    }
}
