//! Many repositories, patches and commits, with real git.

use crate::checkout::{Checkout, sandbox, siblings};
use crate::harness;
use crate::harness::Output;

const COMMIT: &str = "merge-foreach --commit --branch tidy";

#[track_caller]
fn assert_says(output: &Output, exit: i32, words: &str) {
    assert!(output.exit == exit && output.stderr.contains(words), "exit {}:\n{}", output.exit, output.stderr);
}

/// A patch, a commit and a plain run must give the same bytes, and the first two the same message.
/// Returns the patch.
fn assert_all_ways_agree(repository: &Checkout, options: &str) -> String {
    let (sandbox, start) = (repository.sandbox, repository.state());
    let result = || (repository.files(), repository.git("log -1 --format='%T %an %ae %B'"));
    assert_says(&sandbox.run(&format!("merge-foreach --patch-dir out {options}")), 0, "Wrote 1 patch");
    assert_eq!(repository.state(), start);
    repository.git("checkout -b patched");
    repository.git(&format!("am '../out/{}.patch'", repository.name));
    let patched = result();
    repository.git("checkout main");
    assert_says(&sandbox.run(&format!("{COMMIT} {options}")), 0, "Committed");
    assert_eq!(result(), patched);
    assert_eq!(repository.git("status --short --branch"), "## tidy");
    repository.git("checkout main");
    assert_says(&sandbox.run(&format!("merge-foreach {options}")), 0, "Changed");
    assert!(repository.files() == patched.0 && patched.0 != start.0);
    sandbox.read(&format!("out/{}.patch", repository.name))
}

#[test]
fn a_patch_is_plain_text_with_a_message_for_the_reviewer() {
    let sandbox = sandbox();
    let files = [("net/main.tf", &*siblings("app")), ("deploy.sh", "terraform apply -target=terraform_data.app_a\n")];
    let patch = assert_all_ways_agree(&Checkout::new(&sandbox, "infra", &files), "--moved-file moved.tf");
    for words in [
        "From: Test <test@example.com>\nSubject: [PATCH] Merge 3 blocks into terraform_data.app in net\n",
        "Content-Transfer-Encoding: 8bit\n",
        "    app_a -> app[\"app_a\"]\n",
        "were not edited:\n- deploy.sh:1\n",
        "only moves",
    ] {
        assert!(patch.contains(words), "{words}\n{patch}");
    }
}

#[test]
fn crlf_a_byte_order_mark_and_a_missing_newline_survive() {
    let sandbox = sandbox();
    let text = format!("\u{feff}{}", siblings("app").trim_end().replace('\n', "\r\n"));
    let patch = assert_all_ways_agree(&Checkout::new(&sandbox, "infra", &[("main.tf", &text)]), "");
    assert!(patch.contains("Content-Transfer-Encoding: base64\n"));
}

#[test]
fn a_patch_fits_a_checkout_whose_line_endings_git_converts() {
    let sandbox = sandbox();
    let files = [("main.tf", &*siblings("app").replace('\n', "\r\n")), (".gitattributes", "*.tf text eol=crlf\n")];
    let patch = assert_all_ways_agree(&Checkout::new(&sandbox, "infra", &files), "--moved-file moved.tf");
    assert!(patch.contains("Content-Transfer-Encoding: 8bit\n"));
}

#[test]
fn names_may_have_spaces_and_accents() {
    let sandbox = sandbox();
    let repository = Checkout::new(&sandbox, "dépôt un", &[("réseau privé/[à] b.tf", &siblings("café"))]);
    repository.git("config user.name 'Équipe, Réseau'");
    assert!(assert_all_ways_agree(&repository, "").contains("Subject: [PATCH] =?UTF-8?B?"));
}

#[cfg(unix)]
#[test]
fn a_name_cannot_add_a_header_or_end_the_message() {
    let sandbox = sandbox();
    let repository = Checkout::new(&sandbox, "infra", &[("a\nFrom: x\n---\n\u{1b}b/main.tf", &siblings("app"))]);
    let patch = assert_all_ways_agree(&repository, "");
    assert!(!patch.contains("\nFrom: x") && !patch.contains('\u{1b}'), "{patch}");
}

#[test]
fn a_file_that_becomes_empty_is_deleted_in_every_way() {
    let sandbox = sandbox();
    let files =
        [("a.tf", "resource \"terraform_data\" \"x_a\" {}\n"), ("b.tf", "resource \"terraform_data\" \"x_b\" {}\n")];
    let repository = Checkout::new(&sandbox, "infra", &files);
    assert!(assert_all_ways_agree(&repository, "--all").contains("+++ /dev/null"));
}

#[test]
fn a_broken_repository_stops_no_other_and_threads_change_nothing() {
    let sandbox = sandbox();
    for name in ["one/infra", "two/infra", "corrupt"] {
        Checkout::mergeable(&sandbox, name);
    }
    sandbox.write("corrupt/.git/HEAD", "nonsense");
    Checkout::new(&sandbox, "broken", &[("main.tf", "resource {{{\n")]);
    sandbox.write("list", "one/infra\r\n\n# A comment\nbroken\ncorrupt\nmissing\ntwo/infra");
    let output = sandbox.run("merge-foreach --repos list --patch-dir out -j 1");
    assert_eq!(output, sandbox.run("merge-foreach --repos list --patch-dir out -j 8"));
    for words in ["broken/main.tf:1", "`git status` failed", "--> missing", "Wrote 2 patches", "Repository  Modules"] {
        assert_says(&output, 2, words);
    }
    assert!(!output.stderr.contains(['\u{1b}', '\r']));
    assert_eq!(
        Vec::from_iter(harness::tree(&sandbox.path().join("out")).into_keys()),
        ["one-infra.patch", "two-infra.patch"]
    );
}

#[test]
fn paths_come_from_stdin_and_an_empty_list_is_not_the_current_folder() {
    let sandbox = sandbox();
    let (listed, other) = (Checkout::mergeable(&sandbox, "listed"), Checkout::mergeable(&sandbox, "other"));
    assert_says(&sandbox.run("merge-foreach --repos -"), 2, "lists no path");
    sandbox.write("list", "  listed \n  # other\n");
    let list = std::fs::File::open(sandbox.path().join("list")).unwrap();
    harness::output(sandbox.command(env!("CARGO_BIN_EXE_tf-mod")).args(["merge-foreach", "--repos", "-"]).stdin(list));
    assert_eq!([listed.git("status --short"), other.git("status --short")], [" M net/main.tf", ""]);
}

#[test]
fn uncommitted_work_in_the_module_declines_the_repository() {
    for (file, text) in [("net/main.tf", siblings("app") + "# Draft\n"), ("net/new.tf", "# Draft\n".to_owned())] {
        let sandbox = sandbox();
        let repository = Checkout::mergeable(&sandbox, "infra");
        repository.write(file, &text);
        let start = repository.state();
        assert_says(&sandbox.run(COMMIT), 0, "[uncommitted-changes]");
        assert_says(&sandbox.run("merge-foreach --patch-dir out"), 0, "[uncommitted-changes]");
        assert_says(&sandbox.run(&format!("{COMMIT} --members 'terraform_data.*'")), 1, "[uncommitted-changes]");
        assert!(repository.state() == start && !sandbox.path().join("out").exists());
    }
}

#[test]
fn uncommitted_work_elsewhere_is_neither_committed_nor_lost() {
    let sandbox = sandbox();
    let repository = Checkout::mergeable(&sandbox, "infra");
    repository.write("README.md", "Staged\n");
    repository.git("add README.md");
    repository.write("README.md", "Not staged\n");
    repository.write("net/notes.txt", "Untracked\n");
    assert_says(&sandbox.run(COMMIT), 0, "Committed 1 file");
    assert_eq!(repository.git("show --format= --name-only"), "net/main.tf");
    assert_eq!(repository.git("status --short"), "MM README.md\n?? net/notes.txt");
    assert_eq!(repository.git("show :README.md"), "Staged");
}

#[test]
fn no_change_and_a_dry_run_make_no_branch() {
    let sandbox = sandbox();
    let tidy = Checkout::new(&sandbox, "tidy", &[("main.tf", "locals {}\n")]);
    let untidy = Checkout::mergeable(&sandbox, "untidy");
    let start = (tidy.state(), untidy.state());
    assert_says(&sandbox.run(&format!("{COMMIT} tidy")), 0, "Nothing to change");
    assert_says(&sandbox.run(&format!("{COMMIT} untidy --dry-run")), 0, "Would change");
    assert_says(&sandbox.run("merge-foreach --commit --branch 'a..b'"), 2, "name of a branch");
    assert_eq!((tidy.state(), untidy.state()), start);
}

#[test]
fn what_git_could_not_commit_cleanly_is_declined() {
    type Prepare = fn(&Checkout);
    let cases: [(&str, Prepare); 5] = [
        ("the branch tidy/old exists", |checkout| drop(checkout.git("branch tidy/old"))),
        ("[branch-exists]", |sandbox| drop(sandbox.git("branch tidy"))),
        ("[unfinished-operation]", |sandbox| drop(sandbox.git("bisect start"))),
        ("[untracked-file]", |sandbox| sandbox.write(".git/info/exclude", "moved.tf\n")),
        ("[untracked-file]", |sandbox| drop(sandbox.git("update-index --assume-unchanged net/main.tf"))),
    ];
    for (code, prepare) in cases {
        let sandbox = sandbox();
        let repository = Checkout::mergeable(&sandbox, "infra");
        prepare(&repository);
        let start = repository.state();
        let output = sandbox.run(&format!("{COMMIT} --moved-file moved.tf"));
        assert_says(&output, 0, code);
        assert_eq!((repository.state(), output.stdout.as_str()), (start, ""));
    }
}

#[test]
fn a_folder_outside_git_gets_a_patch_but_no_commit() {
    let sandbox = sandbox();
    sandbox.write("net/main.tf", siblings("app"));
    assert_says(&sandbox.run(COMMIT), 0, "[not-a-repository]");
    assert_says(&sandbox.run("merge-foreach --patch-dir out"), 0, "Wrote 1 patch");
    assert_eq!(sandbox.read("net/main.tf"), siblings("app"));
    let patch = harness::tree(&sandbox.path().join("out")).into_values().next().unwrap();
    sandbox.apply(&String::from_utf8(patch).unwrap());
    assert!(sandbox.read("net/main.tf").contains("for_each"));
}

#[test]
fn a_detached_head_gets_its_branch() {
    let sandbox = sandbox();
    let repository = Checkout::mergeable(&sandbox, "infra");
    repository.git("checkout --detach");
    assert_says(&sandbox.run("merge-foreach --commit"), 0, "Committed");
    assert_eq!(repository.git("branch --show-current"), "tf-mod/merge-foreach");
    assert_eq!(repository.git("rev-parse HEAD^"), repository.git("rev-parse main"));
}

#[cfg(unix)]
#[test]
fn a_failing_hook_leaves_the_repository_as_it_was() {
    let reformats = "echo '# Hooked' >> net/main.tf; echo 'Not today' >&2; exit 1";
    let refuses = "echo 'Not today'; exit 1";
    for (head, hook, script) in
        [("main", "pre-commit", reformats), ("--detach", "commit-msg", refuses), ("main", "post-checkout", refuses)]
    {
        let sandbox = sandbox();
        let (failing, good) = (Checkout::mergeable(&sandbox, "failing"), Checkout::mergeable(&sandbox, "good"));
        failing.git(&format!("checkout {head}"));
        failing.write("README.md", "Staged\n");
        failing.git("add README.md");
        failing.hook(hook, script);
        let start = failing.state();
        let output = sandbox.run(&format!("{COMMIT} --moved-file moved.tf"));
        assert_says(&output, 2, "Not today");
        assert_says(&output, 2, "the repository was left as it was");
        assert_eq!((failing.state(), good.git("branch --show-current")), (start, "tidy".to_owned()));
    }
}

#[cfg(unix)]
#[test]
fn what_a_hook_stages_is_named_and_not_committed() {
    let sandbox = sandbox();
    let repository = Checkout::mergeable(&sandbox, "infra");
    repository.hook("pre-commit", "echo x > junk; echo x >> README.md; echo '# Hooked' >> net/main.tf; git add --all");
    let output = sandbox.run(COMMIT);
    assert_says(&output, 0, "a hook staged README.md, junk");
    assert_says(&output, 0, "a hook changed net/main.tf");
    assert_eq!(repository.git("diff --name-only main HEAD"), "net/main.tf");
    assert_eq!(repository.git("rev-parse HEAD^"), repository.git("rev-parse main"));
    assert_eq!(repository.git("status --short"), " M README.md\n?? junk");
}

#[test]
fn a_message_names_what_was_done_once() {
    let message = |line: &str| {
        let sandbox = sandbox();
        let steps = "[[step]]\ncodemod = \"merge-foreach\"\n[[step]]\ncodemod = \"unwrap-interpolation\"\n";
        let code = siblings("app") + "\noutput \"here\" {\n  value = \"${path.module}\"\n}\n";
        let repository = Checkout::new(&sandbox, "infra", &[("main.tf", &code)]);
        sandbox.write("tf-mod.toml", steps);
        assert_says(&sandbox.run(line), 0, "Committed");
        repository.git("log -1 --format=%B")
    };
    let (several, single) = (message("run --commit"), message("merge-foreach --commit"));
    assert!(several.starts_with("Merge blocks and unwrap strings\n"), "{several}");
    assert!(single.matches("Merge 3 blocks").count() == 1 && single.contains("app_a -> app[\"app_a\"]"), "{single}");
}

#[test]
fn without_an_identity_nothing_is_committed_but_a_patch_still_applies() {
    let mut sandbox = sandbox();
    sandbox.variables.push(("EMAIL".to_owned(), String::new()));
    let repository = Checkout::mergeable(&sandbox, "infra");
    sandbox.write(".no-config", "[user]\nuseConfigOnly = true\n");
    let start = repository.state();
    assert_says(&sandbox.run(COMMIT), 2, "user.email");
    assert_eq!(repository.state(), start);
    assert_says(&sandbox.run("merge-foreach --patch-dir out"), 0, "Wrote 1 patch");
    repository.git("-c user.name=Test -c user.email=test@example.com am ../out/infra.patch");
    assert_eq!(repository.git("log -1 --format=%an"), "tf-mod");
}

#[test]
fn worktrees_share_their_branches() {
    let sandbox = sandbox();
    let main = Checkout::mergeable(&sandbox, "main");
    main.git("worktree add ../linked");
    let files = main.files();
    assert_says(&sandbox.run(COMMIT), 0, "[branch-exists]");
    assert_eq!(Checkout { sandbox: &sandbox, name: "linked" }.git("status --short --branch"), "## tidy");
    assert_eq!((main.files(), main.git("rev-list --count main..tidy")), (files, "1".to_owned()));
}

#[test]
fn a_nested_repository_gets_its_own_commit() {
    let sandbox = sandbox();
    let (outer, inner) = (Checkout::mergeable(&sandbox, "outer"), Checkout::mergeable(&sandbox, "outer/net/inner"));
    assert_says(&sandbox.run(&format!("{COMMIT} outer")), 0, "Committed 2 files");
    for repository in [outer, inner] {
        assert_eq!(repository.git("diff --name-only main tidy"), "net/main.tf");
    }
}

#[test]
fn a_dry_run_sees_a_branch_that_leaves_no_room() {
    let sandbox = sandbox();
    Checkout::mergeable(&sandbox, "infra").git("branch tf-mod");
    assert_says(&sandbox.run("merge-foreach --commit --dry-run"), 0, "the branch tf-mod exists and leaves no room");
}

#[cfg(unix)]
#[test]
fn ctrl_c_during_a_hook_puts_the_repository_back_and_ends_the_run() {
    use std::os::unix::process::CommandExt;
    for hook in ["post-checkout", "pre-commit", "post-commit"] {
        let sandbox = sandbox();
        let [earlier, stopped, later] = ["a", "b", "c"].map(|name| Checkout::mergeable(&sandbox, name));
        // As a terminal does, this signals the process group that is made for the run below.
        stopped.hook(hook, "kill -INT 0");
        let start = (stopped.state(), later.state());
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_tf-mod"));
        let output =
            harness::output(command.args(COMMIT.split(' ')).args(["--moved-file", "moved.tf"]).process_group(0));
        assert_says(&output, 2, "interrupted; the repository was left as it was");
        assert_eq!((stopped.state(), later.state()), start, "{hook}");
        assert_eq!(earlier.git("status --short --branch"), "## tidy");
    }
}

const MODULE: (&str, &str) = ("m/main.tf", "variable \"v\" {}\n");
const CALLER: (&str, &str) = ("c/main.tf", "module \"m\" {\n  source = \"../m\"\n  v      = 1\n}\n");

#[test]
fn a_caller_that_only_the_last_commit_shows_declines_the_repository() {
    type Prepare = fn(&Checkout);
    let cases: [(&str, Prepare); 4] = [
        ("[uncommitted-changes]", |checkout| checkout.write("c/main.tf", "# Gone\n")),
        ("[uncommitted-changes]", |checkout| drop(checkout.git("rm c/main.tf"))),
        ("[sparse-checkout]", |checkout| drop(checkout.git("sparse-checkout set m"))),
        ("Committed 2 files", |checkout| checkout.write("unrelated/main.tf", "# Draft\n")),
    ];
    for (words, prepare) in cases {
        let sandbox = sandbox();
        prepare(&Checkout::new(&sandbox, "infra", &[MODULE, CALLER, ("unrelated/main.tf", "locals {}\n")]));
        let output = sandbox.run("rename var.v var.w infra/m --commit");
        assert_says(&output, i32::from(words.starts_with('[')), words);
    }
}

#[test]
fn a_caller_beyond_a_submodules_border_declines_the_rename() {
    let sandbox = sandbox();
    Checkout::new(&sandbox, "infra/m", &[("main.tf", MODULE.1)]);
    let outer = Checkout::new(&sandbox, "infra", &[CALLER]);
    let start = outer.files();
    assert_says(
        &sandbox.run("rename var.v var.w"),
        1,
        "c/main.tf would have to change, and it lies in another repository",
    );
    assert!(outer.files() == start);
}

#[test]
fn reports_name_a_folder_as_the_repository_does() {
    let sandbox = sandbox();
    Checkout::new(&sandbox, "infra", &[("a`b`/main.tf", &siblings("app"))]);
    let within = |format: &str| {
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_tf-mod"));
        command.current_dir(sandbox.path().join("infra/a`b`"));
        harness::output(command.args(["merge-foreach", "--dry-run", "--format", format])).stdout
    };
    assert!(within("markdown").lines().next().unwrap().ends_with(" in `` a`b` ``"));
    let sarif: serde_json::Value = serde_json::from_str(&within("sarif")).unwrap();
    let file = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"];
    assert_eq!(file["uri"], "a%60b%60/main.tf");
    let base = &sarif["runs"][0]["originalUriBaseIds"][file["uriBaseId"].as_str().unwrap()]["uri"];
    assert!(base.as_str().unwrap().ends_with("/infra/"), "{base}");
}
