//! One tool or command, and how it is timed.

use std::{hint::black_box, time::Instant};

use crate::{
    prelude::*,
    table::{Cell, Times},
};

const MOST_RUNS: usize = 5;
/// A call is not repeated once its runs have taken this long.
const ENOUGH: Duration = Duration::from_millis(1500);

type Step<'a, T = ()> = Box<dyn Fn(&mut Mcp) -> T + 'a>;

/// Each row has a server of its own, which also does the untimed steps around each run.
#[must_use]
pub struct Row<'a> {
    stage: &'a Stage,
    host: &'a Host,
    label: String,
    tool: Option<String>,
    arguments: Value,
    /// What to type in place of `adbwire tool`.
    words: Vec<String>,
    once: Step<'a>,
    before: Step<'a, Value>,
    after: Step<'a>,
    has_command_line: bool,
}

impl Stage {
    /// `label` is the tool's name, with anything that tells rows apart after a comma.
    pub fn tool(&self, label: &str, arguments: Value) -> Row<'_> {
        Row {
            stage: self,
            host: &self.host,
            label: label.into(),
            tool: label.split(',').next().map(Into::into),
            arguments,
            words: Vec::new(),
            once: Box::new(|_| ()),
            before: Box::new(|_| json!({})),
            after: Box::new(|_| ()),
            has_command_line: true,
        }
    }

    /// `label` is the command's name, as above.
    pub fn command(&self, label: &str, line: &str) -> Row<'_> {
        Row { tool: None, words: line.split(' ').map(Into::into).collect(), ..self.tool(label, json!({})) }
    }
}

impl<'a> Row<'a> {
    /// Runs it on another computer.
    pub fn on(self, host: &'a Host) -> Self {
        Self { host, ..self }
    }

    /// A step before the first run.
    pub fn once<T>(self, step: impl Fn(&mut Mcp) -> T + 'a) -> Self {
        Self { once: Box::new(move |mcp| drop(step(mcp))), ..self }
    }

    /// A step before each run.
    pub fn before<T>(self, step: impl Fn(&mut Mcp) -> T + 'a) -> Self {
        self.with(move |mcp| {
            step(mcp);
            json!({})
        })
    }

    /// A step before each run, which gives it more arguments.
    pub fn with(self, step: impl Fn(&mut Mcp) -> Value + 'a) -> Self {
        Self { before: Box::new(step), ..self }
    }

    /// A tool that undoes each run. It may find nothing to undo after the command line's or the library's.
    pub fn after(self, tool: &'a str, arguments: Value) -> Self {
        Self { after: Box::new(move |mcp| drop(mcp.call(tool, arguments.clone()))), ..self }
    }

    /// For a tool that needs what an earlier call left in the same process, which a command line cannot have.
    pub fn in_one_process(self) -> Self {
        Self { has_command_line: false, ..self }
    }

    /// Times it where the library has no counterpart.
    pub fn run(self) {
        self.measure(|_, _| None);
    }

    /// Times it, and the library's call that does the same work.
    pub fn library<T>(self, call: impl AsyncFn() -> adbwire::Result<T>) {
        self.library_from(async || Ok(()), async |()| call().await);
    }

    /// The same, with an untimed call that gives the timed one what it needs.
    pub fn library_from<S, T>(
        self,
        start: impl AsyncFn() -> adbwire::Result<S>,
        call: impl AsyncFn(S) -> adbwire::Result<T>,
    ) {
        self.measure(|row, mcp| {
            let runtime = &row.stage.runtime;
            let ran = repeat(|| {
                if row.has_command_line {
                    (row.before)(mcp);
                }
                let started = runtime.block_on(start()).map_err(|error| error.to_string())?;
                let (time, result) = timed(|| runtime.block_on(call(started)).map(black_box).map(drop));
                (row.after)(mcp);
                result.map(|()| (time, 0.0)).map_err(|error| error.to_string())
            });
            Some(ran.map(|(time, _)| time))
        });
    }

    fn measure(self, library: impl FnOnce(&Self, &mut Mcp) -> Cell) {
        if !self.stage.table.wants(&self.label) {
            return;
        }
        let (mut mcp, mut times) = (self.host.trusting_mcp(), Times::default());
        mcp.user_says = "once";
        mcp.call("adb_shell", json!({"command": "true"}));
        (self.once)(&mut mcp);
        if let Some(tool) = &self.tool {
            let ran = repeat(|| self.call(tool, &mut mcp));
            times.processor_ms = ran.as_ref().map_or(0.0, |(_, processor_ms)| *processor_ms);
            (times.mcp, times.peak_mb) = (Some(ran.map(|(time, _)| time)), peak_mb(&mcp));
        }
        if self.has_command_line {
            times.command_line = Some(repeat(|| self.type_in(&mut mcp)).map(|(time, _)| time));
        }
        times.library = library(&self, &mut mcp);
        self.stage.table.add(self.label, times);
    }

    fn prepare(&self, mcp: &mut Mcp) -> serde_json::Map<String, Value> {
        [self.arguments.clone(), (self.before)(mcp)].iter().flat_map(|it| it.as_object().unwrap().clone()).collect()
    }

    fn call(&self, tool: &str, mcp: &mut Mcp) -> Result<(f64, f64), String> {
        let (arguments, used) = (self.prepare(mcp), processor_ms(mcp));
        let (time, answer) = timed(|| mcp.call(tool, arguments.into()));
        let used = processor_ms(mcp) - used;
        (self.after)(mcp);
        if answer.is_error || answer.text.starts_with("Running as") { Err(answer.text) } else { Ok((time, used)) }
    }

    fn type_in(&self, mcp: &mut Mcp) -> Result<(f64, f64), String> {
        let mut command = self.host.command(&[]);
        command.args(&self.words).args(self.tool.iter().flat_map(|tool| ["tool", tool]));
        for (name, value) in self.prepare(mcp) {
            command.arg(format!("--{name}={}", value.as_str().map_or_else(|| value.to_string(), Into::into)));
        }
        let (time, output) = timed(|| command.output().unwrap());
        (self.after)(mcp);
        // A verdict such as "needs attention" also exits 1, but is an answer.
        let is_answered = output.status.success() || self.tool.is_some() && !output.stdout.is_empty();
        if is_answered { Ok((time, 0.0)) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let (began, result) = (Instant::now(), work());
    (began.elapsed().as_secs_f64() * 1e3, result)
}

/// The run with the median time, or the faster of the middle two: a first run can pay for memory that is new to the machine.
fn repeat(mut run: impl FnMut() -> Result<(f64, f64), String>) -> Result<(f64, f64), String> {
    let (began, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < MOST_RUNS && began.elapsed() < ENOUGH {
        runs.push(run()?);
    }
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs[(runs.len() - 1) / 2])
}

fn processor_ms(mcp: &Mcp) -> f64 {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both pointers are to live locals of the types that the calls write.
    unsafe {
        assert_eq!(libc::clock_getcpuclockid(mcp.child.id() as i32, &mut clock), 0);
        assert_eq!(libc::clock_gettime(clock, &mut time), 0);
    }
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

fn peak_mb(mcp: &Mcp) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", mcp.child.id())).unwrap();
    let kilobytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    kilobytes.parse::<f64>().unwrap() * 1024.0 / 1e6
}
