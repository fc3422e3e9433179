//! Requests a second to `chattree serve`, from one thread that keeps several connections busy.

use std::io::{Read, Write};

use crate::Row;
use crate::plugins::{GREETING, Installation};
use crate::server::Server;
use crate::stopwatch::{Work, compare, timed};

const CONNECTIONS: u32 = 32;

/// One request on each connection. A connection sends its next one as soon as it has an answer.
fn requests(server: &Server, start: &str, body: &str, expected: &'static str) -> Work<'static> {
    let message = server.message(start, body);
    let connections = Vec::from_iter((0..CONNECTIONS).map(|_| server.connect()));
    let mut buffer = [0; 4096];
    Box::new(move |times| {
        timed(|| {
            for round in 0..=times {
                for mut connection in &connections {
                    if round > 0 {
                        // So short an answer arrives in one piece.
                        let length = connection.read(&mut buffer).unwrap();
                        let answer = str::from_utf8(&buffer[..length]).unwrap();
                        assert!(answer.contains(expected), "{answer}");
                    }
                    if round < times {
                        connection.write_all(message.as_bytes()).unwrap();
                    }
                }
            }
        })
    })
}

pub(crate) fn invoke() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add_hellos();
    let home = plugins.close();
    let server = Server::start(&home);
    let times = compare(
        requests(&server, "POST /v1/invoke HTTP/1.1", r#"{"line":"/hello World"}"#, GREETING),
        requests(&server, "GET /health HTTP/1.1", "", "200 OK"),
    );
    let rate = format!("{:.0} a second", 1e9 / times.per(CONNECTIONS).ours.0);
    vec![Row::reaches("`POST /v1/invoke`", 60.0, "`GET /health`", rate, times.ratio.inverse())]
}
