//! What a codemod offers to do at a place in an editor.

use std::path::PathBuf;

use crate::model::{Address, Declaration, Index, Kind, Model};
use crate::syntax::{Expr, ExprKind, File, Item, is_identifier};
use crate::text::Span;

/// The cursor or the selection, in a file of the model's home module.
pub(crate) struct Cursor<'a> {
    pub model: &'a Model<'a>,
    pub file: &'a File,
    pub span: Span,
}

/// A request that is worth trying. Only running it shows whether it is safe.
pub(crate) struct Offer {
    pub title: String,
    pub kind: OfferKind,
    /// What follows the codemod's name on its command line, in the module's folder.
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum OfferKind {
    Rewrite,
    Extract,
    Inline,
}

/// A name under the cursor that a codemod can change.
pub(crate) struct Renamable {
    pub name: Span,
    /// The module that declares it.
    pub folder: PathBuf,
    /// As an [`Offer`]'s, but for the new name, which goes last.
    pub arguments: Vec<String>,
}

impl Offer {
    pub fn new(kind: OfferKind, title: String, arguments: &[&str]) -> Offer {
        Offer { title, kind, arguments: arguments.iter().map(|&argument| argument.to_owned()).collect() }
    }

    /// A rewrite of one block, which is named with `--only`.
    pub fn only(block: &Declaration, title: String) -> Offer {
        Offer::new(OfferKind::Rewrite, title, &["--only", &block.address.to_string()])
    }
}

impl<'a> Cursor<'a> {
    pub fn index(&self) -> &'a Index<'a> {
        self.model.home()
    }

    /// The blocks and locals that the cursor stands in or the selection reaches into, in order.
    pub fn declarations(&self) -> impl Iterator<Item = &'a Declaration<'a>> {
        let is_reached =
            |extent: Span| extent.contains(self.span) || (extent.start < self.span.end && self.span.start < extent.end);
        self.index()
            .declarations
            .iter()
            .filter(move |declared| declared.file.name == self.file.name && is_reached(declared.extent()))
    }

    /// The block or local that holds all of the selection.
    pub fn declaration(&self) -> Option<&'a Declaration<'a>> {
        let mut reached = self.declarations();
        reached.next().filter(|_| reached.next().is_none())
    }

    /// The innermost argument or object key at the cursor, as `ADDRESS.BLOCK.ARGUMENT.KEY`, with its value.
    fn argument(&self) -> Option<(String, &'a Expr<'a>)> {
        let declared = self.declaration()?;
        let (mut path, mut body) = (declared.address.to_string(), &declared.block.body);
        let mut value = loop {
            let item = body.items.iter().find(|item| item.span().contains(self.span))?;
            if declared.address.kind != Kind::Local {
                path = format!("{path}.{}", item.name());
            }
            match item {
                Item::Attribute(argument) => break &argument.value,
                Item::Block(nested) if body.blocks_of(nested.kind).count() == 1 && nested.labels.is_empty() => {
                    body = &nested.body
                }
                Item::Block(_) => return None,
            }
        };
        while let ExprKind::Object(entries) = value.kind
            && let Some((key, inner)) =
                entries.iter().find(|(key, inner)| Span::new(key.span.start, inner.span.end).contains(self.span))
            && let Some(key) = key.as_key(self.file.text()).filter(|key| is_identifier(key))
        {
            (path, value) = (format!("{path}.{key}"), inner);
        }
        Some((path, value))
    }

    /// An offer to give the value at the cursor a name of this kind, which is that of its argument.
    pub fn extraction(&self, kind: Kind, suits: fn(&Expr) -> bool) -> Option<Offer> {
        let is_in_block = self.declaration().is_some_and(|block| block.address.kind != Kind::Variable);
        let (path, _) = self.argument().filter(|(_, value)| is_in_block && suits(value))?;
        let name = self.free_name(kind, path.rsplit('.').next()?);
        let title = format!("Extract this value into {}", Address::untyped(kind, &name));
        Some(Offer::new(OfferKind::Extract, title, &[&name, "--at", &path]))
    }

    /// The name itself, or with the first number that no other declaration of the kind has.
    pub fn free_name(&self, kind: Kind, name: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        let is_free = |name: &String| self.index().declared(kind).all(|declared| declared.address.name != name);
        names.find(is_free).expect("the numbers have no end")
    }

    /// The module behind a call, unless it is a download.
    pub fn local_callee(&self, call: Address<'a>) -> Option<&'a Index<'a>> {
        let setting = self.index().setting(call, "source")?;
        setting.source().filter(|source| source.starts_with('.')).and_then(|_| self.model.called(&setting))
    }

    /// What the reference or the block header under the cursor names, and its last name there.
    pub fn symbol(&self) -> Option<(Address<'a>, Span)> {
        let is_here = |file: &File, span: Span| file.name == self.file.name && span.contains(self.span);
        let reference = self.index().references().find(|reference| is_here(reference.file, reference.span));
        let declared = self.declaration().map(|declared| (declared, declared.name_span()));
        let declared = declared.filter(|(declared, name)| Span::new(declared.span.start, name.end).contains(self.span));
        let symbol = reference.map(|reference| (reference.target, reference.name));
        let symbol = symbol.or(declared.map(|(declared, name)| (declared.address, name)));
        symbol.filter(|(address, _)| !self.index().declarations_of(*address).is_empty())
    }
}
