//! `-i`, on a real pseudo-terminal.

use crate::checkout::siblings;
use crate::harness::Sandbox;

fn two_modules() -> Sandbox {
    let code = format!("{}\nlocals {{}}\n\n{}", siblings("app"), siblings("db"));
    Sandbox::with(&[("one/main.tf", &code), ("two/main.tf", &code)])
}

#[test]
fn without_a_terminal_it_is_an_error() {
    let sandbox = two_modules();
    let output = sandbox.run("merge-foreach -i");
    assert!(output.exit == 2 && output.stderr.contains("-i needs a terminal"));
    assert_eq!(sandbox.tree(), two_modules().tree());
}

#[cfg(unix)]
mod on_a_terminal {
    use super::*;

    const QUESTION: &str = "[y,n,a,d,q,e,?]?";

    /// Gives one answer to each question, and returns all that was shown.
    fn converse(sandbox: &Sandbox, line: &str, answers: &[&str]) -> String {
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_tf-mod"));
        command.args(line.split(' ')).args(["-i", "--color=never"]).stdin(std::process::Stdio::inherit());
        // The limit only keeps a question too many from hanging the suite.
        let mut session = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
        let mut shown = String::new();
        for answer in answers {
            shown += &session.exp_string(QUESTION).unwrap();
            session.send_line(answer).unwrap();
        }
        shown + &session.exp_eof().unwrap()
    }

    #[test]
    fn only_what_is_accepted_is_written() {
        let cases: [(&[&str], &[&str]); 4] = [
            (&["n", "y", "y", "n"], &["one --only *.db_*", "two --only *.app_*"]),
            (&["what", "y", "q"], &["one --only *.app_*"]),
            (&["a", "d"], &["one"]),
            (&["d", "n", "n"], &[]),
        ];
        for (answers, same_as) in cases {
            let (asked, told) = (two_modules(), two_modules());
            let shown = converse(&asked, "merge-foreach", answers);
            same_as.iter().for_each(|choice| assert_eq!(told.run(&format!("merge-foreach {choice}")).exit, 0));
            assert_eq!(asked.tree(), told.tree(), "{shown}");
            assert!(
                shown.contains("+++ b/one/main.tf") && shown.contains("Merge 3 blocks into terraform_data.app in one")
            );
            assert_eq!(shown.contains("Nothing was changed"), same_as.is_empty());
            assert_eq!(shown.contains("q - quit"), answers[0] == "what");
        }
    }

    #[test]
    fn the_name_and_the_keys_can_be_edited() {
        let code = siblings("app") + "\nlocals {}\n\nresource \"terraform_data\" \"taken\" {}\n";
        let (asked, told) = (Sandbox::with(&[("main.tf", &code)]), Sandbox::with(&[("main.tf", &code)]));
        // The lines after an `e` answer the questions for the name and the keys.
        let shown = converse(&asked, "merge-foreach", &["e\n9\ntaken\nx,x,y\nx,y,z", "e\nweb\n", "y"]);
        assert_eq!(told.run("merge-foreach --members terraform_data.app_* --name web --keys x,y,z").exit, 0);
        assert_eq!(asked.tree(), told.tree(), "{shown}");
        for complaint in ["no digit first", "Give 3 different keys", "The name taken is taken"] {
            assert!(shown.contains(complaint), "{shown}");
        }
    }

    #[test]
    fn a_shared_file_is_asked_about_once() {
        let sandbox = Sandbox::with(&[("one/main.tf", &siblings("app"))]);
        sandbox.link("two/main.tf", "../one/main.tf");
        converse(&sandbox, "merge-foreach", &["y"]);
        assert!(sandbox.read("two/main.tf").contains("for_each"));
    }

    #[test]
    fn a_refused_request_is_not_called_done() {
        let shown = converse(&two_modules(), "merge-foreach one --members terraform_data.app_*", &["n"]);
        assert!(shown.contains("Nothing was changed"), "{shown}");
    }
}
