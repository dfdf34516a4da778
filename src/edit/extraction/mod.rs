//! What `extract-local` and `extract-variable` share: the value that `--at` names, and the other
//! arguments that have it.

mod places;
mod request;

pub(crate) use request::At;

use super::rewrite_of;
use super::{Code, Context, Finding, Rewrite, markers};
use crate::model::{Address, Declaration, IMPURE_FUNCTIONS, Kind};
use crate::syntax::{Expr, ExprKind, File, FileName, Readers};
use crate::text::{Edit, Span};
use places::Place;

/// A value that may be given a name.
pub(crate) struct Extraction<'a> {
    pub block: Declaration<'a>,
    pub value: &'a Expr<'a>,
    chosen: Place<'a>,
    /// The local or variable to be.
    name: String,
}

impl<'a> Extraction<'a> {
    /// `None` if the argument has the name already.
    pub fn find(context: &Context<'a>, at: &At, new: Address) -> Result<Option<Self>, Finding> {
        let Some((block, path)) = at.declaration(context) else { return Ok(None) };
        let chosen = places::named(&block, &path)?;
        let (value, text, name) = (chosen.value, block.file.text(), new.to_string());
        let decline = |code, message, help: &str| Err(Finding::at(code, block.file, value.span, message).help(help));
        if text[value.span] == name {
            return Ok(None);
        }
        context.check_replaceable(&block, &[&block.file.name])?;
        let extraction = Extraction { block, value, chosen, name };
        let own = extraction.own_name(&extraction.chosen);
        let is_repeated = extraction.chosen.is_repeated;
        if context.is_taken(new) {
            decline(Code::NAME_TAKEN, format!("{new} is taken"), "choose another name")
        } else if !extraction.chosen.takes_references || extraction.hides_name(&extraction.chosen) {
            decline(Code::NO_REFERENCE_HERE, format!("{new} cannot be read here"), "keep the value where it is")
        } else if let Some(own) = own {
            let message = format!("the value reads `{own}`, which has no meaning outside its block");
            decline(Code::READS_ITS_BLOCK, message, "choose a value that is the same for every instance")
        } else if let Some(function) = extraction.impure_call().filter(|_| is_repeated) {
            let message = format!("each instance calls `{function}()` for itself, and would then share one result");
            decline(Code::READS_ITS_BLOCK, message, "keep the value where it is")
        } else {
            Ok(Some(extraction))
        }
    }

    /// The first name in the value that the block around the place gives its meaning.
    fn own_name(&self, place: &Place) -> Option<&'a str> {
        let (text, mut found) = (self.block.file.text(), None);
        self.value.visit(text, &mut Vec::new(), &mut |inner| {
            let is_own = |name: &&str| matches!(*name, "each" | "count" | "self") || place.bound.contains(name);
            found = found.or(inner.free_name(text).filter(is_own));
            true
        });
        found
    }

    fn hides_name(&self, place: &Place) -> bool {
        self.name.split('.').next().is_some_and(|keyword| place.bound.contains(&keyword))
    }

    fn impure_call(&self) -> Option<&'static str> {
        IMPURE_FUNCTIONS.into_iter().find(|function| self.value.any(&|part| part.as_call(function).is_some()))
    }

    /// Whether a declaration may be added to the file.
    pub fn may_declare_in(&self, context: &Context, file: &File) -> bool {
        file.is_native()
            && !file.name.is_override()
            && (context.index.module.readers(&file.name) == Readers::Both || file.name == self.block.file.name)
            && context.check_editable(file, Span::default(), &[&self.block.file.name]).is_ok()
            && !markers::is_ignored_file(file)
    }

    /// Puts a new top-level block above the chosen one and its comments.
    pub fn above_block(&self, context: &Context, code: &str) -> (FileName, Edit) {
        let Declaration { file, position, .. } = self.block;
        let mut own = file.gap_before(position).touching();
        let is_heading = |comment: &_| markers::is_banner(*comment) || markers::is_about_file(*comment);
        if own.iter().any(is_heading) {
            own.clear();
        }
        let start = own.first().map_or(file.body().items[position].span().start, |comment| comment.span.start);
        let style = context.style(file);
        (file.name.clone(), Edit::new(Span::empty(start), style.end_lines(&style.indented(&format!("{code}\n\n"), 0))))
    }

    /// `declaration` adds the local or the variable.
    pub fn rewrite(&self, context: &Context<'a>, declaration: (FileName, Edit)) -> Rewrite {
        let mut edits = self.equals(context, &declaration.0);
        edits.push((self.block.file.name.clone(), Edit::new(self.value.span, &self.name)));
        let arguments = if edits.len() == 1 { "1 argument".to_owned() } else { format!("{} arguments", edits.len()) };
        edits.push(declaration);
        let mut rewrite = rewrite_of(&self.block, format!("extract {} from {arguments}", self.name), edits, Vec::new());
        rewrite.summary.subject = self.name.clone();
        rewrite
    }

    /// The other arguments with the same expression, where the name would do the same.
    fn equals(&self, context: &Context<'a>, declared_in: &FileName) -> Vec<(FileName, Edit)> {
        let (index, home) = (context.index, self.block.file);
        let (fingerprint, readers) = (self.value.fingerprint(home.text()), index.module.readers(declared_in));
        let mut own_reads = index.references_from(self.block.address).iter();
        let names_resource =
            own_reads.any(|read| read.target.kind == Kind::Resource && self.value.span.contains(read.span));
        let has_call = self.value.any(&|part| matches!(part.kind, ExprKind::Call { .. }));
        let may_edit = |block: &&Declaration| {
            let file = block.file;
            // A data source waits only for the resources that it names itself.
            !(block.address.kind == Kind::Data && names_resource)
                && (readers == Readers::Both || readers == index.module.readers(&file.name))
                && file.is_native()
                && !context.is_ignored(block)
                && context.check_editable(file, block.span, &[&home.name]).is_ok()
        };
        let (mut edits, is_pure) = (Vec::new(), self.impure_call().is_none());
        for block in index.declarations.iter().filter(|_| is_pure) {
            let (file, text) = (block.file, block.file.text());
            let is_equal = |place: &&Place| {
                (place.key.is_none() || place.key == self.chosen.key)
                    && !std::ptr::eq(place.value, self.value)
                    && place.takes_references
                    && !(place.is_late && has_call)
                    && place.value.fingerprint(text) == fingerprint
                    && file.comments_in(place.value.span).is_empty()
                    && self.own_name(place).is_none()
                    && !self.hides_name(place)
                    && may_edit(&block)
            };
            let found = places::all(block, self.chosen.key.is_some());
            edits.extend(
                found.iter().filter(is_equal).map(|place| (file.name.clone(), Edit::new(place.value.span, &self.name))),
            );
        }
        edits
    }
}
