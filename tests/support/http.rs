//! `adbwire mcp --http`, and a client that sends exactly the headers that a test gives it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
};

use serde_json::{Value, json};

use super::{Host, Running};

pub const TOKEN: &str = "a-test-token";
pub const BEARER: &str = "Authorization: Bearer a-test-token";

pub struct Listener {
    pub address: String,
    /// The panel's address with its one-time code.
    pub invitation: String,
    _process: std::sync::Mutex<Running>,
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: BufReader<TcpStream>,
}

impl Host {
    pub fn listen(&self, flags: &[&str]) -> Listener {
        let mut command = self.command(&[&["mcp", "--http", "0"], flags].concat());
        let mut process = Running::start(command.env("ADBWIRE_AUTH_TOKEN", TOKEN).stderr(Stdio::piped()));
        let mut lines = BufReader::new(process.child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let invitation = lines.find_map(|line| line.split(' ').find(|word| word.contains("?code=")).map(String::from));
        std::thread::spawn(move || lines.count());
        let invitation = invitation.expect("the server starts");
        Listener { address: invitation.split('/').nth(2).unwrap().into(), invitation, _process: process.into() }
    }
}

impl Listener {
    /// Posts JSON with the token.
    pub fn post(&self, path: &str, headers: &[&str], body: &Value) -> Response {
        let usual = [BEARER, "Content-Type: application/json", "Accept: application/json, text/event-stream"];
        request(&self.address, "POST", path, &[&usual, headers].concat(), &body.to_string())
    }

    /// Begins a session at `/mcp`, and returns its header.
    pub fn session(&self, revision: &str) -> String {
        let hello =
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let opened =
            self.post("/mcp", &[], &json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}));
        let session = opened.head.lines().find(|line| line.starts_with("mcp-session-id")).unwrap().to_owned();
        assert_eq!(
            self.post("/mcp", &[&session], &json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).status,
            202
        );
        session
    }
}

/// HTTP/1.0, so that a stream arrives as it is and ends with the connection.
pub fn request(address: &str, method: &str, path: &str, headers: &[&str], body: &str) -> Response {
    let mut socket = TcpStream::connect(address).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    let host = format!("Host: {address}");
    let own_host = Some(&*host).filter(|_| !headers.iter().any(|header| header.starts_with("Host:")));
    let headers: String = headers.iter().copied().chain(own_host).map(|header| format!("{header}\r\n")).collect();
    // A refusal may come before the body has been sent.
    drop(socket.write_all(
        format!("{method} {path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
    ));
    let (mut body, mut head) = (BufReader::new(socket), String::new());
    while body.read_line(&mut head).unwrap() > 2 {}
    Response { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body }
}

impl Response {
    pub fn text(mut self) -> String {
        let mut text = String::new();
        self.body.read_to_string(&mut text).map(|_| text).unwrap()
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// The data of the next server-sent event that has any.
    pub fn event(&mut self) -> String {
        let data =
            |line: String| line.strip_prefix("data:").map(|data| data.trim().to_owned()).filter(|it| !it.is_empty());
        self.body.by_ref().lines().map(Result::unwrap).find_map(data).expect("another event")
    }
}
