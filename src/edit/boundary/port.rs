//! An input or an output, and a reference that it serves.

use std::collections::{BTreeMap, BTreeSet};

use super::uses::{Demand, PathTo, Use};
use crate::eval::Type;
use crate::model::{Address, Declaration, Index, Key, Kind, Reference};
use crate::syntax::{Expr, File, Step};
use crate::text::{Edit, Span};

/// An input or an output.
#[derive(Clone)]
pub(super) struct Port<'a> {
    /// Its value, in the words of the side that has it.
    pub code: String,
    /// `None` for a path that starts at `path.module`.
    pub source: Option<Address<'a>>,
    /// The instance keys and attributes that it takes of the source.
    pub steps: Vec<String>,
    pub shape: Shape,
    /// Whether only `depends_on` names it.
    pub is_wait: bool,
    /// The blocks that it lists, if it stands for several items of a `depends_on`.
    pub awaited: Vec<Address<'a>>,
    /// What the readers of an input do with it.
    pub uses: Vec<Use<'a>>,
    /// What reads it, once for each place. A test has no address of its own, and stands as the source.
    pub readers: Vec<Address<'a>>,
    /// The blocks and locals of the module that an input reaches, and whether each has `for_each`.
    pub served: BTreeMap<Address<'a>, bool>,
    /// What the loops and the `for_each` blocks that go over an input read of each entry.
    pub entry_fields: BTreeSet<&'a str>,
    /// The caller's output or local whose whole value it is, and which names it.
    pub holder: Option<Declaration<'a>>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Shape {
    Single,
    /// The value of this code, or a stand-in such as `null` if the block has no instance.
    Optional(String),
    /// The value of this lookup, or `null` where it fails.
    Tried(String),
    /// How many instances there are.
    Count,
    /// A list with something of each instance, or all the instances whole.
    Several,
    /// A map with something of each instance.
    ByKey,
}

/// A reference, and the port that serves it.
pub(super) struct Reading<'a> {
    pub port: Port<'a>,
    /// What the port's name takes the place of.
    pub replaced: Span,
    /// These take out the attribute that the port has taken of each instance already.
    pub further: Vec<Edit>,
    /// What must stand before and after the name, such as a `${ }` of its own.
    pub around: [&'static str; 2],
}

impl<'a> Port<'a> {
    pub fn path(code: String, steps: Vec<String>) -> Self {
        Port {
            code,
            source: None,
            steps,
            shape: Shape::Single,
            is_wait: false,
            awaited: Vec::new(),
            uses: Vec::new(),
            readers: Vec::new(),
            served: BTreeMap::new(),
            entry_fields: BTreeSet::new(),
            holder: None,
        }
    }

    /// That of the one instance that it is about, in a block with `for_each`.
    pub fn key(&self) -> Option<&String> {
        let source = self.source.filter(|source| source.kind.is_repeatable())?;
        self.steps
            .first()
            .filter(|_| self.code.strip_prefix(&source.to_string()).is_some_and(|rest| rest.starts_with("[\"")))
    }

    /// The names of the attributes or elements that are read, if nothing else is done with it.
    pub fn fields(&self) -> Option<BTreeSet<&str>> {
        let all = self
            .uses
            .iter()
            .map(|found| if let Demand::Field(name) = &found.demand { Some(name.as_str()) } else { None });
        all.collect::<Option<BTreeSet<_>>>().filter(|names| !names.is_empty())
    }

    pub fn whole(source: Address<'a>, is_repeated: bool) -> Self {
        let shape = if is_repeated { Shape::Several } else { Shape::Single };
        Port { source: Some(source), shape, ..Port::path(source.to_string(), Vec::new()) }
    }

    /// The variable or local that it is all of.
    pub fn passed(&self) -> Option<Address<'a>> {
        self.source
            .filter(|source| matches!(source.kind, Kind::Local | Kind::Variable) && source.to_string() == self.code)
    }

    /// An argument of the caller's variable that it is all of, as written.
    pub fn setting(&self, index: &Index<'a>, argument: &str) -> Option<&'a str> {
        let (file, value) = index.argument(self.passed().filter(|source| source.kind == Kind::Variable)?, argument)?;
        Some(&file.text()[value.span])
    }

    /// With `code` in the place of its own, which may fail.
    pub fn guarded(self, code: String) -> Self {
        Port { code, shape: Shape::Optional(self.code), ..self }
    }

    /// Its code where it is no stand-in.
    pub fn unguarded(&self) -> &str {
        if let Shape::Optional(code) | Shape::Tried(code) = &self.shape { code } else { &self.code }
    }

    pub fn is_whole_block(&self) -> bool {
        self.source.is_some_and(|source| source.kind.is_repeatable() && source.to_string() == self.code)
    }

    pub fn is_path(&self) -> bool {
        self.uses.iter().any(|found| found.path.is_some())
    }

    pub fn is_read_as(&self, path: PathTo) -> bool {
        self.uses.iter().any(|found| found.path == Some(path))
    }

    /// Whether it holds something for each instance.
    pub fn is_plural(&self) -> bool {
        matches!(self.shape, Shape::Several | Shape::ByKey)
    }

    /// The caller's outputs that have just this value.
    pub fn passed_on_by<'p>(&'p self, index: &'p Index<'a>) -> impl Iterator<Item = Address<'a>> + 'p {
        self.readers.iter().copied().filter(move |&reader| {
            let is_whole = |(file, value): (&File, &Expr)| file.text()[value.unwrapped(file.text()).span] == self.code;
            reader.kind == Kind::Output && index.argument(reader, "value").is_some_and(is_whole)
        })
    }
}

impl<'a> Reading<'a> {
    pub fn of(port: Port<'a>, replaced: Span) -> Self {
        Reading { port, replaced, further: Vec::new(), around: ["", ""] }
    }

    /// With `null` where the lookup fails.
    pub fn tried(self) -> Self {
        let code = format!("try({}, null)", self.port.code);
        Reading { port: Port { code, shape: Shape::Tried(self.port.code), ..self.port }, ..self }
    }

    /// The use of the port itself, given that of the reference with all its steps.
    pub fn narrowed(&self, read: &Reference, whole: &Use<'a>) -> Use<'a> {
        let text = read.file.text();
        let is_unmarked = |key: &Expr| {
            let names = [("each", "key"), ("count", "index"), ("terraform", "workspace")];
            key.is_constant() || names.iter().any(|(root, name)| key.is_path(text, root, name))
        };
        let demand = match read.tail.iter().find(|step| step.span().start >= self.replaced.end) {
            // A loop takes one element after another.
            None if !self.further.is_empty() => Demand::Element,
            None if whole.span == self.replaced && self.around[0].is_empty() => return whole.clone(),
            Some(Step::Index(key, _)) if !is_unmarked(key) => Demand::ElementByAnyKey,
            Some(Step::Index(..)) if self.port.is_plural() => Demand::Element,
            Some(Step::Index(key, span))
                if key.is_path(text, "count", "index")
                    && span.end == whole.span.end
                    && whole.demand == Demand::Converted(Type::String) =>
            {
                Demand::CountedText
            }
            Some(step) => match (step.as_attribute(), Key::of_step(step, text)) {
                (Some(name), _) => Demand::Field(text[name].to_owned()),
                (_, Some(Key::Text(name))) => Demand::Field(name),
                (_, Some(_)) => Demand::Elements,
                _ if step.as_index().is_some() => Demand::Element,
                _ => Demand::Exact,
            },
            None => Demand::Exact,
        };
        Use { demand, ..Use::unseen(whole.owner, whole.item, whole.argument, whole.span) }
    }

    pub fn edits(&self, name: &str) -> impl Iterator<Item = Edit> + use<> {
        [Edit::new(self.replaced, self.around.join(name))].into_iter().chain(self.further.clone())
    }
}
