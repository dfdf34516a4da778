//! The language server: renames, code actions and diagnostics for an editor. It knows no codemod
//! by name, and writes no file.

mod actions;
mod answer;
mod buffers;
mod client;
mod diagnostics;
mod edits;
mod position;
mod rename;
mod session;
mod wire;

pub(crate) use answer::Interpreter;

use std::collections::BTreeSet;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::Value;

use answer::{Answer, Refusal, parsed};
use client::Client;
use diagnostics::Published;
use session::Session;

/// How long typing must pause before its module is looked at again.
const QUIET: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    phase: Phase,
    session: Session<'a>,
    published: Published,
    /// The modules whose diagnostics are out of date.
    stale: BTreeSet<PathBuf>,
}

/// Serves stdin and stdout until the client leaves, and says in which phase it did.
pub(crate) fn serve(interpreter: Interpreter) -> io::Result<Phase> {
    let session = Session { interpreter, client: Client::default(), buffers: Default::default() };
    let mut server =
        Server { phase: Phase::Starting, session, published: Published::default(), stale: BTreeSet::new() };
    let inbox = wire::listen();
    loop {
        let received =
            if server.stale.is_empty() { inbox.recv().map_err(Into::into) } else { inbox.recv_timeout(QUIET) };
        match received {
            Ok(Ok(Message::Request(request))) => wire::send(server.respond(request))?,
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => break,
            // A notification has no answer, so a faulty one is dropped.
            Ok(Ok(Message::Notification(notification))) => drop(contained(|| server.hear(notification))),
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(malformed)) => malformed.answer()?,
            Err(RecvTimeoutError::Timeout) => server.publish()?,
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(server.phase)
}

impl Server<'_> {
    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        match contained(|| self.answer(&method, params)) {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        let session = &mut self.session;
        match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                (self.phase, session.client) = (Phase::Running, Client::new(&params));
                Ok(session.client.greeting())
            }
            (Phase::Starting, _) => Err(Refusal(ErrorCode::ServerNotInitialized, "send `initialize` first".to_owned())),
            (Phase::ShutDown, _) | (_, "initialize") => {
                Err(Refusal(ErrorCode::InvalidRequest, format!("it is too late for `{method}`")))
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                self.stale.clear();
                Ok(Value::Null)
            }
            (_, "textDocument/prepareRename") => rename::prepare(session, &parsed(params)?),
            (_, "textDocument/rename") => rename::rename(session, &parsed(params)?),
            (_, "textDocument/codeAction") => actions::list(session, &parsed(params)?),
            (_, "codeAction/resolve") => actions::resolve(session, params),
            _ => Err(Refusal(ErrorCode::MethodNotFound, format!("tf-mod does not serve `{method}`"))),
        }
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> Answer<()> {
        let Session { buffers, client, .. } = &mut self.session;
        let path = match method.as_str() {
            _ if self.phase != Phase::Running => return Ok(()),
            "textDocument/didOpen" | "textDocument/didChange" => buffers.update(parsed(params)?, client.encoding)?,
            "textDocument/didClose" => buffers.close(&parsed(params)?)?,
            // A saved file may be a caller or a callee of any other.
            "textDocument/didSave" => {
                self.stale.extend(buffers.folders().map(Path::to_owned));
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.stale.extend(path.parent().map(Path::to_owned));
        Ok(())
    }

    /// One module at a time, so that a request need not wait for them all.
    fn publish(&mut self) -> io::Result<()> {
        let Some(folder) = self.stale.pop_first() else { return Ok(()) };
        let found = contained(|| Ok(diagnostics::of_module(&self.session, &folder))).unwrap_or_default();
        self.published.replace(folder, found)
    }
}

/// A panic fails one message, and the editor keeps its server.
fn contained<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    let crashed =
        |_| Err(Refusal(ErrorCode::InternalError, "tf-mod crashed; this is a bug, so please report it".to_owned()));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed)
}
