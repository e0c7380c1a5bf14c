//! The shell's grammar.

use std::sync::Arc;

use super::syntax::{Node, Part, Piece, Redirect, SyntaxError, Word};

type Parsed<T> = Result<T, SyntaxError>;

const WORD_ENDS: &str = " \t\n;&|<>()";
const LIST_ENDS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];

pub(super) fn parse(script: &str) -> Parsed<Node> {
    let mut parser = Parser { rest: script };
    let node = parser.list()?;
    if parser.rest.is_empty() { Ok(node) } else { Err(parser.unexpected()) }
}

fn name_len(text: &str) -> usize {
    let length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { length }
}

fn push_text(word: &mut Word, text: &str, quoted: bool) {
    match word.last_mut() {
        Some(Part { piece: Piece::Text(last), quoted: was }) if *was == quoted => last.push_str(text),
        _ => word.push(Part { piece: Piece::Text(text.into()), quoted }),
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn unexpected(&self) -> SyntaxError {
        let token = self.rest.split_whitespace().next().unwrap_or("newline");
        if self.rest.is_empty() { SyntaxError::Incomplete } else { SyntaxError::Unexpected(token.into()) }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn next_char(&mut self) -> Parsed<&'a str> {
        Ok(self.advance(self.rest.chars().next().ok_or(SyntaxError::Incomplete)?.len_utf8()))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn skip_blanks(&mut self) {
        while self.eat_any(&[" ", "\t", "\\\n"]).is_some() {}
        if self.rest.starts_with('#') {
            self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|rest| rest.chars().next().is_none_or(|c| WORD_ENDS.contains(c)))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.keyword(keyword) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn list(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_lines();
            let closed = self.rest.is_empty() || self.rest.starts_with(')') || self.rest.starts_with(";;");
            if closed || LIST_ENDS.iter().any(|end| self.at_keyword(end)) {
                return Ok(Node::Sequence(nodes));
            }
            let node = self.chain()?;
            let separator = if self.rest.starts_with(";;") { None } else { self.eat_any(&["&", ";", "\n"]) };
            nodes.push(if separator == Some("&") { Node::Background(node.into()) } else { node });
            if separator.is_none() {
                return Ok(Node::Sequence(nodes));
            }
        }
    }

    fn list_until(&mut self, keyword: &str) -> Parsed<Box<Node>> {
        let list = self.list()?;
        self.expect_keyword(keyword).map(|()| list.into())
    }

    fn chain(&mut self) -> Parsed<Node> {
        let mut node = self.pipeline()?;
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            self.skip_lines();
            node = Node::Chain { first: node.into(), on_success: operator == "&&", second: self.pipeline()?.into() };
        }
        Ok(node)
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        if self.keyword("!") {
            return Ok(Node::Not(self.pipeline()?.into()));
        }
        let mut stages = vec![self.command()?];
        while !self.rest.starts_with("||") && self.eat("|") {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(if stages.len() == 1 { stages.remove(0) } else { Node::Pipeline(stages) })
    }

    fn command(&mut self) -> Parsed<Node> {
        let node = if self.keyword("{") {
            *self.list_until("}")?
        } else if self.eat("(") {
            let list = self.list()?;
            self.expect(")").map(|()| Node::Subshell(list.into()))?
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("for") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if let Some(keyword) = ["while", "until"].into_iter().find(|keyword| self.keyword(keyword)) {
            Node::Loop {
                condition: self.list_until("do")?,
                on_success: keyword == "while",
                body: self.list_until("done")?,
            }
        } else if let length @ 1.. = name_len(self.rest)
            && self.rest[length..].trim_start_matches(' ').starts_with("()")
        {
            let name = self.advance(length).into();
            self.skip_blanks();
            self.expect("()")?;
            self.skip_lines();
            Node::Function { name, body: Arc::new(self.command()?) }
        } else {
            return self.simple();
        };
        let redirects = std::iter::from_fn(|| self.redirect().transpose()).collect::<Parsed<Vec<_>>>()?;
        Ok(if redirects.is_empty() { node } else { Node::Redirected(node.into(), redirects) })
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let (condition, then) = (self.list_until("then")?, self.list()?.into());
        let otherwise = if self.keyword("elif") {
            self.conditional()?.into()
        } else {
            self.keyword("else");
            self.list_until("fi")?
        };
        Ok(Node::If { condition, then, otherwise })
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        let name = self.advance(name_len(self.rest)).into();
        let words = match self.keyword("in") {
            true => std::iter::from_fn(|| self.word().transpose()).collect::<Parsed<_>>()?,
            false => vec![Parser { rest: "\"$@\"" }.required_word()?],
        };
        self.eat(";");
        self.skip_lines();
        self.expect_keyword("do")?;
        Ok(Node::For { name, words, body: self.list_until("done")? })
    }

    fn case(&mut self) -> Parsed<Node> {
        let (subject, mut arms) = (self.required_word()?, Vec::new());
        self.expect_keyword("in")?;
        loop {
            self.skip_lines();
            if self.keyword("esac") {
                return Ok(Node::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = vec![self.required_word()?];
            while self.rest.trim_start().starts_with('|') {
                self.skip_blanks();
                self.expect("|")?;
                patterns.push(self.required_word()?);
            }
            self.skip_blanks();
            self.expect(")")?;
            arms.push((patterns, self.list()?));
            self.eat(";;");
        }
    }

    fn simple(&mut self) -> Parsed<Node> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if let length @ 1.. = name_len(self.rest)
                && words.is_empty()
                && self.rest[length..].starts_with('=')
            {
                let name = self.advance(length + 1)[..length].to_owned();
                assignments.push((name, self.parts(WORD_ENDS, false)?));
            } else if let Some(word) = self.word()? {
                words.push(word);
            } else if assignments.is_empty() && words.is_empty() && redirects.is_empty() {
                return Err(self.unexpected());
            } else {
                return Ok(Node::Simple { assignments, words, redirects });
            }
        }
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        self.skip_blanks();
        let fd = match self.rest.as_bytes() {
            [digit @ b'0'..=b'9', b'<' | b'>', ..] => {
                self.advance(1);
                Some(usize::from(digit - b'0'))
            }
            _ => None,
        };
        let Some(operator) = self.eat_any(&[">>", ">&", "<&", ">", "<"]) else { return Ok(None) };
        Ok(Some(Redirect {
            fd: fd.unwrap_or(operator.starts_with('>').into()),
            operator,
            target: self.required_word()?,
        }))
    }

    fn required_word(&mut self) -> Parsed<Word> {
        self.word()?.ok_or_else(|| self.unexpected())
    }

    fn word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let mut word = Word::new();
        if self.at_keyword("~") || self.rest.starts_with("~/") {
            self.advance(1);
            let piece = Piece::Variable { name: "HOME".into(), operator: "", operand: Word::new() };
            word.push(Part { piece, quoted: true });
        }
        word.extend(self.parts(WORD_ENDS, false)?);
        Ok(Some(word).filter(|word| !word.is_empty()))
    }

    /// Reads up to one of the characters in `ends`. `quoted` means inside double quotes.
    fn parts(&mut self, ends: &str, quoted: bool) -> Parsed<Word> {
        let mut word = Word::new();
        while self.rest.starts_with(|c| !ends.contains(c)) {
            match self.next_char()? {
                "'" if !quoted => {
                    let text = self.advance(self.rest.find('\'').ok_or(SyntaxError::Incomplete)?);
                    push_text(&mut word, text, true);
                    self.advance(1);
                }
                "\"" if !quoted => {
                    let inside = self.parts("\"", true)?;
                    self.expect("\"")?;
                    if inside.is_empty() {
                        push_text(&mut word, "", true);
                    }
                    word.extend(inside);
                }
                "\\" => match self.next_char()? {
                    "\n" => {}
                    other if quoted && !"$`\"\\".contains(other) => push_text(&mut word, &format!("\\{other}"), true),
                    other => push_text(&mut word, other, true),
                },
                "`" => {
                    let script = self.advance(self.rest.find('`').ok_or(SyntaxError::Incomplete)?);
                    word.push(Part { piece: Piece::Command(parse(script)?), quoted });
                    self.advance(1);
                }
                "$" => word.push(Part { piece: self.dollar()?, quoted }),
                other => push_text(&mut word, other, quoted),
            }
        }
        Ok(word)
    }

    fn dollar(&mut self) -> Parsed<Piece> {
        if self.eat("((") {
            let expression = self.parts(")", true)?;
            return self.expect("))").map(|()| Piece::Arithmetic(expression));
        }
        if self.eat("(") {
            let list = self.list()?;
            return self.expect(")").map(|()| Piece::Command(list));
        }
        let braced = self.eat("{");
        let special = self.rest.starts_with(|c: char| c.is_ascii_digit() || "?$!#@*".contains(c));
        let name = self.advance(if special { 1 } else { name_len(self.rest) }).to_owned();
        let (mut operator, mut operand) = ("", Word::new());
        if braced {
            if let Some(found) = self.eat_any(&[":-", ":+", "##", "#", "%%", "%"]) {
                (operator, operand) = (found, self.parts("}", false)?);
            }
            self.expect("}")?;
        }
        Ok(if name.is_empty() { Piece::Text("$".into()) } else { Piece::Variable { name, operator, operand } })
    }
}
