//! A parsed command line.

use std::sync::Arc;

pub(super) type Word = Vec<Part>;

#[derive(Debug, Clone)]
pub(super) struct Part {
    pub piece: Piece,
    pub quoted: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Piece {
    Text(String),
    /// `$name`, or `${name OPERATOR word}`.
    Variable {
        name: String,
        operator: &'static str,
        operand: Word,
    },
    Command(Node),
    Arithmetic(Word),
}

#[derive(Debug, Clone)]
pub(super) struct Redirect {
    pub fd: usize,
    pub operator: &'static str,
    pub target: Word,
}

#[derive(Debug, Clone)]
pub(super) enum Node {
    Simple {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
        redirects: Vec<Redirect>,
    },
    Sequence(Vec<Node>),
    Background(Box<Node>),
    /// `&&` if `on_success`, else `||`.
    Chain {
        first: Box<Node>,
        on_success: bool,
        second: Box<Node>,
    },
    Not(Box<Node>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    For {
        name: String,
        words: Vec<Word>,
        body: Box<Node>,
    },
    /// `while` if `on_success`, else `until`.
    Loop {
        condition: Box<Node>,
        on_success: bool,
        body: Box<Node>,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Node)>,
    },
    Function {
        name: String,
        body: Arc<Node>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum SyntaxError {
    /// More lines could complete it.
    Incomplete,
    Unexpected(String),
}
