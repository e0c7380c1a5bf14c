//! A POSIX shell, as far as a client of adbd needs one.

mod builtins;
mod expand;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;

use crate::pipe::{Channel, Closed, Null, pipe};
use crate::process::SIGKILL;
use crate::{Errno, Process, commands};
use syntax::{Node, Redirect, SyntaxError, Word};

/// The trap number of the shell's own exit.
const ON_EXIT: i32 = 0;

/// Why the shell leaves the command that it is in.
enum Jump {
    Exit(i32),
    Return(i32),
    Break,
    Continue,
}

type Flow = Result<i32, Jump>;

pub(crate) struct Shell {
    process: Process,
    pid: u32,
    status: i32,
    substitution_status: i32,
    variables: BTreeMap<String, String>,
    arguments: Vec<String>,
    functions: BTreeMap<String, Arc<Node>>,
    traps: BTreeMap<i32, String>,
    jobs: BTreeMap<u32, JoinHandle<i32>>,
    /// A subshell shares its parent's task, and leaves a signal pending for the parent to see.
    owns_task: bool,
    /// `set -e`.
    exit_on_error: bool,
}

impl Shell {
    pub fn new(process: Process) -> Self {
        let variables = [
            ("0", "/system/bin/sh"),
            ("EXTERNAL_STORAGE", "/sdcard"),
            ("HOME", "/"),
            ("IFS", " \t\n"),
            ("PATH", "/system/bin"),
            ("TMPDIR", "/data/local/tmp"),
        ];
        Self {
            pid: process.task.pid,
            process,
            status: 0,
            substitution_status: 0,
            variables: variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            arguments: Vec::new(),
            functions: BTreeMap::new(),
            traps: BTreeMap::new(),
            jobs: BTreeMap::new(),
            owns_task: true,
            exit_on_error: false,
        }
    }

    /// Runs a script, or with none the commands on stdin as they arrive. Gives the exit code.
    pub fn main(mut self, script: Option<&str>) -> i32 {
        let flow = match script {
            Some(script) => self.evaluate(script),
            None => self.follow_input(),
        };
        self.finish(flow)
    }

    fn follow_input(&mut self) -> Flow {
        let mut pending = String::new();
        loop {
            let line = self.process.read_line(&*self.process.fds[0]);
            self.handle_signal()?;
            let Ok(line) = line else { continue };
            pending += &String::from_utf8_lossy(&line);
            if line.is_empty() {
                return if pending.is_empty() { Ok(self.status) } else { self.evaluate(&pending) };
            }
            if !pending.ends_with("\\\n") && parse::parse(&pending).err() != Some(SyntaxError::Incomplete) {
                self.evaluate(&std::mem::take(&mut pending))?;
            }
        }
    }

    fn evaluate(&mut self, script: &str) -> Flow {
        match parse::parse(script) {
            Ok(Node::Sequence(nodes)) if nodes.is_empty() => Ok(self.status),
            Ok(node) => self.run(&node),
            Err(error) => {
                self.process.device.complain(format!("shell syntax: {script}"));
                let token = if let SyntaxError::Unexpected(token) = &error { token } else { "EOF" };
                Err(Jump::Exit(self.error(1, format!("syntax error: unexpected '{token}'"))))
            }
        }
    }

    fn error(&self, status: i32, text: impl std::fmt::Display) -> i32 {
        self.process.fail(status, format!("/system/bin/sh: {text}")).unwrap_or(status)
    }

    fn subshell(&self) -> Self {
        Self {
            process: self.process.clone(),
            variables: self.variables.clone(),
            arguments: self.arguments.clone(),
            functions: self.functions.clone(),
            traps: BTreeMap::new(),
            jobs: BTreeMap::new(),
            owns_task: false,
            ..*self
        }
    }

    fn run_to_end(mut self, node: &Node) -> i32 {
        let flow = self.run(node);
        self.finish(flow)
    }

    fn finish(mut self, flow: Flow) -> i32 {
        if let Ok(status) | Err(Jump::Exit(status) | Jump::Return(status)) = flow {
            self.status = status;
        }
        let status = self.status;
        let Some(trap) = self.traps.remove(&ON_EXIT) else { return status };
        if self.process.task.take_signal().inspect(|signal| self.process.task.send(*signal)) == Some(SIGKILL) {
            return status;
        }
        // A task of its own, so that the signal that ended the shell does not end the trap.
        self.process.task = self.process.device.new_task();
        if let Err(Jump::Exit(status)) = self.evaluate(&trap) { status } else { status }
    }

    fn handle_signal(&mut self) -> Result<(), Jump> {
        let Some(signal) = self.process.task.take_signal() else { return Ok(()) };
        let trap = self.traps.get(&signal).filter(|_| signal != SIGKILL).cloned();
        let (task, status) = (self.process.task.clone(), self.status);
        let flow = trap.map_or(Err(Jump::Exit(128 + signal)), |trap| self.evaluate(&trap));
        if !self.owns_task {
            task.send(signal);
            return flow.and(Err(Jump::Exit(128 + signal)));
        }
        self.status = status;
        flow.map(drop)
    }

    fn run(&mut self, node: &Node) -> Flow {
        self.status = self.step(node)?;
        self.handle_signal()?;
        let checked = matches!(node, Node::Simple { .. } | Node::Pipeline(_) | Node::Subshell(_));
        if self.exit_on_error && checked && self.status != 0 { Err(Jump::Exit(self.status)) } else { Ok(self.status) }
    }

    /// Whether a command succeeds, where `set -e` does not apply.
    fn succeeds(&mut self, node: &Node) -> Result<bool, Jump> {
        let exit_on_error = std::mem::take(&mut self.exit_on_error);
        let flow = self.run(node);
        self.exit_on_error |= exit_on_error;
        Ok(flow? == 0)
    }

    fn step(&mut self, node: &Node) -> Flow {
        match node {
            Node::Simple { assignments, words, redirects } => self.simple(assignments, words, redirects),
            Node::Sequence(nodes) => nodes.iter().try_fold(0, |_, node| self.run(node)),
            Node::Background(node) => Ok(self.start_job(node)),
            Node::Chain { first, on_success, second } => {
                if self.succeeds(first)? == *on_success {
                    self.run(second)
                } else {
                    Ok(self.status)
                }
            }
            Node::Not(node) => Ok(self.succeeds(node)?.into()),
            Node::Pipeline(stages) => Ok(self.pipeline(stages)),
            Node::Subshell(node) => Ok(self.subshell().run_to_end(node)),
            Node::If { condition, then, otherwise } => {
                let branch = if self.succeeds(condition)? { then } else { otherwise };
                self.run(branch)
            }
            Node::For { name, words, body } => {
                let mut values = self.fields(words).into_iter();
                self.repeat(body, |shell| {
                    Ok(values.next().map(|it| shell.variables.insert(name.clone(), it)).is_some())
                })
            }
            Node::Loop { condition, on_success, body } => {
                self.repeat(body, |shell| Ok(shell.succeeds(condition)? == *on_success))
            }
            Node::Case { subject, arms } => {
                let subject = self.text(subject);
                let arm =
                    arms.iter().find(|(words, _)| words.iter().any(|it| expand::matches(&self.pattern(it), &subject)));
                arm.map_or(Ok(0), |(_, body)| self.run(body))
            }
            Node::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
                Ok(0)
            }
            Node::Redirected(node, redirects) => self.redirected(redirects, |shell| shell.run(node)),
        }
    }

    fn repeat(&mut self, body: &Node, mut again: impl FnMut(&mut Self) -> Result<bool, Jump>) -> Flow {
        let mut status = 0;
        while again(self)? {
            status = match self.run(body) {
                Err(Jump::Break) => return Ok(0),
                Err(Jump::Continue) => 0,
                flow => flow?,
            };
        }
        Ok(status)
    }

    fn start_job(&mut self, node: &Node) -> i32 {
        let (mut job, node) = (self.subshell(), node.clone());
        job.process.task = self.process.device.new_task();
        job.process.fds[0] = Arc::new(Null);
        job.owns_task = true;
        self.variables.insert("!".into(), job.process.task.pid.to_string());
        self.jobs.insert(job.process.task.pid, std::thread::spawn(move || job.run_to_end(&node)));
        0
    }

    fn pipeline(&self, stages: &[Node]) -> i32 {
        std::thread::scope(|scope| {
            let (last, earlier) = stages.split_last().expect("a pipeline has stages");
            let mut shell = self.subshell();
            for stage in earlier {
                let mut next = self.subshell();
                (next.process.fds[0], shell.process.fds[1]) = pipe();
                let writer = std::mem::replace(&mut shell, next);
                scope.spawn(move || writer.run_to_end(stage));
            }
            shell.run_to_end(last)
        })
    }

    fn simple(&mut self, assignments: &[(String, Word)], words: &[Word], redirects: &[Redirect]) -> Flow {
        self.substitution_status = 0;
        let fields = self.fields(words);
        let words: Vec<&str> = fields.iter().map(String::as_str).collect();
        let outer_variables = (!words.is_empty() && !assignments.is_empty()).then(|| self.variables.clone());
        for (name, word) in assignments {
            let value = self.text(word);
            self.variables.insert(name.clone(), value);
        }
        let flow = match words[..] {
            [] => self.redirected(redirects, |shell| Ok(shell.substitution_status)),
            ["exec"] => {
                if self.redirect(redirects) {
                    Ok(0)
                } else {
                    Err(Jump::Exit(1))
                }
            }
            _ => self.redirected(redirects, |shell| shell.call(&words)),
        };
        if let Some(mut outer) = outer_variables {
            for (name, _) in assignments {
                self.variables.insert(name.clone(), outer.remove(name).unwrap_or_default());
            }
        }
        flow
    }

    fn call(&mut self, words: &[&str]) -> Flow {
        let Some(body) = self.functions.get(words[0]).cloned() else {
            return self.builtin(words).unwrap_or_else(|| Ok(commands::run(&mut self.process.clone(), words)));
        };
        let outer = std::mem::replace(&mut self.arguments, words[1..].iter().map(|&word| word.into()).collect());
        let flow = self.run(&body);
        self.arguments = outer;
        if let Err(Jump::Return(status)) = flow { Ok(status) } else { flow }
    }

    fn redirected(&mut self, redirects: &[Redirect], action: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer: Vec<_> = redirects.iter().map(|it| (it.fd, self.process.fds[it.fd].clone())).collect();
        let flow = if self.redirect(redirects) { action(self) } else { Ok(1) };
        for (fd, channel) in outer {
            self.process.fds[fd] = channel;
        }
        flow
    }

    /// False, with a message, if a file cannot be opened.
    fn redirect(&mut self, redirects: &[Redirect]) -> bool {
        redirects.iter().all(|Redirect { fd, operator, target }| {
            let target = self.text(target);
            let opened: Result<Arc<dyn Channel>, _> = match *operator {
                "<" => self.process.open(&target),
                ">" | ">>" => self.process.create(&target, *operator == ">>"),
                _ if target == "-" => Ok(Arc::new(Closed)),
                _ => target
                    .parse()
                    .ok()
                    .and_then(|fd: usize| self.process.fds.get(fd).cloned())
                    .ok_or(Errno::BadDescriptor),
            };
            let verb = if *operator == "<" { "open" } else { "create" };
            let opened = opened.map_err(|errno| self.error(1, format!("can't {verb} {target}: {errno}")));
            opened.map(|channel| self.process.fds[*fd] = channel).is_ok()
        })
    }
}
