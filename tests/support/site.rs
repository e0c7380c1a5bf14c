//! An HTTPS server on loopback, which plays the registries.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

use rustls::server::NoClientAuth;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Host, tls};

pub struct Site {
    pub address: String,
    responses: Arc<Mutex<HashMap<String, String>>>,
}

impl Site {
    pub fn start() -> Self {
        let config = tls::server(Arc::new(NoClientAuth));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { address: format!("https://{}", listener.local_addr().unwrap()), responses: Arc::default() };
        let responses = site.responses.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let mut stream =
                    rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
                let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let response =
                    head.first().and_then(|line| responses.lock().unwrap().get(line.split(' ').nth(1)?).cloned());
                let response = response.unwrap_or("404 Not Found\r\nContent-Length: 0\r\n\r\n".into());
                drop(write!(stream, "HTTP/1.1 {response}").and_then(|()| stream.flush()));
            }
        });
        site
    }

    pub fn answer(&self, path: &str, status: &str, body: &str) -> String {
        let response = format!("{status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        self.responses.lock().unwrap().insert(path.into(), response);
        format!("{}{path}", self.address)
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.answer(path, &format!("302 Found\r\nLocation: {to}"), "")
    }

    /// Serves a file, and gives its entry.
    pub fn entry(&self, name: &str, body: &str) -> Value {
        let sha256: String = Sha256::digest(body).iter().map(|byte| format!("{byte:02X}")).collect();
        let url = self.answer(&format!("/{sha256}"), "200 OK", body);
        json!({"name": name, "version": "1.9.0", "description": "For smoke tests", "url": url, "sha256": sha256, "tags": ["ci"]})
    }

    pub fn publish(&self, entries: &[Value]) -> String {
        self.answer("/index.json", "200 OK", &json!(entries).to_string())
    }

    /// Makes this both of a computer's registries.
    pub fn serving(&self, host: Host, entries: &[Value]) -> Host {
        let url = self.publish(entries);
        host.env("SSL_CERT_FILE", format!("{}/ca.pem", tls::TLS))
            .env("ADBWIRE_PLUGIN_REGISTRY", &url)
            .env("ADBWIRE_WORKFLOW_REGISTRY", url)
    }
}
