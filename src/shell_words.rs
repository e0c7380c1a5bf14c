//! Reading a caller's shell text, where that can be done with certainty.

/// The words of each command in a list or pipeline. `None` if the shell could make anything else of the text.
pub(crate) fn simple_commands(text: &str) -> Option<Vec<Vec<String>>> {
    let (mut commands, mut quote, mut start) = (Vec::new(), None, 0);
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next().filter(|(_, escaped)| *escaped != '\n')?),
            (_, '$' | '`') | (None, '<' | '>' | '(' | ')' | '{' | '}' | '#' | '\r') => return None,
            (None, '\'' | '"') => quote = Some(c),
            (None, ';' | '&' | '|' | '\n') => commands.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    commands.push(&text[start..]);
    commands.into_iter().filter(|command| !command.trim().is_empty()).map(shlex::split).collect()
}
