//! From words to arguments: variables, substitution, field splitting and globs.

use super::Shell;
use super::syntax::{Node, Piece, Word};
use crate::pipe::pipe;

/// Characters, each with whether it was quoted and so has no meaning in a pattern.
pub(super) type Pattern = Vec<(char, bool)>;

fn plain(pattern: &[(char, bool)]) -> String {
    pattern.iter().map(|(c, _)| c).collect()
}

pub(super) fn matches(pattern: &[(char, bool)], text: &str) -> bool {
    let mut rest = text.chars();
    match pattern {
        [] => text.is_empty(),
        [('*', false), tail @ ..] => (0..=text.len()).any(|at| text.get(at..).is_some_and(|end| matches(tail, end))),
        [('?', false), tail @ ..] => rest.next().is_some() && matches(tail, rest.as_str()),
        [('[', false), tail @ ..] if let Some(end @ 1..) = tail.iter().position(|it| *it == (']', false)) => {
            let negated = tail[0] == ('!', false);
            let set = &tail[usize::from(negated)..end];
            let in_range = |c| set.windows(3).any(|it| it[1].0 == '-' && (it[0].0..=it[2].0).contains(&c));
            rest.next().is_some_and(|c| (in_range(c) || set.iter().any(|it| it.0 == c)) != negated)
                && matches(&tail[end + 1..], rest.as_str())
        }
        [(c, _), tail @ ..] => rest.next() == Some(*c) && matches(tail, rest.as_str()),
    }
}

fn has_wildcard(pattern: &[(char, bool)]) -> bool {
    pattern.iter().any(|&(c, quoted)| !quoted && "*?[".contains(c))
}

impl Shell {
    /// The arguments that these words make.
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<String> {
        let mut fields: Vec<Pattern> = Vec::new();
        for word in words {
            let mut field: Option<Pattern> = None;
            for part in word {
                if part.quoted && matches!(&part.piece, Piece::Variable { name, .. } if name == "@") {
                    for (index, argument) in self.arguments.iter().enumerate() {
                        fields.extend(field.take_if(|_| index > 0));
                        field.get_or_insert_default().extend(argument.chars().map(|c| (c, true)));
                    }
                    continue;
                }
                if part.quoted {
                    field.get_or_insert_default();
                }
                let splits = !part.quoted && !matches!(part.piece, Piece::Text(_));
                let separators = if splits { self.variable("IFS") } else { String::new() };
                for c in self.value(&part.piece).chars() {
                    if separators.contains(c) {
                        fields.extend(field.take());
                    } else {
                        field.get_or_insert_default().push((c, part.quoted));
                    }
                }
            }
            fields.extend(field);
        }
        fields.iter().flat_map(|field| self.glob(field)).collect()
    }

    /// A word as one string, with no splitting or globbing.
    pub(super) fn text(&mut self, word: &Word) -> String {
        plain(&self.pattern(word))
    }

    pub(super) fn pattern(&mut self, word: &Word) -> Pattern {
        let mut pattern = Pattern::new();
        for part in word {
            pattern.extend(self.value(&part.piece).chars().map(|c| (c, part.quoted)));
        }
        pattern
    }

    pub(super) fn variable(&self, name: &str) -> String {
        match (name, name.parse::<usize>()) {
            ("?", _) => self.status.to_string(),
            ("$", _) => self.pid.to_string(),
            ("#", _) => self.arguments.len().to_string(),
            ("@" | "*", _) => self.arguments.join(" "),
            ("RANDOM", _) => (u16::from_le_bytes(crate::device::random()) >> 1).to_string(),
            (_, Ok(position @ 1..)) => self.arguments.get(position - 1).cloned().unwrap_or_default(),
            _ => self.variables.get(name).cloned().unwrap_or_default(),
        }
    }

    fn value(&mut self, piece: &Piece) -> String {
        match piece {
            Piece::Text(text) => text.clone(),
            Piece::Command(node) => self.substitute(node),
            Piece::Arithmetic(word) => {
                let expression = self.text(word);
                let result = self.calculate(expression.trim());
                if result.is_none() {
                    self.process.device.complain(format!("$(({expression}))"));
                }
                result.unwrap_or_default().to_string()
            }
            Piece::Variable { name, operator, operand } => {
                let value = self.variable(name);
                match (*operator, value.is_empty()) {
                    (":-", true) | (":+", false) => self.text(operand),
                    ("" | ":-" | ":+", _) => value,
                    _ => trim(&value, operator, &self.pattern(operand)).into(),
                }
            }
        }
    }

    fn substitute(&mut self, node: &Node) -> String {
        let (reader, writer) = pipe();
        let mut child = self.subshell();
        child.process.fds[1] = writer;
        let (output, status) = std::thread::scope(|scope| {
            let child = scope.spawn(move || child.run_to_end(node));
            let output = self.process.read_up_to(&*reader, usize::MAX).unwrap_or_default();
            (output, child.join().expect("the subshell does not panic"))
        });
        self.substitution_status = status;
        String::from_utf8_lossy(&output).trim_end_matches('\n').into()
    }

    /// Sums and products of numbers and variables.
    fn calculate(&self, expression: &str) -> Option<i64> {
        let Some(at) = expression.rfind(['+', '-']).or_else(|| expression.rfind(['*', '/', '%'])) else {
            let value = expression.parse().or_else(|_| self.variable(expression).parse());
            return value.ok().or_else(|| expression.chars().all(char::is_alphanumeric).then_some(0));
        };
        let (left, right) = (self.calculate(expression[..at].trim())?, self.calculate(expression[at + 1..].trim())?);
        match &expression[at..=at] {
            "+" => left.checked_add(right),
            "-" => left.checked_sub(right),
            "*" => left.checked_mul(right),
            "/" => left.checked_div(right),
            _ => left.checked_rem(right),
        }
    }

    /// The paths that match, or the field itself if none does.
    fn glob(&self, field: &Pattern) -> Vec<String> {
        if !has_wildcard(field) {
            return vec![plain(field)];
        }
        let files = self.process.files();
        let mut found = vec![String::new()];
        for (index, step) in field.split(|(c, _)| *c == '/').enumerate() {
            let descend = |path: &String| {
                let folder = if index == 0 { String::new() } else { format!("{path}/") };
                let names = if has_wildcard(step) {
                    let entries = files.list(&self.process.path(&format!("{folder}."))).unwrap_or_default();
                    let visible = |name: &String| !name.starts_with('.') || step[0].0 == '.';
                    entries
                        .into_iter()
                        .map(|(name, _)| name)
                        .filter(|name| visible(name) && matches(step, name))
                        .collect()
                } else {
                    vec![plain(step)]
                };
                names.into_iter().map(move |name| format!("{folder}{name}"))
            };
            found = found.iter().flat_map(descend).collect();
        }
        found.retain(|path| files.stat(&self.process.path(path), false).is_ok());
        if found.is_empty() { vec![plain(field)] } else { found }
    }
}

/// `${value#pattern}` and its three relatives.
fn trim<'a>(value: &'a str, operator: &str, pattern: &Pattern) -> &'a str {
    let splits = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let mut results = splits.filter_map(|(start, end)| match operator {
        "#" | "##" => matches(pattern, start).then_some(end),
        _ => matches(pattern, end).then_some(start),
    });
    if matches!(operator, "#" | "%%") { results.next() } else { results.next_back() }.unwrap_or(value)
}
