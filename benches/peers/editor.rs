//! Times the requests of an editor to a server that is already running.

use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Request};
use serde_json::{Value, json};

use super::{ROUNDS, TF_MOD, command, time};

/// The cursor stands on the name of the file's first resource.
pub fn compare(file: &Path) {
    let (file, mut server) = (file.canonicalize().unwrap(), Command::new(TF_MOD));
    let mut server = server.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut requests, mut answers) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut ask = |method: &str, params: &Value| {
        let start = Instant::now();
        Message::from(Request::new(1.into(), method.to_owned(), params)).write(&mut requests).unwrap();
        loop {
            if let Message::Response(response) = Message::read(&mut answers).unwrap().unwrap() {
                return (start.elapsed().as_secs_f64(), response.response_result.unwrap());
            }
        }
    };
    let edits = json!({ "documentChanges": true, "resourceOperations": ["create"] });
    let actions = json!({ "dataSupport": true, "resolveSupport": { "properties": ["edit"] } });
    let capabilities = json!({ "workspace": { "workspaceEdit": edits }, "textDocument": { "codeAction": actions } });
    ask("initialize", &json!({ "capabilities": capabilities }));

    let text = std::fs::read_to_string(&file).unwrap();
    let (line, header) = text.lines().enumerate().find(|(_, line)| line.starts_with("resource ")).unwrap();
    let cursor = json!({ "line": line, "character": header.rfind('"').unwrap() - 1 });
    let place = json!({
        "textDocument": { "uri": format!("file://{}", file.display()) },
        "position": cursor,
        "range": { "start": cursor, "end": cursor },
        "newName": "renamed",
    });
    let (_, offered) = ask("textDocument/codeAction", &place);
    let timed = [
        ("Rename", "textDocument/rename", &place),
        ("List the code actions", "textDocument/codeAction", &place),
        (offered[0]["title"].as_str().expect("the resource has a code action"), "codeAction/resolve", &offered[0]),
    ];
    let [(peer, _)] = time([command("terraform".as_ref(), &["fmt", "-check"], file.parent().unwrap())]);
    println!("| Request | Milliseconds | Share of `terraform fmt -check` on the module |\n|---|---|---|");
    for (name, method, params) in timed {
        let seconds = (0..ROUNDS).map(|_| ask(method, params).0).fold(f64::MAX, f64::min);
        println!("| {name} | {:.0} | {:.2} |", seconds * 1000.0, seconds / peer);
    }
    drop(requests);
    server.wait().unwrap();
}
