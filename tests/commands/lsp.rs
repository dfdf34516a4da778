//! `tf-mod lsp`, spoken to as an editor does.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::checkout::{Checkout, sandbox, siblings};
use crate::harness::{Sandbox, Tree};

/// Keeps the text of its buffers, and applies edits to them.
struct Editor<'s> {
    sandbox: &'s Sandbox,
    server: Child,
    answers: BufReader<ChildStdout>,
    /// By path in the sandbox.
    buffers: BTreeMap<String, String>,
    counts_bytes: bool,
    heard: Vec<Notification>,
}

fn modern() -> Value {
    json!({
        "workspace": { "workspaceEdit": { "documentChanges": true, "resourceOperations": ["create"] } },
        "textDocument": { "codeAction": { "dataSupport": true, "resolveSupport": { "properties": ["edit"] } } },
    })
}

impl<'s> Editor<'s> {
    fn start(sandbox: &'s Sandbox, capabilities: Value) -> Self {
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_tf-mod"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut editor =
            Editor { sandbox, server, answers, buffers: BTreeMap::new(), counts_bytes: false, heard: Vec::new() };
        let greeting =
            editor.ask("initialize", json!({ "capabilities": capabilities, "rootUri": editor.uri("") })).unwrap();
        editor.counts_bytes = greeting["capabilities"]["positionEncoding"] == "utf-8";
        editor
    }

    fn uri(&self, path: &str) -> String {
        format!("file://{}/{}", self.sandbox.path().canonicalize().unwrap().display(), path.replace(' ', "%20"))
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// The result, or the error's message.
    fn ask(&mut self, method: &str, params: Value) -> Result<Value, String> {
        Message::from(Request::new(1.into(), method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            match Message::read(&mut self.answers).unwrap().unwrap() {
                Message::Response(response) => return response.response_result.map_err(|error| error.message),
                Message::Notification(notification) => self.heard.push(notification),
                Message::Request(request) => panic!("{request:?}"),
            }
        }
    }

    fn type_in(&mut self, path: &str, text: &str) {
        let uri = self.uri(path);
        match self.buffers.insert(path.to_owned(), text.to_owned()) {
            None => {
                self.tell("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "version": 1, "text": text } }))
            }
            Some(_) => self.tell(
                "textDocument/didChange",
                json!({ "textDocument": { "uri": uri, "version": 2 }, "contentChanges": [{ "text": text }] }),
            ),
        }
    }

    fn text(&self, path: &str) -> String {
        self.buffers.get(path).cloned().unwrap_or_else(|| self.sandbox.read(path))
    }

    fn position(&self, text: &str, offset: usize) -> Value {
        let line = text[..offset].rsplit('\n').next().unwrap().trim_start_matches('\u{feff}');
        let character = if self.counts_bytes { line.len() } else { line.encode_utf16().count() };
        json!({ "line": text[..offset].matches('\n').count(), "character": character })
    }

    /// The first place where the file has `words`, as the parameters of any request.
    fn at(&self, path: &str, words: &str) -> Value {
        let text = self.text(path);
        let start = text.find(words).unwrap();
        let [start, end] = [start, start + words.len()].map(|offset| self.position(&text, offset));
        json!({ "textDocument": { "uri": self.uri(path) }, "position": start, "range": { "start": start, "end": end } })
    }

    fn rename(&mut self, path: &str, words: &str, name: &str) -> Result<Value, String> {
        let mut params = self.at(path, words);
        params["newName"] = name.into();
        self.ask("textDocument/rename", params)
    }

    fn actions(&mut self, path: &str, words: &str, diagnostics: Value) -> Vec<Value> {
        let mut params = self.at(path, words);
        params["context"] = json!({ "diagnostics": diagnostics });
        serde_json::from_value(self.ask("textDocument/codeAction", params).unwrap()).unwrap()
    }

    fn choose(&mut self, actions: &[Value], title: &str) -> Result<Value, String> {
        let action =
            actions.iter().find(|action| action["title"] == title).unwrap_or_else(|| panic!("{title}: {actions:#?}"));
        assert!(action["edit"].is_null(), "the edit is worked out only on request");
        Ok(self.ask("codeAction/resolve", action.clone())?["edit"].take())
    }

    fn diagnostics(&mut self) -> Value {
        loop {
            if let Some(at) = self.heard.iter().position(|heard| heard.method == "textDocument/publishDiagnostics") {
                return self.heard.remove(at).params["diagnostics"].take();
            }
            let Some(Message::Notification(notification)) = Message::read(&mut self.answers).unwrap() else { panic!() };
            self.heard.push(notification);
        }
    }

    fn apply(&mut self, edit: &Value) {
        let listed = edit["changes"].as_object().into_iter().flatten();
        let listed = listed.map(|(uri, edits)| json!({ "textDocument": { "uri": uri }, "edits": edits }));
        for change in edit["documentChanges"].as_array().into_iter().flatten().cloned().chain(listed) {
            let uri = change["uri"].as_str().or(change["textDocument"]["uri"].as_str()).unwrap();
            let path = uri.strip_prefix(&self.uri("")).unwrap().replace("%20", " ");
            let mut text = if change["kind"] == "create" { String::new() } else { self.text(&path) };
            for edit in change["edits"].as_array().into_iter().flatten().rev() {
                let offsets = || (0..=text.len()).rev().filter(|&offset| text.is_char_boundary(offset));
                let [start, end] = ["start", "end"].map(|side| {
                    offsets()
                        .find(|&at| self.position(&text, at) == edit["range"][side])
                        .or(text.is_empty().then_some(0))
                        .unwrap()
                });
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            self.type_in(&path, &text);
        }
    }

    /// Applies the edit, which must give what the command does once the buffers are saved.
    #[track_caller]
    fn assert_gives(&mut self, edit: Result<Value, String>, line: &str) {
        let (disk, saved) = (self.sandbox.tree(), Sandbox::new());
        let all = |editor: &Editor| -> Tree {
            disk.clone()
                .into_iter()
                .chain(editor.buffers.iter().map(|(path, text)| (path.clone(), text.clone().into())))
                .collect()
        };
        let readable = |tree: Tree| -> Vec<_> {
            tree.into_iter().map(|(path, text)| (path, String::from_utf8(text).unwrap())).collect()
        };
        all(self).iter().for_each(|(path, text)| saved.write(path, text));
        assert!(saved.run(line).exit == 0 && saved.tree() != all(self), "{line}");
        self.apply(&edit.unwrap());
        assert_eq!(readable(all(self)), readable(saved.tree()));
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

const MODULE: &str = "variable \"size\" {}\n\noutput \"id\" {\n  value = var.size\n}\n";
const CALLER: &str =
    "module \"net\" {\n  source = \"../my net\"\n  size   = 1\n}\n\nlocals {\n  id = module.net.id\n}\n";

#[test]
fn a_rename_counts_columns_as_the_editor_does_and_writes_no_file() {
    let code = "resource \"terraform_data\" \"web\" {}\n\nlocals {\n  both = [\"é😀\", terraform_data.web.id]\n}\n";
    let in_bytes = json!({ "general": { "positionEncodings": ["utf-7", "utf-8"] } });
    for capabilities in [modern(), in_bytes, json!({})] {
        for code in [code.to_owned(), format!("\u{feff}{}", code.trim_end().replace('\n', "\r\n"))] {
            let sandbox = Sandbox::with(&[("main.tf", "# Not saved yet.\n")]);
            let mut editor = Editor::start(&sandbox, capabilities.clone());
            editor.type_in("main.tf", &code);
            let place = editor.at("main.tf", "web.id");
            let prepared = editor.ask("textDocument/prepareRename", place.clone()).unwrap();
            assert_eq!((&prepared["placeholder"], &prepared["range"]["start"]), (&json!("web"), &place["position"]));
            let edit = editor.rename("main.tf", "web.id", "api");
            assert!(edit.as_ref().unwrap().to_string().contains(r#""newText":"api""#), "{edit:?}");
            editor.assert_gives(edit, "rename terraform_data.web api");
            assert_eq!(sandbox.read("main.tf"), "# Not saved yet.\n");
        }
    }
}

#[test]
fn a_rename_starts_at_either_side_of_a_call() {
    for (path, words, line) in [
        ("my net/main.tf", "size", "rename var.size other"),
        ("app/main.tf", "size", "rename var.size other"),
        ("my net/terraform.tfvars", "size", "rename var.size other"),
        ("app/main.tf", "id\n", "rename output.id other"),
        ("app/main.tf", "net.id", "rename module.net other"),
        ("app/main.tf", "id =", "rename local.id other"),
    ] {
        let sandbox = Sandbox::with(&[("my net/main.tf", MODULE), ("my net/terraform.tfvars", "size = 2\n")]);
        sandbox.write("app/main.tf", "");
        let mut editor = Editor::start(&sandbox, modern());
        editor.type_in("app/main.tf", CALLER);
        let edit = editor.rename(path, words, "other");
        editor.assert_gives(edit, line);
    }
}

#[test]
fn a_caller_that_appears_on_disk_is_not_missed() {
    let sandbox = Sandbox::with(&[("my net/main.tf", MODULE)]);
    let mut editor = Editor::start(&sandbox, modern());
    editor.rename("my net/main.tf", "size", "other").unwrap();
    assert!(editor.heard[0].params["message"].as_str().unwrap().contains("[outside-users]"));
    sandbox.write("app/main.tf", CALLER);
    let edit = editor.rename("my net/main.tf", "size", "other");
    editor.assert_gives(edit, "rename var.size other");
}

#[test]
fn a_decline_is_an_error_with_its_reason() {
    let sandbox = Sandbox::with(&[("main.tf", &siblings("app"))]);
    let mut editor = Editor::start(&sandbox, modern());
    let taken = editor.rename("main.tf", "app_a", "app_b").unwrap_err();
    assert_eq!(taken, "main.tf:1: terraform_data.app_b is taken [name-taken]. Choose another name.");
    assert!(editor.rename("main.tf", "app_a", "--commit").unwrap_err().contains("[invalid-name]"));
    assert_eq!(editor.ask("textDocument/prepareRename", editor.at("main.tf", "region")), Ok(Value::Null));
}

#[test]
fn each_action_gives_what_its_command_does() {
    let keyed = "resource \"terraform_data\" \"job\" {\n  for_each = toset([\"a\", \"b\"])\n  input    = each.key\n}\n";
    let counted = "locals {\n  names = [\"a\", \"b\"]\n}\n\nresource \"terraform_data\" \"job\" {\n  count = length(local.names)\n  input = local.names[count.index]\n}\n";
    let three = siblings("app");
    let cases = [
        (&*three, "region", "Merge these 3 terraform_data blocks with for_each", "merge-foreach"),
        (
            &three,
            "}\n\nresource",
            "Merge these 2 terraform_data blocks with for_each",
            "merge-foreach --members terraform_data.app_a,terraform_data.app_b",
        ),
        (
            keyed,
            "input",
            "Split terraform_data.job into one block for each key",
            "split-foreach --only terraform_data.job",
        ),
        (counted, "count", "Turn the count of terraform_data.job into for_each", "count-to-foreach"),
        (
            &three,
            "north",
            "Extract this value into local.region",
            "extract-local region --at terraform_data.app_a.input.region",
        ),
        (
            &three,
            "size",
            "Extract this value into var.size",
            "extract-variable size --at terraform_data.app_a.input.size",
        ),
        (counted, "names", "Inline local.names", "inline local.names"),
        (
            &three,
            "}\n\nresource",
            "Extract these 2 blocks into module.app_a",
            "extract-module app_a --members terraform_data.app_a,terraform_data.app_b",
        ),
    ];
    for (code, words, title, line) in cases {
        let sandbox = Sandbox::with(&[("main.tf", "")]);
        let mut editor = Editor::start(&sandbox, modern());
        editor.type_in("main.tf", code);
        let actions = editor.actions("main.tf", words, json!([]));
        let edit = editor.choose(&actions, title);
        editor.assert_gives(edit, line);
    }
}

#[test]
fn the_defaults_of_the_repository_hold_and_may_need_a_new_file() {
    let defaults = "[defaults.rename]\nmoved-file = \"moved.tf\"\n";
    let sandbox = Sandbox::with(&[("main.tf", &siblings("app")), ("tf-mod.toml", defaults)]);
    assert!(
        Editor::start(&sandbox, json!({}))
            .rename("main.tf", "app_a", "web")
            .unwrap_err()
            .contains("cannot create moved.tf")
    );
    let mut editor = Editor::start(&sandbox, modern());
    let edit = editor.rename("main.tf", "app_a", "web");
    editor.assert_gives(edit, "rename terraform_data.app_a web");
    assert!(editor.text("moved.tf").starts_with("moved {"));
}

#[test]
fn an_editor_that_cannot_resolve_gets_only_actions_that_work() {
    let sandbox = Sandbox::with(&[("main.tf", &siblings("app"))]);
    let mut editor = Editor::start(&sandbox, json!({}));
    let is_merge = |action: &Value| action["title"].as_str().unwrap().starts_with("Merge");
    let merge = editor.actions("main.tf", "resource", json!([])).into_iter().find(is_merge).unwrap();
    editor.assert_gives(Ok(merge["edit"].clone()), "merge-foreach");
    editor.type_in("main.tf", &format!("# tf-mod:ignore-file\n{}", siblings("app")));
    assert!(!editor.actions("main.tf", "resource", json!([])).iter().any(is_merge));
}

#[test]
fn a_finding_is_a_diagnostic_with_a_quick_fix() {
    let code = "locals {\n  names = [\"a\", \"b\"]\n}\n\nresource \"terraform_data\" \"job\" {\n  count = length(local.names)\n  input = local.names[count.index]\n}\n";
    let sandbox = Sandbox::with(&[("main.tf", "")]);
    let mut editor = Editor::start(&sandbox, modern());
    editor.type_in("main.tf", code);
    let found = editor.diagnostics();
    assert_eq!((&found[0]["code"], &found[0]["range"]["start"]["line"]), (&json!("count-over-list"), &json!(5)));
    let actions = editor.actions("main.tf", "count", found);
    let edit = editor.choose(&actions, "Run `tf-mod count-to-foreach . --only terraform_data.job`");
    editor.assert_gives(edit, "count-to-foreach");
    assert_eq!(editor.diagnostics(), json!([]));
}

#[test]
fn a_rename_by_hand_is_told_to_add_its_moved_block() {
    let sandbox = sandbox();
    Checkout::new(&sandbox, "infra", &[("main.tf", &siblings("app"))]);
    let mut editor = Editor::start(&sandbox, modern());
    editor.type_in("infra/main.tf", &siblings("app").replace("app_b", "web"));
    let found = editor.diagnostics();
    assert_eq!((&found[0]["code"], &found[0]["range"]["start"]["line"]), (&json!("missing-move"), &json!(10)));
    let actions = editor.actions("infra/main.tf", "\"web\"", found);
    let edit = editor.choose(&actions, "Add the missing `moved` blocks").unwrap();
    editor.apply(&edit);
    assert!(
        editor.text("infra/main.tf").contains("moved {\n  from = terraform_data.app_b\n  to   = terraform_data.web\n}")
    );
    assert_eq!(editor.diagnostics(), json!([]));
    assert_eq!(sandbox.read("infra/main.tf"), siblings("app"));
}

#[test]
fn half_typed_code_has_no_actions_and_cannot_be_renamed() {
    let (code, sandbox) = (siblings("é"), Sandbox::with(&[("main.tf", "")]));
    let mut editor = Editor::start(&sandbox, modern());
    for end in (code.find('{').unwrap() + 1..code.find("\n}").unwrap()).filter(|&end| code.is_char_boundary(end)) {
        editor.type_in("main.tf", &code[..end]);
        assert_eq!(editor.actions("main.tf", "é_a", json!([])), [] as [Value; 0]);
        assert!(editor.rename("main.tf", "é_a", "web").unwrap_err().starts_with("main.tf:"));
    }
    editor.type_in("main.tf", &code);
    let edit = editor.rename("main.tf", "é_a", "web");
    editor.assert_gives(edit, "rename terraform_data.é_a web");
}

#[test]
fn malformed_messages_are_answered_and_outlived() {
    let sandbox = Sandbox::with(&[("main.tf", MODULE)]);
    let mut editor = Editor::start(&sandbox, modern());
    let garbage: [(&[u8], &str); 3] = [
        (b"Content-Length: 2\r\n\r\n{\xff", "-32700"),
        (b"Content-Length: 2\r\n\r\n[]", "-32600"),
        (b"Content-Length: many\r\n\r\n{}Content-Length: 0\r\n\r\n", "-32700"),
    ];
    for (bytes, code) in garbage {
        editor.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
        // An answer with no id is one that lsp-server can only quote.
        assert!(Message::read(&mut editor.answers).unwrap_err().to_string().contains(code));
    }
    editor.tell("textDocument/didChange", json!(7));
    let mut place = editor.at("main.tf", "size");
    assert!(editor.ask("textDocument/hover", place.clone()).unwrap_err().contains("does not serve"));
    assert!(editor.ask("textDocument/rename", json!({})).unwrap_err().contains("missing field"));
    place["position"] = json!({ "line": 999, "character": 999 });
    assert_eq!(editor.ask("textDocument/prepareRename", place.clone()), Ok(Value::Null));
    place["textDocument"]["uri"] = "untitled:1".into();
    assert!(editor.ask("textDocument/prepareRename", place).unwrap_err().contains("is not a file"));
    assert!(editor.rename("main.tf", "size", "other").is_ok());
    assert_eq!(editor.ask("shutdown", Value::Null), Ok(Value::Null));
    editor.tell("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}
