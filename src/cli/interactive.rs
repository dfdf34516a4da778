//! `-i`: shows each rewrite and asks, in the manner of `git add -p`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use foldhash::{HashMap, HashSet};

use super::options::Options;
use super::outcome::Error;
use crate::edit::{Naming, Summary};
use crate::engine::{Answer, Change, Proposal};
use crate::report::figures::Figures;
use crate::report::{Masking, View, capitalized, diff, inert};
use crate::syntax::{is_identifier, normalized};
use crate::workspace::paths::shown;

const QUESTION: Style = AnsiColor::Blue.on_default().bold();
const HELP: &str = "\
y - make this rewrite
n - do not make this rewrite
a - make this rewrite and all later ones in this module
d - make neither this rewrite nor any later one in this module
q - quit, and keep the rewrites accepted so far
e - edit the name and the keys of a merge, and see it again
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
    /// What the user has just typed, until the rewrite is offered again.
    edited: Option<Naming>,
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
        let known = memory.by_rewrite.get(&key).or(memory.by_module.get(proposal.folder)).cloned();
        let answer = known.or(memory.has_quit.then_some(Answer::Stop)).unwrap_or_else(|| {
            // A terminal that has gone away can accept nothing more.
            let edited = memory.edited.take();
            let (letter, naming) = self.converse(proposal, &memory.accepted, edited).unwrap_or(('q', None));
            memory.edited.clone_from(&naming);
            let answer = match (letter, naming) {
                (_, Some(naming)) => Answer::Rename(naming),
                ('y' | 'a', _) => Answer::Accept,
                ('n', _) => Answer::Refuse,
                _ => Answer::Stop,
            };
            memory.by_module.extend(matches!(letter, 'a' | 'd').then(|| (proposal.folder.to_owned(), answer.clone())));
            memory.has_quit = letter == 'q';
            answer
        });
        if matches!(answer, Answer::Rename(_)) {
            return answer;
        }
        memory.by_rewrite.insert(key, answer.clone());
        memory.accepted.extend(proposal.changes.iter().filter(|_| answer == Answer::Accept).cloned());
        answer
    }

    pub fn has_refusals(&self) -> bool {
        self.memory().by_rewrite.values().any(|answer| *answer != Answer::Accept)
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        crate::workspace::locked(&self.memory)
    }

    /// The letter that the user typed, and after an `e` what the user wants instead.
    fn converse(
        &self,
        proposal: &Proposal,
        accepted: &[Change],
        edited: Option<Naming>,
    ) -> io::Result<(char, Option<Naming>)> {
        let (mut terminal, naming) = (AutoStream::new(io::stderr(), self.color), proposal.summary.naming.as_ref());
        terminal.write_all(self.picture(proposal, accepted).as_bytes())?;
        if let Some((asked, _)) = edited.zip(naming).filter(|(asked, given)| asked.name != given.name) {
            writeln!(terminal, "The name {} is taken.", asked.name)?;
        }
        let letters = if naming.is_some() { "y,n,a,d,q,e,?" } else { "y,n,a,d,q,?" };
        loop {
            let line = read(&mut terminal, &format!("Make this rewrite [{letters}]?"))?;
            match (line.to_lowercase().as_str(), naming) {
                (word @ ("y" | "yes" | "n" | "no" | "a" | "d" | "q" | "quit"), _) => {
                    writeln!(terminal)?;
                    return Ok((char::from(word.as_bytes()[0]), None));
                }
                ("e" | "edit", Some(naming)) => return Ok(('e', Some(edit(&mut terminal, naming)?))),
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
        let notes =
            findings.iter().map(|finding| format!("note[{}]: {}\n", finding.code.name, inert(&finding.message)));
        let module = Some(shown(folder, self.view.current)).filter(|way| way != ".").map(|way| format!(" in {way}"));
        let module = module.unwrap_or_default();
        let title =
            |summary: &Summary| inert(&Figures::of(summary).after(&(capitalized(&summary.action) + &module))) + "\n";
        diffs
            .chain(notes)
            .chain([title(summary)])
            .chain(summary.followers.iter().map(|(_, follower)| title(follower)))
            .collect()
    }
}

/// Asks for a name and for keys. An empty line keeps what is there.
fn edit(terminal: &mut impl Write, old: &Naming) -> io::Result<Naming> {
    let name = loop {
        match read(terminal, &format!("Name [{}]:", old.name))? {
            typed if typed.is_empty() => break old.name.clone(),
            typed if is_identifier(&typed) => break typed,
            _ => writeln!(terminal, "A name has letters, digits, `_` and `-`, and no digit first.")?,
        }
    };
    let keys = loop {
        let typed = read(terminal, &format!("Keys [{}]:", inert(&old.keys.join(","))))?;
        let keys: Vec<_> = typed.split(',').map(|key| normalized(key.trim().to_owned())).collect();
        let distinct = keys.iter().filter(|key| !key.is_empty()).collect::<HashSet<_>>().len();
        match typed.as_str() {
            "" => break old.keys.clone(),
            _ if keys.len() == old.keys.len() && distinct == keys.len() => break keys,
            _ => writeln!(terminal, "Give {} different keys, with commas between them.", old.keys.len())?,
        }
    };
    writeln!(terminal)?;
    Ok(Naming { name, keys })
}

fn read(terminal: &mut impl Write, question: &str) -> io::Result<String> {
    write!(terminal, "{QUESTION}{question}{QUESTION:#} ")?;
    let mut line = String::new();
    if io::stdin().read_line(&mut line)? == 0 {
        writeln!(terminal)?;
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(line.trim().to_owned())
}
