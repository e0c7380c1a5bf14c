//! An agent's steps against the simulated phone, over real MCP. It needs no device.
//!
//! `cargo run --example demo` shows the steps. `cargo run --example demo -- --serve [PORT]` serves the phone
//! for your own MCP client instead.

use std::{
    error::Error,
    io::{BufRead, BufReader, Lines, Write},
    path::Path,
    process::{Child, ChildStdout, Command, ExitCode, Stdio},
};

use serde_json::{Value, json};
use simulated_phone::{CRASHER, NOTES, PASSWORD, Phone, USER};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Outside the ports on which emulators are looked for.
const USUAL_PORT: &str = "5655";

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // Cargo does not build the program for an example, so this one stands in for it.
        ["mcp", ..] => return adbwire::cli::main(),
        [] => show(),
        ["--serve"] => serve(USUAL_PORT),
        ["--serve", port] => serve(port),
        _ => Err("usage: demo [--serve [PORT]]".into()),
    };
    outcome.inspect_err(|error| eprintln!("demo: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn show() -> Result<()> {
    let (phone, home) = (Phone::start(), tempfile::tempdir()?);
    // An unoptimised build takes long over a full-size screen.
    phone.model().physical_size = (540, 1200);
    let mut agent = Agent::start(&phone, home.path())?;

    println!("# Launch an app and log in, with a password that the model never sees");
    let form = agent.call("adb_start_app", json!({"packageName": NOTES}), "Sign in")?;
    let actions = json!([
        {"type": "tap", "args": ref_of(&form, "Email")?}, {"type": "text", "args": USER},
        {"type": "tap", "args": ref_of(&form, "Password")?}, {"type": "secret", "args": "NOTES"},
        {"type": "tap", "args": ref_of(&form, "Sign in")?},
    ]);
    let list = agent.call("adb_batch_actions", json!({"actions": actions}), "All notes")?;

    println!("\n# Open a note far down the list, and pin it");
    agent.call("adb_scroll_until", json!({"text": "Note 24", "tapWhenFound": true}), "The text of note 24")?;
    agent.call("adb_tap_element", json!({"text": "Pinned"}), "\"Pinned\" on")?;

    println!("\n# A ref whose element has gone is never tapped");
    agent.call("adb_tap_element", json!({"ref": ref_of(&list, "Note 2")?}), "STALE_TARGET")?;

    println!("\n# Find why another app crashes");
    agent.call("adb_start_app", json!({"packageName": CRASHER}), "FileNotFoundException")?;

    println!("\n{} calls, {} bytes of answers.", agent.requests - 1, agent.bytes);
    println!("To try your own MCP client on this phone: cargo run --example demo -- --serve");
    drop(agent.server.stdin.take());
    Ok(agent.server.wait().map(drop)?)
}

fn serve(port: &str) -> Result<()> {
    let port = port.parse().map_err(|_| format!("{port:?} is not a port"))?;
    let phone = Phone::builder().port(port).try_start().map_err(|error| format!("port {port}: {error}"))?;
    let server = json!({
        "command": std::env::current_exe()?,
        "args": ["mcp", "--device", phone.serial()],
        "env": {"ADBWIRE_NO_DISCOVERY": "1", "ADBWIRE_SECRET_NOTES": PASSWORD},
    });
    println!("A simulated phone is at {} until you press Ctrl+C. Give your MCP client this:\n", phone.serial());
    println!("{:#}\n", json!({"mcpServers": {"adbwire": server}}));
    println!("Then ask: \"Log in to {NOTES} as {USER} with the secret NOTES, and pin note 42.\"");
    println!("Or use the command line, after `adbwire connect {}`.", phone.serial());
    loop {
        std::thread::park();
    }
}

/// An MCP client: JSON lines on the server's standard streams.
struct Agent {
    server: Child,
    answers: Lines<BufReader<ChildStdout>>,
    requests: u64,
    bytes: usize,
}

impl Agent {
    /// The server gets a home folder of its own, and looks for no real device.
    fn start(phone: &Phone, home: &Path) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["mcp", "--device", &phone.serial()]).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.env_clear().envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, home))).env("ADBWIRE_DATA_DIR", home.join("data"));
        command.envs([
            ("ADBWIRE_NO_DISCOVERY", "1"),
            ("ADBWIRE_LOG_LEVEL", "warn"),
            ("ADBWIRE_SECRET_NOTES", PASSWORD),
        ]);
        let mut server = command.spawn()?;
        let answers = BufReader::new(server.stdout.take().expect("piped")).lines();
        let mut agent = Self { server, answers, requests: 0, bytes: 0 };
        let client = json!({"name": "demo", "version": "1"});
        agent.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        )?;
        agent.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(agent)
    }

    /// Shows a call and its answer, which must hold `expected`.
    fn call(&mut self, tool: &str, arguments: Value, expected: &str) -> Result<String> {
        println!("\n> {tool} {arguments}");
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        text.lines().for_each(|line| println!("  {line}"));
        self.bytes += text.len();
        if text.contains(expected) { Ok(text.into()) } else { Err(format!("expected {expected:?} there").into()) }
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}))?;
        let line = self.answers.next().ok_or("the server ended")??;
        Ok(serde_json::from_str::<Value>(&line)?["result"].take())
    }

    fn send(&mut self, message: Value) -> Result<()> {
        Ok(writeln!(self.server.stdin.as_ref().expect("piped"), "{message}")?)
    }
}

/// The ref that starts the line with this label.
fn ref_of<'a>(screen: &'a str, label: &str) -> Result<&'a str> {
    let line = screen.lines().rfind(|line| line.contains(&format!("\"{label}\"")));
    Ok(line.and_then(|line| line.split_whitespace().next()).ok_or(format!("no {label:?} on the screen"))?)
}
