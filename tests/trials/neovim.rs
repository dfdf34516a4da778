//! `tf-mod lsp`, used by a real Neovim that is set up as `docs/editors.md` says.

use std::path::Path;

use libtest_mimic::{Completion, Trial};

use crate::checkout::{self, Checkout, siblings};
use crate::harness::{self, Sandbox, Tree};

/// Each of these is one Ex command, as a user would type it or wait for it.
const SESSION: [&str; 16] = [
    "edit main.tf",
    "lua assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end))",
    "$read ../typed.txt",
    "call search('terraform_data.\\zsweb')",
    "lua vim.lsp.buf.rename('api')",
    "lua assert(vim.wait(60000, function() return vim.fn.search('^moved', 'n') > 0 end))",
    "call search('app_b')",
    "lua vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.startswith(action.title, 'Merge these') end })",
    "lua assert(vim.wait(60000, function() return vim.fn.search('for_each', 'n') > 0 end))",
    "call cursor(1, 1)",
    "lua vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.endswith(action.title, 'module.api') end })",
    "lua assert(vim.wait(60000, function() return vim.fn.search('^module', 'n') > 0 end))",
    "call writefile(readfile('main.tf'), '../unsaved.txt')",
    "wall",
    "lua vim.lsp.get_clients()[1]:stop()",
    "qall!",
];

pub fn trials() -> Vec<Trial> {
    let trial = Trial::ignorable_test("neovim_renames_and_merges_in_an_unsaved_buffer", || {
        if Sandbox::new().command("nvim").arg("--version").output().is_err() {
            return Ok(Completion::ignored_with("nvim is not on PATH"));
        }
        renames_and_merges_in_an_unsaved_buffer();
        Ok(Completion::Completed)
    });
    vec![trial]
}

fn renames_and_merges_in_an_unsaved_buffer() {
    let saved = "resource \"terraform_data\" \"web\" {}\n";
    let typed = format!("\noutput \"id\" {{\n  value = [\"é😀\", terraform_data.web.id]\n}}\n\n{}", siblings("app"));
    let sandbox = checkout::sandbox();
    let repository = Checkout::new(&sandbox, "infra", &[("main.tf", saved)]);
    let manual = include_str!("../../docs/editors.md");
    sandbox.write("init.lua", manual.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap());
    sandbox.write("typed.txt", &typed);
    sandbox.write("session.vim", SESSION.join("\n"));

    let ours = Path::new(env!("CARGO_BIN_EXE_tf-mod")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let mut neovim = sandbox.command("nvim");
    neovim.env("PATH", std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&path))).unwrap());
    neovim.envs(
        ["CONFIG", "DATA", "STATE", "CACHE"].map(|kind| (format!("XDG_{kind}_HOME"), sandbox.path().join("home"))),
    );
    neovim.args(["--headless", "-n", "-u", "../init.lua", "-S", "../session.vim", "-c", "cquit"]);
    let output = harness::output(neovim.current_dir(sandbox.path().join("infra")));
    assert!(output.exit == 0 && !output.stderr.contains("rror"), "{}", output.stderr);
    assert_eq!(sandbox.read("unsaved.txt"), saved, "the server wrote a file");

    let by_hand = Sandbox::with(&[("main.tf", &format!("{saved}{typed}"))]);
    for line in [
        "rename terraform_data.web api",
        "merge-foreach --members terraform_data.app_*",
        "extract-module api --members terraform_data.api",
    ] {
        assert_eq!(by_hand.run(line).exit, 0);
    }
    let readable = |files: Tree| Vec::from_iter(files.into_iter().map(|(path, text)| (path, String::from_utf8(text))));
    assert_eq!(readable(repository.files()), readable(by_hand.tree()));
}
