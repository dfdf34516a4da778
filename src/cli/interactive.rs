//! `-i`: shows each rewrite and asks, in the manner of `git add -p`.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::Error;
use super::options::Options;
use crate::engine::Proposal;
use crate::engine::{Answer, Change};
use crate::report::figures::Figures;
use crate::report::{Masking, View, capitalized, diff, inert};
use crate::workspace::paths::shown;

const QUESTION: Style = AnsiColor::Blue.on_default().bold();
const HELP: &str = "\
y - make this rewrite
n - do not make this rewrite
a - make this rewrite and all later ones in this module
d - make neither this rewrite nor any later one in this module
q - quit, and keep the rewrites accepted so far
? - print this help
Nothing is written until the end, so Ctrl-C leaves every file as it is.
";

pub(super) struct Prompt<'a> {
    view: View<'a>,
    color: ColorChoice,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// Modules that share a file each offer the same rewrite of it, and one answer serves them all.
    by_rewrite: HashMap<(PathBuf, String), Answer>,
    by_module: HashMap<PathBuf, Answer>,
    /// Later rewrites build on these, and so does what is sensitive in them.
    accepted: Vec<Change>,
    has_quit: bool,
}

impl<'a> Prompt<'a> {
    pub fn new(options: &Options, view: View<'a>) -> Result<Self, Error> {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Err(Error::Usage("-i needs a terminal; in a script, choose with --only or --exclude".to_owned()));
        }
        Ok(Prompt { view, color: options.color(), memory: Mutex::default() })
    }

    pub fn ask(&self, proposal: &Proposal) -> Answer {
        let mut memory = self.memory();
        let own = proposal.changes.iter().filter(|change| change.path == proposal.origin);
        let edit: String = own.map(|change| diff::unified(change, &change.repository)).collect();
        let key = (proposal.origin.clone(), edit + &proposal.summary.action);
        let known = memory.by_rewrite.get(&key).or(memory.by_module.get(proposal.folder)).copied();
        let answer = known.or(memory.has_quit.then_some(Answer::Stop)).unwrap_or_else(|| {
            // A terminal that has gone away can accept nothing more.
            let letter = self.converse(proposal, &memory.accepted).unwrap_or('q');
            let answer = match letter {
                'y' | 'a' => Answer::Accept,
                'n' => Answer::Refuse,
                _ => Answer::Stop,
            };
            memory.by_module.extend(matches!(letter, 'a' | 'd').then(|| (proposal.folder.to_owned(), answer)));
            memory.has_quit = letter == 'q';
            answer
        });
        memory.by_rewrite.insert(key, answer);
        memory.accepted.extend(proposal.changes.iter().filter(|_| answer == Answer::Accept).cloned());
        answer
    }

    pub fn has_refusals(&self) -> bool {
        self.memory().by_rewrite.values().any(|answer| *answer != Answer::Accept)
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn converse(&self, proposal: &Proposal, accepted: &[Change]) -> io::Result<char> {
        let mut terminal = AutoStream::new(io::stderr(), self.color);
        terminal.write_all(self.picture(proposal, accepted).as_bytes())?;
        loop {
            write!(terminal, "{QUESTION}Make this rewrite [y,n,a,d,q,?]?{QUESTION:#} ")?;
            let mut line = String::new();
            if io::stdin().read_line(&mut line)? == 0 {
                line.push('q');
            }
            match line.trim().to_lowercase().as_str() {
                word @ ("y" | "yes" | "n" | "no" | "a" | "d" | "q" | "quit") => {
                    writeln!(terminal)?;
                    return Ok(char::from(word.as_bytes()[0]));
                }
                _ => terminal.write_all(HELP.as_bytes())?,
            }
        }
    }

    fn picture(&self, Proposal { folder, summary, findings, changes, .. }: &Proposal, accepted: &[Change]) -> String {
        let masking = Masking::of_changes(accepted, changes);
        let base = diff::base(changes, self.view.current);
        let diffs = changes.iter().map(|change| match self.view.withholds_contents {
            true => format!("The diff of {} is withheld.\n", inert(&shown(&change.path, self.view.current))),
            false => diff::for_terminal(&diff::printable(change, base, &masking).text),
        });
        let notes = findings.iter().map(|it| format!("note[{}]: {}\n", it.code.name, inert(&it.message)));
        let module = Some(shown(folder, self.view.current)).filter(|it| it != ".").map(|it| format!(" in {it}"));
        let title = Figures::of(summary).after(&(capitalized(&summary.action) + &module.unwrap_or_default()));
        diffs.chain(notes).chain([inert(&title) + "\n"]).collect()
    }
}
