//! Everything that can set a module's variables, and whether that list is complete.

use super::unit::Unit;
use super::{Declaration, Index};
use crate::syntax::{Body, Expr, ExprKind, File};
use crate::text::Span;

#[derive(Default)]
pub(crate) struct Users<'a> {
    pub all: Vec<User<'a>>,
    /// Why something in the repository may set a variable in a way that is not listed.
    pub unread: Option<String>,
    /// Whether the module is meant for callers that the repository does not hold.
    pub is_library: bool,
    /// Configuration that Terragrunt generates in the module, or copies over it.
    pub(super) added_code: Vec<(&'a File, Span)>,
    /// All that the repository has, whichever module they run.
    pub(super) units: Vec<Unit<'a>>,
    pub(super) stack_files: Vec<&'a File>,
}

/// One way in which a module is run. What none of its setters sets takes its default.
pub(crate) struct User<'a> {
    pub way: Way,
    /// For messages, and to know it again in another state of the workspace.
    pub label: String,
    /// A later one wins.
    pub setters: Vec<Setter<'a>>,
    /// `false` if a computed path may lead to another module, or a variables file belong to one.
    pub is_certain: bool,
    /// Whether it downloads the module, so that a change here does not reach it yet.
    pub runs_copy: bool,
    /// The file that holds the call, the run of a test or the component, or that is the unit.
    pub file: Option<&'a File>,

    /// For a call, the calling module and the call.
    pub call: Option<(&'a Index<'a>, Declaration<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// As a root module, with the variables files that the engines load unasked.
    Alone,
    /// Likewise, in the shell in which tf-mod runs.
    Shell,
    /// Likewise, with `-var-file`.
    VariablesFile,
    Call,
    /// A call from an example or a test fixture, which says nothing of other callers.
    Example,
    /// A run of a test, which keeps no state.
    Test,
    Terragrunt,
    Component,
}

/// One place that gives variables their values.
#[derive(Clone, Copy)]
pub(crate) struct Setter<'a> {
    pub file: &'a File,
    /// What its references mean, if it may have any.
    pub scope: Option<&'a Index<'a>>,
    pub assignments: Assignments<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Assignments<'a> {
    Arguments(&'a Body<'a>),
    /// An expression whose value has an attribute for each variable.
    Object(&'a Expr<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Assignment<'a> {
    /// The variable's name, inside its quotes if it has any.
    pub name: Span,
    pub value: &'a Expr<'a>,
}

impl<'a> Users<'a> {
    /// Why the values in the repository may not be all that are in use.
    pub fn gap(&self) -> Option<&str> {
        let library = "the module is a library, and no caller here but an example speaks for its users";
        self.unread.as_deref().or(self.is_library.then_some(library))
    }

    /// Each place once, with the first user that reads it.
    pub fn setters(&self) -> impl Iterator<Item = (&User<'a>, Setter<'a>)> {
        let mut seen = foldhash::HashSet::default();
        let all = self.all.iter().flat_map(|user| user.setters.iter().map(move |setter| (user, *setter)));
        all.filter(move |(_, setter)| seen.insert((&setter.file.name, setter.start())))
    }

    pub(super) fn miss(&mut self, reason: String) {
        self.unread.get_or_insert(reason);
    }
}

impl User<'_> {
    pub(super) fn new(way: Way, label: String) -> Self {
        User { way, label, setters: Vec::new(), is_certain: true, runs_copy: false, file: None, call: None }
    }
}

impl<'a> Setter<'a> {
    pub(super) fn of_file(file: &'a File) -> Self {
        Setter { file, scope: None, assignments: Assignments::Arguments(file.body()) }
    }

    fn start(&self) -> Option<usize> {
        match self.assignments {
            Assignments::Arguments(body) => body.items.first().map(|item| item.span().start),
            Assignments::Object(object) => Some(object.span.start),
        }
    }

    /// What it spells out, in source order.
    pub fn assignments(&self) -> Vec<Assignment<'a>> {
        match self.assignments {
            Assignments::Arguments(body) => body
                .attributes()
                .map(|argument| Assignment { name: argument.name_span(), value: &argument.value })
                .collect(),
            Assignments::Object(object) => self.entries(object).into_iter().flatten().collect(),
        }
    }

    /// Whether it may set a variable that [`Setter::assignments`] does not list.
    pub fn hides_any(&self) -> bool {
        matches!(self.assignments, Assignments::Object(object) if self.entries(object).iter().any(Option::is_none))
    }

    /// `None` stands for any number of entries that are computed.
    fn entries(&self, object: &'a Expr<'a>) -> Vec<Option<Assignment<'a>>> {
        let text = self.file.text();
        let entry = |(key, value): &'a (Expr, Expr)| {
            let quotes = (key.span.len() - key.as_key(text)?.len()) / 2;
            Some(Assignment { name: Span::new(key.span.start + quotes, key.span.end - quotes), value })
        };
        match (object.bare().kind, object.bare().as_call("merge")) {
            (ExprKind::Object(entries), _) => entries.iter().map(entry).collect(),
            (_, Some(parts)) => parts.iter().flat_map(|part| self.entries(part)).collect(),
            _ => vec![None],
        }
    }
}
