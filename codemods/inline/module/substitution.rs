//! Puts values in the place of a module's variables, of its outputs and of its `path.module`.

use std::cell::RefCell;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::inlining::{Inlining, stays_behind};
use crate::edit::{self, Code, Finding, boundary, object_key};
use crate::model::{Address, Kind, Reference, Usage};
use crate::syntax::{Block, Expr, ExprKind, File, FileName, Slot, Visit, quote};
use crate::text::{Edit, Edits, Span};

pub(super) struct Substitution<'s, 'a> {
    pub(super) inlining: &'s Inlining<'s, 'a>,
    /// By file and offset, both in the module and in its caller.
    sites: BTreeMap<(&'a FileName, usize), Site<'a>>,
    /// The keys of the sites that read each variable and each output.
    readers: HashMap<Address<'a>, Vec<(&'a FileName, usize)>>,
    /// `None` while it is being worked out.
    pub(super) stand_ins: RefCell<HashMap<Address<'a>, Option<String>>>,
    pub(super) definitions: RefCell<Vec<String>>,
    pub(super) doubt: RefCell<Option<Finding>>,
}

/// An expression that must be written otherwise.
pub(super) struct Site<'a> {
    pub file: &'a File,
    expr: &'a Expr<'a>,
    slot: Slot<'a>,
    pub bound: Vec<&'a str>,
    ends_at_line_break: bool,
    /// `None` for `path.module`.
    pub reference: Option<Reference<'a>>,
    /// For `path.module`, whether it only leads a function to a file.
    is_read_as_file: bool,
}

impl<'s, 'a> Substitution<'s, 'a> {
    pub fn new(inlining: &'s Inlining<'s, 'a>) -> Self {
        let (sites, readers, stand_ins, definitions, doubt) = Default::default();
        let mut substitution = Substitution { inlining, sites, readers, stand_ins, definitions, doubt };
        let is_changed =
            |read: &&Reference<'a>| read.target.kind == Kind::Variable || inlining.names.renamed(read.target).is_some();
        let inner = inlining.callee.references().filter(is_changed);
        let all = inner.chain(inlining.context.index.references_to(inlining.call.address));
        let values = all.filter(|read| matches!(read.usage, Usage::Value | Usage::Trigger));
        let references: HashMap<_, _> = values.map(|read| ((&read.file.name, read.span.start), *read)).collect();
        let files: BTreeMap<_, _> = references
            .values()
            .map(|read| read.file)
            .chain(inlining.callee.module.files())
            .map(|file| (&file.name, file))
            .collect();
        for file in files.into_values() {
            for block in file
                .body()
                .blocks()
                .filter(|block| block.kind != "variable" || inlining.callee.module.file(&file.name).is_none())
            {
                substitution.add_sites(file, block, &references);
            }
        }
        substitution
    }

    fn add_sites(
        &mut self,
        file: &'a File,
        block: &'a Block<'a>,
        references: &HashMap<(&'a FileName, usize), Reference<'a>>,
    ) {
        let (text, is_inner, mut path) =
            (file.text(), self.inlining.callee.module.file(&file.name).is_some(), Span::default());
        block.visit(text, &mut Vec::new(), &mut |Visit { expr, slot, bound, ends_at_line_break }| {
            if let ExprKind::Call { arguments, .. } = expr.kind
                && expr.reads_files()
            {
                path = arguments.first().map_or(path, |first| first.span);
            }
            let key = (&file.name, expr.span.start);
            let reference = references
                .get(&key)
                .copied()
                .filter(|_| expr.as_path(text).is_some_and(|(_, steps)| !steps.is_empty()));
            if reference.is_some() || (is_inner && expr.is_path(text, "path", "module") && !bound.contains(&"path")) {
                let site = Site {
                    file,
                    expr,
                    slot,
                    bound: bound.to_vec(),
                    ends_at_line_break,
                    reference,
                    is_read_as_file: path.contains(expr.span),
                };
                self.source(&site)
                    .into_iter()
                    .for_each(|(source, _)| self.readers.entry(source).or_default().push(key));
                self.sites.insert(key, site);
            }
            true
        });
    }

    /// The variable or the output that the site reads, and the text that names it.
    pub(super) fn source(&self, site: &Site<'a>) -> Option<(Address<'a>, Span)> {
        let read = site.reference?;
        match read.target.kind {
            Kind::Variable => Some((read.target, read.span)),
            _ if self.is_inner(site.file) => None,
            _ => {
                let name = read.tail.first()?.as_attribute()?;
                Some((self.inlining.output(&site.file.text()[name])?, Span::new(read.span.start, name.end)))
            }
        }
    }

    pub(super) fn is_inner(&self, file: &File) -> bool {
        self.inlining.callee.module.file(&file.name).is_some()
    }

    pub(super) fn readers_of(&self, source: Address<'a>) -> impl Iterator<Item = &Site<'a>> {
        self.readers.get(&source).into_iter().flatten().map(|key| &self.sites[key])
    }

    /// For the blocks that come over, and for the caller's own but for the call.
    pub fn edits(&self) -> Result<Vec<(FileName, Edit)>, Finding> {
        let Inlining { callee, call, .. } = self.inlining;
        let mut edits = self.wait_edits();
        for (file, block) in callee.module.blocks().filter(|(_, block)| !stays_behind(block.kind)) {
            edits.extend(self.edits_within(file, block.span)?.into_iter().map(|edit| (file.name.clone(), edit)));
        }
        let is_in_call = |site: &Site| site.file.name == call.file.name && call.block.span.contains(site.expr.span);
        for site in self.sites.values().filter(|site| !self.is_inner(site.file) && !is_in_call(site)) {
            edits.push((site.file.name.clone(), self.edit(site)?));
        }
        Ok(edits)
    }

    fn edits_within(&self, file: &'a File, span: Span) -> Result<Vec<Edit>, Finding> {
        self.sites.range((&file.name, span.start)..(&file.name, span.end)).map(|(_, site)| self.edit(site)).collect()
    }

    /// An expression of the module or of the call, in the caller's new words.
    pub(super) fn render(&self, file: &'a File, expr: &Expr) -> Result<String, Finding> {
        Ok(Edits::from_iter(self.edits_within(file, expr.span)?).apply_within(file.text(), expr.span))
    }

    fn edit(&self, site: &Site<'a>) -> Result<Edit, Finding> {
        let (code, span) = match (site.reference, self.source(site)) {
            (None, _) => (self.module_path(site), site.expr.span),
            (_, Some((source, span))) => (self.stand_in(source)?, span),
            (Some(read), None) if self.is_inner(site.file) => {
                return Ok(Edit::new(read.name, self.inlining.names.renamed(read.target).unwrap_or_default()));
            }
            (Some(read), None) => (self.all_outputs()?, read.span),
        };
        let (text, is_whole) = (site.file.text(), span == site.expr.span);
        let slot = if is_whole { site.slot } else { Slot::Base };
        let place = Visit { expr: site.expr, slot, bound: &site.bound, ends_at_line_break: site.ends_at_line_break };
        let code = self.indented(code, site);
        Ok(edit::inlined(&code, text, place)
            .filter(|_| site.file.is_native())
            .unwrap_or_else(|| Edit::new(span, edit::fitted(&code, text, place))))
    }

    /// The later lines of the code go as deep as the line of the site is.
    fn indented(&self, code: String, site: &Site) -> String {
        if !code.contains('\n') {
            return code;
        }
        let (text, style) = (site.file.text(), self.inlining.context.style(site.file));
        let line = &text[crate::text::line_start(text, site.expr.span.start)..];
        let depth = (line.len() - line.trim_start().len()) / style.indent.len();
        style.end_lines(style.indented(&code, depth).trim_start())
    }

    fn all_outputs(&self) -> Result<String, Finding> {
        let outputs =
            self.inlining.callee.declared(Kind::Output).map(|output| {
                Ok(format!("{} = {}\n", object_key(output.address.name), self.stand_in(output.address)?))
            });
        Ok(edit::layout::aligned(&format!("{{\n{}}}", outputs.collect::<Result<String, Finding>>()?)))
    }

    /// A path that is stored must stay the very text that it was.
    fn module_path(&self, site: &Site) -> String {
        let Inlining { context, callee, call, .. } = self.inlining;
        let way = quote(context.model.name_of(&callee.module.folder).as_str());
        let is_root =
            boundary::evaluate(context, "path.module").is_known() && !context.model.users(context.index).is_library;
        if is_root && !site.is_read_as_file {
            return way;
        } else if !site.is_read_as_file {
            let message =
                format!("`path.module` is kept as text here, and would be spelled otherwise outside {}", call.address);
            let doubt = Finding::at(Code::CANNOT_CROSS, site.file, site.expr.span, message)
                .help("pass the path in as a variable first");
            self.doubt.borrow_mut().get_or_insert(doubt);
        }
        format!("\"${{path.module}}/{}", &way[1..])
    }

    /// The `locals` block for the values that are not written in place. It is not indented.
    pub fn locals(&self) -> Option<String> {
        let definitions = self.definitions.borrow();
        (!definitions.is_empty()).then(|| format!("locals {{\n{}\n}}", edit::join_locals(&definitions)))
    }

    pub fn doubt(&self) -> Option<Finding> {
        self.doubt.borrow().clone()
    }
}
