//! A `chattree serve` on loopback, under a limit of 1,024 descriptors.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const TOKEN: &str = "the-benchmarks-token";

pub(crate) struct Server {
    pub(crate) process: Child,
    address: String,
}

impl Server {
    pub(crate) fn start(home: &TempDir) -> Self {
        let mut serve = Command::new("sh");
        serve.args(["-c", r#"ulimit -n 1024 && exec "$0" serve --json --listen 127.0.0.1:0"#]);
        serve.arg(env!("CARGO_BIN_EXE_chattree")).stdout(Stdio::piped());
        serve.env("CHATTREE_HOME", home.path()).env("CHATTREE_API_TOKEN", TOKEN);
        let mut process = serve.spawn().unwrap();
        let started = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap();
        let started: Value = serde_json::from_str(&started.unwrap()).unwrap();
        Self { process, address: started["url"].as_str().unwrap().replace("http://", "") }
    }

    pub(crate) fn connect(&self) -> TcpStream {
        TcpStream::connect(&self.address).unwrap()
    }

    /// The text of the operator's request, whose first line is `start`.
    pub(crate) fn message(&self, start: &str, body: &str) -> String {
        let (host, length) = (&self.address, body.len());
        format!(
            "{start}\r\nHost: {host}\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {length}\r\n\r\n{body}"
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}
