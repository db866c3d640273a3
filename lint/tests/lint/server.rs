//! A web server on loopback that counts its visitors, to show whether a renderer used the network.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) struct Server {
    pub(crate) port: u16,
    visits: Arc<AtomicUsize>,
}

impl Server {
    /// Answers every request with `body` until the tests end.
    pub(crate) fn serving(body: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), visits: Arc::default() };
        let visits = Arc::clone(&server.visits);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                visits.fetch_add(1, Ordering::SeqCst);
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                let head = format!(
                    "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close",
                    body.len()
                );
                let _ = write!(stream, "{head}\r\n\r\n{body}");
            }
        });
        server
    }

    pub(crate) fn visits(&self) -> usize {
        self.visits.load(Ordering::SeqCst)
    }
}
