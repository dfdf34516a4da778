//! What a rewrite changes on purpose.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Declaration, Key, Kind};
use crate::syntax::FileName;
use crate::text::Span;

/// A difference that a rewrite declares. The prover checks that there is no other. An exception
/// narrows what is claimed, and never says how to prove it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exception {
    /// A variable or an output has a new name, which everything in the repository now uses.
    Renamed { kind: Kind, old: String, new: String },
    /// An argument or nested block of the declaration at `address`. For a local, `name` is its own.
    Argument { address: String, name: String, leeway: Leeway },
    /// The punctuation of a file that the module reads. Its words stay.
    File(FileName),
    /// The validations of a variable that is removed.
    Variable(String),
    /// A variable holds a key of `collection` where it held an address. `choices` has each address
    /// with its key.
    Selector { variable: String, collection: String, choices: Vec<(String, String)> },
    /// A variable gains a type. Values from outside the repository are taken to have it already.
    Typed(String),
    /// A variables file gains the value that the shell gives a variable.
    Stored(String),
    /// The `template_file` at this address is taken to render its text with no side effect: what
    /// fills the template holds no template itself, and nothing relies on the wait for its vars
    /// or on its hiding that they are sensitive.
    Rendering(String),
    /// A state shows what an expression comes to that the repository leaves open: the number of
    /// these positions, or a map or set with these keys.
    Deployed { expression: String, keys: Vec<Key> },
    /// A provider that the module does not use is no longer required or configured.
    Provider(String),
    /// A variable is gone. Nothing outside the repository is taken to have set it, and its default
    /// to pass the validations that read nothing else.
    Unset(String),
    /// The comments at these places in the old text go with the code that they were about.
    Comments { file: FileName, spans: Vec<Span> },
    /// Every state has been through the `moved`, `import` and `removed` blocks at these places in the
    /// old text.
    Applied { file: FileName, blocks: BTreeSet<Span> },
}

/// How far a value may differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Leeway {
    /// Its code may gain or lose punctuation and the words in these texts. Every other word stays.
    Words(Vec<String>),
    /// JSON text may be spaced and ordered otherwise.
    JsonLayout,
}

impl Exception {
    /// For the local, or for the argument or nested block of a declaration, that holds `span`.
    pub fn around(declaration: &Declaration, span: Span, leeway: Leeway) -> Option<Exception> {
        let item = declaration.block.body.items.iter().find(|item| item.span().contains(span))?;
        Some(Exception::Argument { address: declaration.address.to_string(), name: item.name().to_owned(), leeway })
    }

    /// Whether a plan may show it, so that the rewrite is checked rather than proven.
    pub fn changes_behaviour(&self) -> bool {
        !matches!(
            self,
            Exception::Renamed { .. }
                | Exception::Deployed { .. }
                | Exception::Provider(_)
                | Exception::Unset(_)
                | Exception::Comments { .. }
                | Exception::Applied { .. }
        )
    }
}

/// Those of one rewrite, whose addresses belong to the module in `folder`.
#[derive(Clone, Copy)]
pub(crate) struct Exceptions<'a> {
    pub folder: &'a Path,
    pub all: &'a [Exception],
}

impl<'a> Exceptions<'a> {
    /// Whether a block in a file of the old module in `folder` is one that no state still needs.
    pub fn is_applied(self, folder: &Path, name: &FileName, block: Span) -> bool {
        self.at(folder).iter().any(|exception| {
            matches!(exception, Exception::Applied { file, blocks } if file.base() == name.base() && blocks.contains(&block))
        })
    }

    pub fn at(self, folder: &Path) -> &'a [Exception] {
        if !self.all.is_empty() && self.folder == folder { self.all } else { &[] }
    }
}
