//! Runs the program as a user would, in a home folder of its own, so that no test can reach a real device.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod emulator;
mod http;
mod mcp;
mod running;
mod site;
pub mod tls;

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use tempfile::TempDir;

pub use self::mcp::{Answer, Mcp};
pub use self::{emulator::be_emulator, http::*, running::Running, site::Site};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_adbwire");

/// For a test that runs others: a folder with the key that they are to use.
pub const KEY_FOLDER: &str = "ADB_TEST_KEY_FOLDER";
/// For a test that runs others: the ADB server that they are to go through.
pub const THROUGH_SERVER: &str = "ADB_TEST_THROUGH_SERVER";

/// A computer: a home folder, a project folder inside it, and a port for an ADB server.
pub struct Host {
    folder: TempDir,
    pub server_port: u16,
    serial: Option<String>,
    variables: Vec<(String, String)>,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Host {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("adbwire-test-").unwrap();
        let host = Self { folder, server_port: free_port(), serial: None, variables: Vec::new() };
        fs::create_dir(host.project()).unwrap();
        fs::create_dir(host.home().join(".android")).unwrap();
        for (name, content) in &*KEY {
            fs::write(host.home().join(".android").join(name), content).unwrap();
        }
        host
    }

    /// A computer whose default device is `serial`.
    pub fn with(serial: impl ToString) -> Self {
        Self { serial: Some(serial.to_string()), ..Self::new() }
    }

    /// Sets a variable for every command.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// Puts scripts on this computer's `PATH`, which holds nothing else.
    #[cfg(unix)]
    pub fn with_programs(self, programs: &[(&str, &str)]) -> Self {
        let folder = self.home().join("bin");
        programs.iter().for_each(|(name, body)| drop(script(&folder.join(name), body)));
        self.env("PATH", folder.display())
    }

    pub fn home(&self) -> PathBuf {
        dunce::canonicalize(self.folder.path()).unwrap()
    }

    /// The working directory of every command.
    pub fn project(&self) -> PathBuf {
        self.home().join("project")
    }

    pub fn data(&self) -> PathBuf {
        self.home().join("data")
    }

    pub fn public_key(&self) -> PathBuf {
        self.home().join(".android/adbkey.pub")
    }

    /// Writes a file in the project, and its folders.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.project().join(name)).unwrap()
    }

    /// Any program, with only this computer's variables. There is no `PATH`.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.project()).stdin(Stdio::null());
        command.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command.env("HOME", self.home()).env("USERPROFILE", self.home()).env("ADBWIRE_DATA_DIR", self.data());
        command.env("ADBWIRE_NO_DISCOVERY", "1").env("ANDROID_ADB_SERVER_PORT", self.server_port.to_string());
        if let Ok(socket) = std::env::var(THROUGH_SERVER) {
            command.env("ADBWIRE_TRANSPORT", "server").env("ADB_SERVER_SOCKET", socket);
        }
        command.envs(self.serial.iter().map(|serial| ("ANDROID_SERIAL", serial))).envs(self.variables.clone());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Starts `adbwire mcp` and shakes hands with it.
    pub fn mcp(&self, flags: &[&str]) -> Mcp {
        Mcp::start(self.command(&[&["mcp"], flags].concat()))
    }

    /// A server that asks for no approval and adds each result's value, for [`Answer::value`].
    pub fn trusting_mcp(&self) -> Mcp {
        self.mcp(&["--allow", "all", "--structured"])
    }

    /// A library client with this computer's key and data folder.
    pub fn client(&self) -> adbwire::Client {
        let builder = adbwire::Client::builder().discovery(false).data_dir(self.data());
        let mut builder = builder.key_file(self.home().join(".android/adbkey"));
        if let Ok(socket) = std::env::var(THROUGH_SERVER) {
            builder = builder.transport(adbwire::Transport::Server).server(socket.parse().unwrap());
        }
        self.serial.iter().fold(builder, |builder, serial| builder.default_device(serial)).build().unwrap()
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// Its stdout, given that it exited 0.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Its stderr, given that it failed with this error code.
    #[track_caller]
    pub fn fails(self, code: &str) -> String {
        assert!(self.code != 0 && self.stderr.contains(code), "expected {code}: {self:?}");
        self.stderr
    }
}

/// Making a key takes a while, so the tests of one run share one.
static KEY: LazyLock<[(&str, String); 2]> = LazyLock::new(|| {
    if let Some(folder) = std::env::var_os(KEY_FOLDER) {
        return ["adbkey", "adbkey.pub"].map(|name| (name, fs::read_to_string(Path::new(&folder).join(name)).unwrap()));
    }
    let key = adb_proto::key::Key::generate();
    [("adbkey", key.to_pem()), ("adbkey.pub", key.public_line("test@host"))]
});

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Waits for something that another process or thread is about to do.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(30), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let states = std::iter::successors(Some(length as u64 | 1 << 40), |state| {
        let state = state ^ state << 13;
        let state = state ^ state >> 7;
        Some(state ^ state << 17)
    });
    states.flat_map(u64::to_le_bytes).take(length).collect()
}

/// An MP4 of 2.5 s, with nothing but its boxes.
pub fn video() -> Vec<u8> {
    let header = [&b"\0\0\0\x1cmvhd"[..], &[0; 12], &1000u32.to_be_bytes(), &2500u32.to_be_bytes()].concat();
    [&b"\0\0\0\x0cmdatdata\0\0\0\x24moov"[..], &header].concat()
}

/// Fails, showing the text, unless it holds each of the parts.
#[macro_export]
macro_rules! assert_has {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&*$part), "{:?} is not in:\n{text}", $part);)+
    }};
}

/// Writes an executable shell script.
#[cfg(unix)]
pub fn script(path: &Path, body: &str) -> PathBuf {
    use std::os::unix::fs::PermissionsExt;
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\nPATH=/usr/bin:/bin:$PATH\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    path.into()
}

/// Whether a process runs. One that has ended and waits for its parent does not.
pub fn is_running(pid: impl ToString) -> bool {
    let state = Ran::of(Command::new("ps").args(["-o", "stat=", "-p", pid.to_string().trim()])).stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}
