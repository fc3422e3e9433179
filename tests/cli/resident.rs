//! What the tests of `mcp` and `serve` share: a process that stays, and plugins to install for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Chattree, request};
use crate::support::{code_cache, guests};

/// It only turns a hang into a failure.
pub(crate) const PATIENCE: Duration = Duration::from_secs(240);

/// A process that is killed when its test ends.
pub(crate) struct Resident {
    pub(crate) child: Child,
    lines: mpsc::Receiver<String>,
}

impl Resident {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines }
    }

    /// The next line of its stdout, which must be JSON.
    pub(crate) fn next_json(&self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"))
    }

    pub(crate) fn terminate(&self) {
        self.signal("TERM");
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn status(&mut self) -> Option<i32> {
        until("the process exits", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Waits for something that another process is about to do.
pub(crate) fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = std::time::Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(start.elapsed() < PATIENCE, "never happened: {what}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A web server that keeps a call waiting, so that a test knows it to be in progress.
pub(crate) struct Gate(TcpListener);

/// A call that has reached a [`Gate`].
pub(crate) struct Held(TcpStream);

impl Gate {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    /// The text that sends the relay of [`Chattree::add_relay`] here.
    pub(crate) fn text(&self) -> String {
        let url = format!("http://{}/", self.0.local_addr().unwrap());
        request("network.http_request", json!({"url": url, "timeoutMs": 60_000}))
    }

    pub(crate) fn hold(&self) -> Held {
        let (stream, _) = until("a call reaches the gate", || self.0.accept().ok());
        stream.set_nonblocking(false).unwrap();
        // Well short of the call's own deadlines, which would also close the socket.
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        Held(stream)
    }
}

impl Held {
    pub(crate) fn release(mut self) {
        let answer = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 8\r\n\r\nreleased";
        self.0.write_all(answer.as_bytes()).unwrap();
    }

    pub(crate) fn assert_abandoned(mut self) {
        assert_eq!(self.0.read(&mut [0]).unwrap(), 0);
    }
}

impl Chattree {
    /// Shares compiled code with the other tests, since the Rust guests are slow to compile.
    pub(crate) fn with_shared_cache() -> Self {
        use std::os::unix::fs::{DirBuilderExt, symlink};

        let cli = Self::new();
        for folder in [cli.home(), code_cache()] {
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).unwrap();
        }
        symlink(code_cache(), cli.home().join("cache")).unwrap();
        cli
    }

    /// Installs `/<command>`, with all that it declares granted.
    pub(crate) fn add(&self, command: &str, code: impl AsRef<[u8]>, extra: Value) {
        self.plugin(command, code, extra);
        self.ok(&["install", &format!("./{command}"), "--grant-all"]);
    }

    pub(crate) fn add_echo(&self, extra: Value) {
        self.echo(extra);
        self.ok(&["install", "./echo", "--grant-all"]);
    }

    /// Installs `/echo`, with these keys in its tool's declaration.
    pub(crate) fn add_echo_tool(&self, mut tool: Value) {
        tool["command"] = "echo".into();
        self.add_echo(json!({"tools": [tool]}));
    }

    /// Installs `/echo`, with room for [`dense_json`].
    #[cfg(target_os = "linux")]
    pub(crate) fn add_large_echo(&self) {
        let code = super::ECHO.replace("64)", "128)").replace("0x200000", "0x400000");
        self.add("echo", code, json!({"entrypoint": "run", "outputOffset": 0x40_0000}));
    }

    /// Installs `/relay`, which may keep data and reach a [`Gate`].
    pub(crate) fn add_relay(&self) {
        self.relay(json!({"capabilities": ["storage.private", "network.http", "network.local"]}));
        self.ok(&["install", "./relay", "--grant-all"]);
    }

    pub(crate) fn add_probe(&self, extra: Value) {
        self.add("probe", guests::wasm("guest-probe"), extra);
    }

    /// Installs the probe extension, which runs `activate` as its activation.
    pub(crate) fn add_extension(&self, command: &str, capabilities: &[&str], activate: Value) {
        let extra = json!({
            "capabilities": capabilities,
            "settings": [{"key": "activate", "defaultValue": activate.to_string()}],
            "contributes": {"ui": [{"id": "left", "slot": "statusBarLeft"}]},
        });
        self.add(command, guests::wasm("guest-probe-extension"), extra);
    }
}

/// 3 MB of the JSON that takes the most memory when it is parsed.
#[cfg(target_os = "linux")]
pub(crate) fn dense_json() -> String {
    format!("[{}[0]]", "[0],".repeat(750_000))
}

/// The most memory that a process has had.
#[cfg(target_os = "linux")]
pub(crate) fn peak_bytes(process: u32) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let kib = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    kib.parse::<usize>().unwrap() * 1024
}

/// `call` passes [`dense_json`] to the process, and gets it back.
#[cfg(target_os = "linux")]
pub(crate) fn assert_memory_follows(process: u32, call: impl FnOnce()) {
    let (before, passed) = (peak_bytes(process), 2 * dense_json().len());
    call();
    let growth = peak_bytes(process) - before;
    assert!(growth <= 10 * passed, "{growth} bytes for {passed}");
}

/// The probe's steps that write a file and attach it to a text.
pub(crate) fn attach(name: &str, content: &[u8]) -> Value {
    let files = json!([{"$step": [0, "/Ok/handle"]}]);
    let output = json!({"content": {"Text": "here"}, "files": files, "audience": "User"});
    json!([["files.write", name, content], ["return", {"Ok": output}]])
}

/// The step that makes one of the probe extension's handlers return `value`.
pub(crate) fn returning(handler: u32, value: Value) -> Value {
    json!(["script", handler, [["return", {"Ok": value}]]])
}

/// The steps that register a tool which answers with `text`.
pub(crate) fn text_tool(name: &str, schema: Value, text: &str) -> Value {
    let tool = json!({"name": name, "description": "", "input_schema": schema.to_string()});
    let output = json!({"content": {"Text": text}, "files": [], "audience": "Model"});
    json!([["tools.register-tool", tool, 1], returning(1, output)])
}

/// Runs an ES module among the packages that `scripts/interop` installs, and gives what it prints.
pub(crate) fn node(cli: &Chattree, script: &str, args: &[&str]) -> Value {
    let mut node = cli.program("node");
    node.current_dir(crate::support::repository().join("target/interop/node"));
    node.args(["--input-type=module", "--eval", script, "--"]).args(args);
    serde_json::from_str(&super::finish(&mut node, "").expect(0).stdout).unwrap()
}
