//! The state that links, shells and the test share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::process::Task;
use crate::wire::Daemon;
use crate::{Exit, Faults, FileSystem, Model, Process};

pub(crate) type Handler = Arc<dyn Fn(&mut Process, &[&str]) -> Exit + Send + Sync>;
pub(crate) type Hook = Box<dyn FnOnce(&mut Model) + Send>;

/// Takes the place of the commands that start with `prefix`.
pub(crate) struct Override {
    pub prefix: String,
    pub handler: Handler,
    pub uses_left: usize,
}

pub(crate) struct Device {
    pub api: u32,
    pub daemon: Daemon,
    pub model: Mutex<Model>,
    pub files: Mutex<FileSystem>,
    pub faults: Mutex<Faults>,
    pub overrides: Mutex<Vec<Override>>,
    pub before: Mutex<Vec<(String, Hook)>>,
    pub after: Mutex<Vec<(String, Hook)>>,
    pub calls: Mutex<Vec<Vec<String>>>,
    /// The commands that have not yet ended, by their place in `calls`.
    pub running: Mutex<BTreeMap<usize, Arc<Task>>>,
    /// Unknown commands and breaches of the protocol, which fail the test.
    pub unknown: Mutex<Vec<String>>,
    pub stopped: AtomicBool,
    next_pid: AtomicU32,
}

impl Device {
    pub fn new(model: Model, daemon: Daemon) -> Arc<Self> {
        let device = Arc::new(Self {
            api: model.api,
            daemon,
            model: Mutex::new(model),
            files: Mutex::new(FileSystem::android()),
            faults: Mutex::default(),
            overrides: Mutex::default(),
            before: Mutex::default(),
            after: Mutex::default(),
            calls: Mutex::default(),
            running: Mutex::default(),
            unknown: Mutex::default(),
            stopped: AtomicBool::new(false),
            next_pid: AtomicU32::new(20_000),
        });
        device.new_boot_id();
        device
    }

    pub fn new_task(&self) -> Arc<Task> {
        let task = Arc::new(Task::new(self.next_pid.fetch_add(1, Ordering::Relaxed)));
        let tasks = &mut self.files.lock().tasks;
        tasks.retain(|_, task| task.strong_count() > 0);
        tasks.insert(format!("/proc/{}", task.pid), Arc::downgrade(&task));
        task
    }

    pub fn live_tasks(&self) -> Vec<Arc<Task>> {
        self.files.lock().tasks.values().filter_map(Weak::upgrade).collect()
    }

    pub fn complain(&self, what: impl Into<String>) {
        self.unknown.lock().push(what.into());
    }

    /// Ends every link and every command.
    pub fn power_off(&self) {
        self.daemon.cut_links();
        self.live_tasks().iter().for_each(|task| task.send(crate::process::SIGKILL));
    }

    pub fn reboot(&self) {
        self.model.lock().reboot();
        self.files.lock().as_root = false;
        self.new_boot_id();
        self.power_off();
    }

    fn new_boot_id(&self) {
        let id = format!("{:08x}-5d1e-4c0a-9b7f-0242ac110002\n", u32::from_le_bytes(random()));
        self.files.lock().put("/proc/sys/kernel/random/boot_id", id);
    }
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    bytes
}

/// Whether a command line is `prefix`, or goes on from it after a space.
pub(crate) fn starts_with_words(line: &str, prefix: &str) -> bool {
    line.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// What a command printed, and its exit code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub status: i32,
}

impl Reply {
    /// Prints `stdout` and exits 0.
    pub fn out(stdout: impl Into<Vec<u8>>) -> Self {
        Self { stdout: stdout.into(), ..Self::default() }
    }

    /// Prints `stderr` and exits with `status`.
    pub fn err(stderr: impl Into<Vec<u8>>, status: i32) -> Self {
        Self { stderr: stderr.into(), status, ..Self::default() }
    }

    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub(crate) fn print(&self, process: &Process) -> Exit {
        process.err(&self.stderr)?;
        process.out(&self.stdout)?;
        Ok(self.status)
    }
}
