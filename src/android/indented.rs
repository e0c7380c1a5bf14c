//! The outline of a `dumpsys` report, whose sections are marked only by indentation.

/// A line, and the lines below it that are indented further.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Block<'a> {
    /// The first line, trimmed.
    pub head: &'a str,
    pub body: &'a str,
}

impl<'a> Block<'a> {
    /// A whole report.
    pub fn of(report: &'a str) -> Self {
        Self { head: "", body: report.trim_start_matches('\u{feff}') }
    }

    /// The blocks directly inside it. Blank lines end nothing.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut rest = self.body;
        std::iter::from_fn(move || {
            let (mut head, mut start, mut end) = (None, 0, 0);
            for line in rest.split_inclusive('\n') {
                match head {
                    _ if line.trim().is_empty() => {}
                    None => (head, start) = (Some(line), end + line.len()),
                    Some(head) if indent(line) <= indent(head) => break,
                    Some(_) => {}
                }
                end += line.len();
            }
            let block = Self { head: head?.trim(), body: &rest[start..end] };
            rest = &rest[end..];
            Some(block)
        })
    }

    /// The first block directly inside it whose head starts with `prefix`.
    pub fn child(self, prefix: &str) -> Option<Self> {
        self.children().find(|child| child.head.starts_with(prefix))
    }

    /// The rest of the first line, at any depth, that starts with `key`.
    pub fn line(self, key: &str) -> Option<&'a str> {
        self.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
    }

    /// The rest of the first word, at any depth, that starts with `key`.
    pub fn word(self, key: &str) -> Option<&'a str> {
        self.lines().flat_map(str::split_whitespace).find_map(|word| word.strip_prefix(key))
    }

    /// Its head and every line inside it, trimmed.
    pub fn lines(self) -> impl Iterator<Item = &'a str> {
        [self.head].into_iter().chain(self.body.lines()).map(str::trim).filter(|line| !line.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_section_ends_where_its_indentation_does() {
        let report = Block::of("A:\r\n  x=1 y=2\r\n\r\n  inner:\r\n    z=3 4\r\nB:\r\n  x=5\r\n");
        let a = report.child("A").unwrap();
        assert_eq!((a.word("y="), a.line("z="), a.children().count()), (Some("2"), Some("3 4"), 2));
        assert_eq!(report.child("B").unwrap().word("x="), Some("5"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_line_is_in_exactly_one_block(report in "[ a\né]{0,60}") {
            let lines: Vec<_> = Block::of(&report).children().flat_map(Block::lines).collect();
            prop_assert_eq!(lines, Block::of(&report).lines().collect::<Vec<_>>());
        }
    }
}
