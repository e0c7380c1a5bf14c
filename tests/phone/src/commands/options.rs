//! Command-line options. One that is not declared is unknown, and fails the test.

use std::str::FromStr;

use crate::Stop;

pub(super) struct Options<'a> {
    given: Vec<(String, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// `known` lists options with spaces between, and `=` after those that take a value: `-r -f --user=`.
    pub fn parse(arguments: &[&'a str], known: &str) -> Result<Self, Stop> {
        let takes_value =
            |name: &str| known.split(' ').find(|it| it.trim_end_matches('=') == name).map(|it| it.ends_with('='));
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        let mut rest = arguments.iter().copied();
        while let Some(argument) = rest.next() {
            if argument == "--" {
                options.operands.extend(rest.by_ref());
            } else if argument.starts_with("--") {
                let (name, attached) = argument.split_once('=').map_or((argument, None), |(name, it)| (name, Some(it)));
                let value =
                    if takes_value(name).ok_or(Stop::Unknown)? { attached.or_else(|| rest.next()) } else { Some("") };
                options.given.push((name.into(), value.ok_or(Stop::Unknown)?));
            } else if argument.starts_with('-') && argument != "-" {
                for (at, letter) in argument.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    if takes_value(&name).ok_or(Stop::Unknown)? {
                        let attached = Some(&argument[at + 1..]).filter(|it| !it.is_empty());
                        options.given.push((name, attached.or_else(|| rest.next()).ok_or(Stop::Unknown)?));
                        break;
                    }
                    options.given.push((name, ""));
                }
            } else {
                options.operands.push(argument);
            }
        }
        Ok(options)
    }

    /// Like [`Self::parse`], with each group of options known from an API level.
    pub fn parse_at(api: u32, arguments: &[&'a str], groups: &[(u32, &str)]) -> Result<Self, Stop> {
        let known: Vec<_> = groups.iter().filter(|(since, _)| api >= *since).map(|(_, group)| *group).collect();
        Self::parse(arguments, &known.join(" "))
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.values(name).pop()
    }

    pub fn values(&self, name: &str) -> Vec<&'a str> {
        self.given.iter().filter(|(given, _)| given == name).map(|(_, value)| *value).collect()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, Stop> {
        self.value(name).map(number).transpose()
    }
}

pub(crate) fn number<T: FromStr>(text: &str) -> Result<T, Stop> {
    text.parse().map_err(|_| Stop::Unknown)
}

pub(crate) fn octal(text: &str) -> Result<u32, Stop> {
    u32::from_str_radix(text, 8).map_err(|_| Stop::Unknown)
}
