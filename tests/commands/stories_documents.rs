//! Runs the commands and the examples that the manual shows for templates and JSON documents.

use crate::harness::{Fixture, Sandbox};

const STORY: &str = include_str!("../../docs/stories/container-definitions.md");

fn code_blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_story_ends_as_told_in_either_order() {
    let [before, after] = code_blocks(STORY, "json")[..] else { panic!("the story shows the template twice") };
    let commands: Vec<_> = STORY.lines().filter_map(|line| line.strip_prefix("$ tf-mod ")).collect();
    for order in [commands.clone(), commands.into_iter().rev().collect()] {
        let sandbox = Fixture::named("fix-container-definitions/story").sandbox();
        assert_eq!(sandbox.read("task.json.tpl"), before);
        for command in order {
            let output = sandbox.run(command);
            assert_eq!(output.exit, 0, "{command}: {}", output.stderr);
        }
        assert_eq!(sandbox.read("task.json.tpl"), after);
        assert!(sandbox.read("main.tf").ends_with(code_blocks(STORY, "hcl")[0]), "{}", sandbox.read("main.tf"));
    }
}

#[test]
fn each_example_in_a_readme_is_what_its_codemod_writes() {
    let task = "resource \"aws_ecs_task_definition\" \"app\" {\n  \
        container_definitions = templatefile(\"task.tpl\", { memory = 512 })\n}\n";
    let examples = [
        ("template-file", "hcl", "main.tf", ("task.tpl", "${image} ${jsonencode(port)}")),
        ("jsonencode", "hcl", "main.tf", ("other.tf", "")),
        ("fix-container-definitions", "json", "task.tpl", ("main.tf", task)),
    ];
    for (codemod, language, name, other) in examples {
        let readme = Sandbox::new().tf_mod(&["explain", codemod]).stdout;
        let [before, after] = code_blocks(&readme, language)[..] else { panic!("{codemod} shows before and after") };
        let sandbox = Sandbox::with(&[(name, before), other]);
        let output = sandbox.run(codemod);
        assert_eq!(sandbox.read(name), after, "{}", output.stderr);
    }
}

#[test]
fn heredocs_and_templates_keep_their_line_endings() {
    let runs = [
        ("fix-container-definitions/forms", "fix-container-definitions"),
        ("jsonencode/by-meaning", "jsonencode"),
        ("template-file/inline", "template-file"),
    ];
    for (name, command) in runs {
        let [plain, crlf] = [name; 2].map(|name| Fixture::named(name).sandbox());
        let with_crlf = |path: &str| plain.read(path).replace('\n', "\r\n");
        plain.tree().keys().for_each(|path| crlf.write(path, with_crlf(path)));
        assert_eq!([plain.run(command).exit, crlf.run(command).exit], [0, 0], "{name}");
        plain.tree().keys().for_each(|path| assert_eq!(crlf.read(path), with_crlf(path), "{path} of {name}"));
    }
}
