//! The commands that are part of the shell.

use std::time::Duration;

use super::{Flow, Jump, Shell};
use crate::commands::{self, signal_number};
use crate::fs::Kind;
use crate::process::SIGPIPE;
use crate::{Exit, Process, Stop};

const BUILTINS: [&str; 26] = [
    ":", "[", "break", "cd", "command", "continue", "echo", "eval", "exec", "exit", "export", "false", "pwd", "read",
    "return", "set", "sh", "shift", "test", "trap", "true", "type", "umask", "unset", "wait", "which",
];

impl Shell {
    /// None if there is no built-in of that name.
    pub(super) fn builtin(&mut self, words: &[&str]) -> Option<Flow> {
        let name = words[0].trim_start_matches("/system/bin/");
        let status_in = |arguments: &[&str]| arguments.first().and_then(|it| it.parse().ok()).unwrap_or(self.status);
        Some(match (name, &words[1..]) {
            ("exit", arguments) => Err(Jump::Exit(status_in(arguments) & 255)),
            ("return", arguments) => Err(Jump::Return(status_in(arguments))),
            ("break", []) => Err(Jump::Break),
            ("continue", []) => Err(Jump::Continue),
            ("eval", arguments) => self.evaluate(&arguments.join(" ")),
            ("exec", command @ [_, ..]) => {
                self.traps.clear();
                self.call(command).and_then(|status| Err(Jump::Exit(status)))
            }
            ("command", command @ [first, ..]) if *first != "-v" => self.call(command),
            (_, arguments) if BUILTINS.contains(&name) => {
                let exit = self.plain_builtin(name, arguments);
                match exit {
                    // A built-in is the shell itself, so a closed pipe ends the shell.
                    Err(Stop::Signal(SIGPIPE)) if self.process.task.check().is_ok() => self.broken_pipe(),
                    exit => Ok(commands::conclude(&self.process, words, exit)),
                }
            }
            _ => return None,
        })
    }

    fn plain_builtin(&mut self, name: &str, arguments: &[&str]) -> Exit {
        match (name, arguments) {
            (":" | "true", _) => {}
            ("false", _) => return Ok(1),
            ("echo", _) => return echo(&self.process, arguments),
            ("[", [condition @ .., "]"]) | ("test", condition) => return Ok((!test(&self.process, condition)?).into()),
            ("sh", []) => return Ok(self.child_shell(&[]).main(None)),
            ("sh", ["-c", script, rest @ ..]) => return Ok(self.child_shell(rest).main(Some(script))),
            ("sh", [path, ..]) if !path.starts_with('-') => {
                let script = self.process.read_file(path)?;
                return Ok(self.child_shell(arguments).main(Some(&String::from_utf8_lossy(&script))));
            }
            ("command", ["-v", name]) | ("type" | "which", [name]) => {
                return match BUILTINS.contains(name) {
                    true => self.process.line(name),
                    false if commands::exists(&self.process, name) => self.process.line(format!("/system/bin/{name}")),
                    false => Ok(1),
                };
            }
            ("pwd", [] | ["-P"]) => return self.process.line(&self.process.cwd),
            ("cd", [path] | ["--" | "-P", path]) => {
                let real = self.process.files().resolve(&format!("{}/.", self.process.path(path)), true);
                self.process.cwd = real.map_err(|errno| Stop::Failed(format!("{path}: {errno}")))?;
            }
            ("umask", []) => return self.process.line(format!("{:03o}", self.process.umask)),
            ("umask", [mask]) => self.process.umask = commands::octal(mask)?,
            ("export", _) => {
                let assignments = arguments.iter().filter_map(|argument| argument.split_once('='));
                self.variables.extend(assignments.map(|(name, value)| (name.into(), value.into())));
            }
            ("unset", names) => self.variables.retain(|name, _| !names.contains(&name.as_str())),
            ("set", [flag @ ("-e" | "+e")]) => self.exit_on_error = *flag == "-e",
            ("set", ["--", values @ ..]) => self.arguments = values.iter().map(|&value| value.into()).collect(),
            ("shift", [] | [_]) => {
                let count = arguments.first().map_or(Ok(1), |count| commands::number(count))?;
                self.arguments = self.arguments.get(count..).ok_or(Stop::Failed("nothing to shift".into()))?.to_vec();
            }
            ("trap", [action, signals @ ..]) => {
                for signal in signals {
                    match *action {
                        "-" => self.traps.remove(&signal_number(signal)?),
                        _ => self.traps.insert(signal_number(signal)?, (*action).into()),
                    };
                }
            }
            ("read", ["-r", names @ ..] | names) if !names.iter().any(|it| it.starts_with('-')) => {
                return self.read(names);
            }
            ("wait", []) => {
                self.jobs
                    .keys()
                    .copied()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(|pid| self.wait(pid).map(drop))?;
            }
            ("wait", pids) => return pids.iter().try_fold(0, |_, pid| self.wait(commands::number(pid)?)),
            _ => return Err(Stop::Unknown),
        }
        Ok(0)
    }

    fn broken_pipe(&mut self) -> Flow {
        let trap = self.traps.remove(&SIGPIPE).ok_or(Jump::Exit(128 + SIGPIPE))?;
        let flow = self.evaluate(&trap);
        self.traps.insert(SIGPIPE, trap);
        flow.and(Ok(1))
    }

    /// A new `sh`, given its `$0` and arguments. It takes the signals, as when it is the last command of `sh -c`.
    fn child_shell(&self, arguments: &[&str]) -> Self {
        let mut child = Self::new(self.process.clone());
        child.owns_task = self.owns_task;
        child.arguments = arguments.iter().skip(1).map(|&argument| argument.into()).collect();
        child
    }

    fn read(&mut self, names: &[&str]) -> Exit {
        let line = String::from_utf8_lossy(&self.process.read_line(&*self.process.fds[0])?).into_owned();
        let separators = self.variable("IFS");
        let is_blank = |c: char| c.is_whitespace() && separators.contains(c);
        let mut rest = line.trim_end_matches('\n').trim_matches(is_blank);
        let (last, earlier) = names.split_last().unwrap_or((&"REPLY", &[]));
        for name in earlier {
            let (value, after) = rest.split_once(|c| separators.contains(c)).unwrap_or((rest, ""));
            self.variables.insert((*name).into(), value.into());
            rest = after.trim_start_matches(is_blank);
        }
        self.variables.insert((*last).into(), rest.into());
        Ok((!line.ends_with('\n')).into())
    }

    fn wait(&mut self, pid: u32) -> Exit {
        while self.jobs.get(&pid).is_some_and(|job| !job.is_finished()) {
            self.process.sleep(Duration::from_millis(1))?;
        }
        Ok(self.jobs.remove(&pid).map_or(127, |job| job.join().expect("the job does not panic")))
    }
}

/// mksh's `echo`, which reads backslash escapes unless told not to.
fn echo(process: &Process, arguments: &[&str]) -> Exit {
    let (flags, words) = arguments.split_at(arguments.iter().take_while(|it| ["-n", "-e", "-E"].contains(it)).count());
    let text = words.join(" ");
    let mut bytes = if flags.contains(&"-E") { text.into_bytes() } else { commands::unescape(&text) };
    bytes.extend((!flags.contains(&"-n")).then_some(b'\n'));
    process.out(bytes)
}

fn test(process: &Process, condition: &[&str]) -> Result<bool, Stop> {
    let stat = |path, follow| process.files().stat(&process.path(path), follow);
    Ok(match *condition {
        [] => false,
        [text] | ["-n", text] => !text.is_empty(),
        ["-z", text] => text.is_empty(),
        [left, "=" | "==", right] => left == right,
        [left, "!=", right] => left != right,
        ["!", ref rest @ ..] => !test(process, rest)?,
        ["-e", path] => stat(path, true).is_ok(),
        ["-d", path] => stat(path, true).is_ok_and(|entry| entry.is_folder()),
        ["-f", path] => stat(path, true).is_ok_and(|entry| matches!(entry.kind, Kind::File(_))),
        ["-s", path] => stat(path, true).is_ok_and(|entry| entry.size() > 0),
        ["-x", path] => stat(path, true).is_ok_and(|entry| entry.permissions & 0o100 != 0),
        ["-O", path] => stat(path, true).is_ok_and(|entry| entry.owner != 0),
        ["-L" | "-h", path] => stat(path, false).is_ok_and(|entry| entry.link_target().is_some()),
        ["-r", path] => process.open(path).is_ok() || process.files().list(&process.path(path)).is_ok(),
        ["-w", path] => process.files().is_writable(&process.path(path)),
        [left, operator @ ("-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"), right] => {
            let number =
                |text: &str| text.trim().parse::<i64>().map_err(|_| Stop::Failed(format!("{text}: bad number")));
            let order = number(left)?.cmp(&number(right)?);
            match operator {
                "-eq" => order.is_eq(),
                "-ne" => order.is_ne(),
                "-lt" => order.is_lt(),
                "-le" => order.is_le(),
                "-gt" => order.is_gt(),
                _ => order.is_ge(),
            }
        }
        _ => {
            let position = |operator| condition.iter().position(|word| *word == operator);
            let at = position("-o").or_else(|| position("-a")).ok_or(Stop::Unknown)?;
            let (left, right) = (test(process, &condition[..at])?, test(process, &condition[at + 1..])?);
            if condition[at] == "-o" { left || right } else { left && right }
        }
    })
}
