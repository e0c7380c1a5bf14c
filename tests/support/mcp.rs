//! An MCP client that shares no code with the server: JSON lines on its standard streams.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread::JoinHandle,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Mcp {
    pub child: Child,
    stdin: Option<ChildStdin>,
    messages: Receiver<Value>,
    stderr: Option<JoinHandle<String>>,
    last_id: u64,
    early: HashMap<u64, Value>,
    /// What the user chooses when asked for approval: `once`, `always`, `no`, or nothing.
    pub user_says: &'static str,
    pub questions: Vec<String>,
    pub notifications: Vec<Value>,
}

/// A tool's result.
#[derive(Debug)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
    pub image: Option<Vec<u8>>,
    /// Null unless the server runs with `--structured`.
    pub value: Value,
}

impl Mcp {
    /// Starts a server and sends nothing.
    pub fn spawn(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, mut stderr) = (BufReader::new(child.stdout.take().unwrap()), child.stderr.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let parse = |line: String| serde_json::from_str(&line).expect("only JSON is on stdout");
            stdout.lines().map_while(Result::ok).map(parse).try_for_each(|message| sender.send(message))
        });
        let stderr = Some(std::thread::spawn(move || {
            let mut text = String::new();
            stderr.read_to_string(&mut text).map(|_| text).unwrap()
        }));
        let (stdin, (early, questions, notifications)) = (child.stdin.take(), Default::default());
        Self { child, stdin, messages, stderr, last_id: 0, early, user_says: "no", questions, notifications }
    }

    /// Starts a server as a client that can ask its user.
    pub fn start(command: Command) -> Self {
        let mut mcp = Self::spawn(command);
        mcp.initialize("2025-11-25", json!({"elicitation": {}}));
        mcp
    }

    pub fn initialize(&mut self, revision: &str, capabilities: Value) -> Value {
        let client = json!({"name": "test", "version": "1"});
        let params = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client});
        let result = self.request("initialize", params)["result"].take();
        self.notify("notifications/initialized", json!({}));
        result
    }

    /// Runs a tool, listed or not.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        let id = self.begin(tool, arguments);
        self.answer(id)
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).ok().text
    }

    /// The value of a call that must succeed.
    #[track_caller]
    pub fn value(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).ok().value
    }

    /// The text of a call that must fail with this code.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let answer = self.call(tool, arguments);
        assert!(answer.is_error && answer.text.starts_with(code), "{tool}: expected {code}, got: {}", answer.text);
        answer.text
    }

    /// Starts a call without waiting for it.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn answer(&mut self, id: u64) -> Answer {
        let response = self.response(id);
        let result = response.get("result").unwrap_or_else(|| panic!("not a result: {response}"));
        let field = |name| result["content"].as_array().unwrap().iter().find_map(|block| block[name].as_str());
        Answer {
            text: field("text").unwrap().into(),
            is_error: result["isError"] == true,
            image: field("data").map(|data| BASE64_STANDARD.decode(data).unwrap()),
            value: result["structuredContent"].clone(),
        }
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// The whole response to a request.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        self.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Closes the server's input, waits for it to exit, and returns its stderr.
    pub fn finish(mut self) -> String {
        self.stdin = None;
        super::eventually("the server exits", || self.child.try_wait().unwrap().is_some());
        self.stderr.take().unwrap().join().unwrap()
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    fn response(&mut self, id: u64) -> Value {
        loop {
            if let Some(response) = self.early.remove(&id) {
                return response;
            }
            let message = self.messages.recv_timeout(PATIENCE).unwrap_or_else(|error| {
                drop(self.child.kill());
                panic!("no response ({error}); stderr: {}", self.stderr.take().unwrap().join().unwrap())
            });
            match (message["method"].as_str(), message["id"].as_u64()) {
                (Some("elicitation/create"), _) if !self.user_says.is_empty() => {
                    self.questions.push(message["params"]["message"].as_str().unwrap().into());
                    let result = json!({"action": "accept", "content": {"allow": self.user_says}});
                    self.write(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
                }
                (None, Some(id)) => drop(self.early.insert(id, message)),
                _ => self.notifications.push(message),
            }
        }
    }
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error, "{}", self.text);
        self
    }
}

/// Lets the server clean up, as it does when a client leaves.
impl Drop for Mcp {
    fn drop(&mut self) {
        self.stdin = None;
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}
