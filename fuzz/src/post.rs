//! A mail server on loopback that says what it was given, whatever it is told.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub(crate) struct Post {
    pub(crate) port: u16,
    /// Self-signed, as PEM.
    pub(crate) certificate: String,
    /// One for each connection to come, the last first.
    speeches: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Post {
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    pub(crate) fn start() -> Self {
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(own.signing_key.serialize_der()).unwrap();
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![own.cert.der().clone()], key).unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, speeches) =
            (listener.local_addr().unwrap().port(), Arc::new(Mutex::new(Vec::new())));
        let current = speeches.clone();
        std::thread::spawn(move || {
            for peer in listener.incoming().flatten() {
                let speech: Vec<u8> = current.lock().unwrap().pop().unwrap_or_default();
                // The client hangs up on most of what it hears.
                let _ = speak(config.clone(), peer, &speech);
            }
        });
        Self { port, certificate: own.cert.pem(), speeches }
    }

    pub(crate) fn will_say(&self, speeches: &[&[u8]]) {
        *self.speeches.lock().unwrap() = speeches.iter().rev().map(|it| it.to_vec()).collect();
    }
}

fn speak(config: Arc<ServerConfig>, peer: TcpStream, speech: &[u8]) -> io::Result<u64> {
    peer.set_nodelay(true)?;
    let mut tls = StreamOwned::new(ServerConnection::new(config).unwrap(), peer);
    tls.write_all(speech)?;
    tls.flush()?;
    tls.sock.shutdown(Shutdown::Write)?;
    // Closing with the client's commands unread would reset the connection.
    io::copy(&mut tls.sock, &mut io::sink())
}
