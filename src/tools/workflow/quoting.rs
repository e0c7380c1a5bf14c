//! Putting a value into shell text so that it stays a value.

/// After these words the shell may read a quoted value again, as commands or as arithmetic.
const EVALUATORS: [&str; 6] = ["eval", "su", "trap", "alias", "let", "[["];

/// Where the shell stands after some text.
#[derive(Default)]
pub(super) struct Place {
    open: Vec<Within>,
    previous: Option<char>,
    is_escaped: bool,
    word: String,
    follows_shell: bool,
    /// Set for good by anything whose quoting is not followed here.
    is_lost: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Commands,
    Single,
    Double,
    Braces,
    Comment,
}

impl Place {
    /// Moves past the author's own text.
    pub fn pass(&mut self, text: &str) {
        for c in text.chars() {
            let is_literal = std::mem::take(&mut self.is_escaped);
            if is_literal {
                self.word.push(c)
            } else {
                self.step(c)
            }
            self.previous = Some(c).filter(|_| !is_literal);
        }
    }

    /// `value` as it must be written here, or `None` if no quoting is sure to hold.
    pub fn quote(&mut self, value: &str) -> Option<String> {
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "_./:+,-".contains(c));
        let inside = value.replace('\'', r"'\''");
        let quoted = match self.within() {
            _ if is_plain && !value.is_empty() => value.into(),
            _ if self.is_lost || self.is_escaped => return None,
            Within::Single => inside,
            _ if self.previous == Some('$') => return None,
            Within::Commands => format!("'{inside}'"),
            Within::Double => format!("\"'{inside}'\""),
            Within::Braces | Within::Comment => return None,
        };
        self.pass(&quoted);
        Some(quoted)
    }

    fn within(&self) -> Within {
        self.open.last().copied().unwrap_or(Within::Commands)
    }

    fn step(&mut self, c: char) {
        use Within::*;
        if self.within() == Commands && (c.is_whitespace() || ";&|()<>".contains(c)) {
            self.end_word();
        } else if self.within() != Comment {
            self.word.push(c);
        }
        match (self.within(), self.previous, c) {
            (Single, _, '\'') | (Double, _, '"') | (Braces, _, '}') | (Commands, _, ')') => drop(self.open.pop()),
            (Comment, _, '\n') => {
                self.open.pop();
                self.word.clear();
            }
            (Single | Comment, ..) => {}
            (Braces, ..) => self.is_lost |= !c.is_ascii_alphanumeric() && c != '_',
            (_, _, '\\') => self.is_escaped = true,
            (_, _, '`') | (Commands, Some('('), '(') | (Commands, Some('<'), '<') | (Commands, Some('$'), '\'') => {
                self.is_lost = true;
            }
            // In a subscript the shell evaluates what it finds.
            (Commands, _, '[') => self.is_lost |= self.word.len() > 1,
            (_, Some('$'), '{') => self.open.push(Braces),
            (_, Some('$'), '(') | (Commands, _, '(') => self.open.push(Commands),
            (Commands, _, '\'') => self.open.push(Single),
            (Commands, _, '"') => self.open.push(Double),
            (Commands, _, '#') if self.word.len() == 1 => self.open.push(Comment),
            _ => {}
        }
    }

    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        let name = word.rsplit(['/', '(']).next().unwrap_or_default();
        let starts_script = self.follows_shell && word.starts_with('-') && word.ends_with('c');
        // The patterns of a `case` end in a bracket that closes nothing.
        self.is_lost |= EVALUATORS.contains(&name) || starts_script || name == "case" && !self.open.is_empty();
        self.follows_shell |= ["sh", "mksh", "bash"].contains(&name);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn after(text: &str, value: &str) -> Option<String> {
        let mut place = Place::default();
        place.pass(text);
        place.quote(value)
    }

    #[test]
    fn only_a_plain_value_goes_where_quotes_would_not_hold() {
        let places = [
            "echo `a ",
            "echo $((1+",
            "cat <<E\n",
            "echo $'",
            "echo ${a:-",
            "echo \\",
            "echo $",
            "a # ",
            "eval ",
            "su -c '",
            "/bin/sh -ec \"",
            "echo \"$(case a in a) echo ",
            "a[",
        ];
        for place in places {
            assert_eq!((after(place, "a b"), after(place, "1.5")), (None, Some("1.5".into())), "{place}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[cfg(unix)]
        #[test]
        fn a_real_shell_reads_back_any_value(value in "[a é'\"$`\\\\;&|(){}*#~!<>\n]{0,12}") {
            let places = [
                ("printf %s ", ""),
                ("printf %s '", "'"),
                ("# it's\nprintf %s \"${NONE}", "\""),
                ("printf %s \"$( (:); printf %s \"", ".\")\" | sed '$s/.$//'"),
            ];
            for (start, end) in places {
                let script = format!("{start}{}{end}", after(start, &value).unwrap());
                let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
                prop_assert_eq!(String::from_utf8_lossy(&output.stdout), &*value, "{}", script);
            }
        }
    }
}
