//! A plugin through which tests call WASI.
//!
//! Its slash text is a JSON array of `Step`s, such as `[{"start":{"url":"…"}},"read"]`. Its result
//! is data: what the last step gave.

mod http;

use chattree_sdk::{Call, Output, Result, database, network, storage};
use serde::Deserialize;
use serde_json::{Value, json};
use wasip2::cli::{environment, stderr, stdout};
use wasip2::clocks::{monotonic_clock, wall_clock};
use wasip2::filesystem::preopens;
use wasip2::sockets::network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{instance_network, ip_name_lookup, tcp_create_socket, udp_create_socket};

chattree_sdk::plugin!(invoke);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    /// Milliseconds.
    Sleep(u64),
    /// Gives the seconds since the epoch.
    Now,
    Stdout(String),
    Stderr(String),
    /// Reports what WASI shows of the machine, and tries sockets to this port on loopback.
    Surroundings(u16),
    /// Holds this many resources.
    Hoard(usize),
    /// Writes this many bytes to stdout without asking whether it may.
    Blurt(usize),
    /// Tells whether a request takes a method, and an authority, of this length.
    Name(usize),
    /// Starts a request, and does not wait for it.
    Start(http::Request),
    /// Waits for the request that was started last, and reads its body.
    Read,
    /// Waits for it, and holds its body unread.
    Keep,
    /// Gets a URL through `network.send`.
    Send(String),
    /// Reads a key from storage.
    Load(String),
    /// Adds one to a key with the SDK's `update`, and gives the sum.
    Increment(String),
    Query(String),
}

fn invoke(call: Call) -> Result<Output> {
    let steps: Vec<Step> =
        serde_json::from_str(call.text()).expect("the text is an array of steps");
    let mut started = Vec::new();
    let mut result = Value::Null;
    for step in steps {
        result = match step {
            Step::Sleep(millis) => {
                monotonic_clock::subscribe_duration(millis * 1_000_000).block();
                Value::Null
            }
            Step::Load(key) => storage::get(&key)?.into(),
            Step::Increment(key) => storage::update(&key, |count: &mut u64| *count += 1)?.into(),
            Step::Query(sql) => database::query::<Value>(&sql, &[])?.len().into(),
            Step::Now => wall_clock::now().seconds.into(),
            Step::Stdout(text) => {
                stdout::get_stdout().blocking_write_and_flush(text.as_bytes()).is_ok().into()
            }
            Step::Stderr(text) => {
                stderr::get_stderr().blocking_write_and_flush(text.as_bytes()).is_ok().into()
            }
            Step::Surroundings(port) => surroundings(port),
            Step::Hoard(count) => {
                (0..count).map(|_| stdout::get_stdout()).collect::<Vec<_>>().len().into()
            }
            Step::Blurt(bytes) => stdout::get_stdout().write(&vec![b'x'; bytes]).is_ok().into(),
            Step::Name(length) => http::takes_names(&"a".repeat(length)),
            Step::Start(request) => {
                started.push(http::start(&request));
                Value::Null
            }
            Step::Read | Step::Keep => {
                let pending = started.pop().expect("a request was started");
                let response = http::wait(pending);
                let finish = if matches!(step, Step::Read) { http::read } else { http::keep };
                response.map_or_else(|code| format!("{code:?}").into(), finish)
            }
            Step::Send(url) => format!("{:?}", network::Request::get(url).send().map(drop)).into(),
        };
    }
    Output::data(&result)
}

fn surroundings(port: u16) -> Value {
    let network = instance_network::instance_network();
    let loopback =
        |port| IpSocketAddress::Ipv4(Ipv4SocketAddress { port, address: (127, 0, 0, 1) });
    let tcp = tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4)
        .and_then(|socket| socket.start_connect(&network, loopback(port)));
    let udp = udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4)
        .and_then(|socket| socket.start_bind(&network, loopback(0)));
    let lookup = ip_name_lookup::resolve_addresses(&network, "localhost").and_then(|answers| {
        answers.subscribe().block();
        answers.resolve_next_address()
    });
    json!({
        "arguments": environment::get_arguments(),
        "environment": environment::get_environment(),
        "folder": environment::initial_cwd(),
        "preopens": preopens::get_directories().len(),
        "tcp": tcp.err().map(|code| code.name()),
        "udp": udp.err().map(|code| code.name()),
        "lookup": lookup.err().map(|code| code.name()),
    })
}
