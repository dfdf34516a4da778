//! Messages on stdin and stdout.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lsp_server::{ErrorCode, Message, Notification};
use serde_json::{Value, json};

const LENGTH: &str = "content-length:";

/// What arrived in place of a message.
pub(super) struct Malformed(ErrorCode);

/// Ends with the input.
pub(super) fn listen() -> Receiver<Result<Message, Malformed>> {
    let (sender, inbox) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| body(&mut input)).try_for_each(|body| sender.send(message(&body)).ok())
    });
    inbox
}

/// Skips whatever comes before a length. lsp-server's own reader never finds the next message
/// after a faulty header, and allocates as much as a header says.
fn body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    loop {
        let mut bytes = Vec::new();
        input.read_until(b'\n', &mut bytes).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        match (line.rsplit_once(LENGTH), length) {
            (Some((_, number)), _) => length = number.trim().parse().ok(),
            (None, Some(length)) if line.trim().is_empty() => {
                bytes.clear();
                return input.take(length).read_to_end(&mut bytes).ok().map(|_| bytes);
            }
            (None, _) => {}
        }
    }
}

fn message(body: &[u8]) -> Result<Message, Malformed> {
    let json: Value = serde_json::from_slice(body).map_err(|_| Malformed(ErrorCode::ParseError))?;
    serde_json::from_value(json).map_err(|_| Malformed(ErrorCode::InvalidRequest))
}

impl Malformed {
    /// The answer has no id, which lsp-server's types cannot express.
    pub fn answer(self) -> io::Result<()> {
        let error = json!({ "code": self.0 as i32, "message": "this is no JSON-RPC message" });
        let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
        write!(io::stdout(), "Content-Length: {}\r\n\r\n{body}", body.len())?;
        io::stdout().flush()
    }
}

pub(super) fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout())
}

pub(super) fn notify(method: &str, params: Value) -> io::Result<()> {
    send(Notification::new(method.to_owned(), params))
}
