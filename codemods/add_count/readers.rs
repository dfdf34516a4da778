//! Rewrites what reads the block, so that the module still plans once the block is off.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::nulls::{Fate, fate};
use crate::edit::{self, Ancestry, Code, Context, Finding};
use crate::model::{Address, Guard, IN_IMPORT, Kind, Reference, Repetition, Usage};
use crate::syntax::{Expr, ExprKind, File, FileKind, FileName, Step};
use crate::text::{Edit, Span, line_ending, line_start};

/// The engines take no `null` for these.
const NEVER_NULL: [&str; 6] = ["count", "for_each", "condition", "error_message", "command", "inline"];

pub(super) struct Readers<'r, 'a> {
    context: &'r Context<'a>,
    address: Address<'a>,
    guard: Guard<'a>,
    /// The expressions that become `C ? … : null`, none inside another.
    guarded: BTreeMap<(&'a FileName, usize), Guarded<'a>>,
    /// The blocks that are given a `null` while the block is off.
    receivers: BTreeSet<Address<'a>>,
}

struct Guarded<'a> {
    file: &'a File,
    expr: &'a Expr<'a>,
    is_operand: bool,
}

impl<'r, 'a> Readers<'r, 'a> {
    /// Follows the `null` through locals.
    pub fn find(context: &'r Context<'a>, address: Address<'a>, guard: Guard<'a>) -> Result<Self, Finding> {
        let mut readers = Readers { context, address, guard, guarded: BTreeMap::new(), receivers: BTreeSet::new() };
        let (mut pending, mut seen) = (vec![(address, Vec::new())], HashSet::default());
        while let Some((source, keys)) = pending.pop() {
            for reference in context.index.references_to(source).filter(|reference| !reference.is_own_name()) {
                let local = readers.follow(reference, &keys)?;
                pending.extend(local.filter(|local| local.1.len() < 8 && seen.insert(local.clone())));
            }
        }
        Ok(readers)
    }

    /// The target is `null` under `keys`. Gives the local that this makes `null` in turn, and where.
    fn follow(
        &mut self,
        reference: &Reference<'a>,
        keys: &[String],
    ) -> Result<Option<(Address<'a>, Vec<String>)>, Finding> {
        let (file, text, is_direct) = (reference.file, reference.file.text(), reference.target == self.address);
        let Some(Ancestry { attribute, outward }) = Ancestry::of(reference) else { return Ok(None) };
        let address = self.address;
        let decline = |what: &str| {
            let message = format!("{what}, so the plan would fail once {address} is off");
            Err(Finding::at(Code::NEEDED_WHEN_OFF, file, reference.whole(), message)
                .help("give this block the same `count` first, or make it do without"))
        };
        match reference.usage {
            _ if self.is_off_too(reference, &outward) => return Ok(None),
            Usage::Trigger if is_direct => return decline("`replace_triggered_by` needs an instance"),
            Usage::Value if !is_direct || !reference.tail.first().is_some_and(|step| step.is_splat()) => {}
            _ => return Ok(None),
        }
        // `one(x[*].a.b)` takes all the steps, and a local's reader has to be looked at step by step.
        let tail = if is_direct { &[][..] } else { reference.tail };
        let name = |step: &Step| {
            step.as_attribute().map(|name| text[name].to_owned()).or_else(|| step.as_index()?.as_string(text))
        };
        if tail.iter().zip(keys).any(|(step, key)| name(step).as_ref() != Some(key))
            || (is_direct && only_item(reference, &outward).is_some())
        {
            return Ok(None);
        }
        let Fate { failing, keys: way } = fate(&outward, keys.get(tail.len()..).unwrap_or_default().to_vec(), text);
        // `one(x)` would make every attribute sensitive if one of them is.
        let needs_guard = tail.len() > keys.len() || (is_direct && reference.tail.is_empty());
        if let Some(expr) = failing.or(outward.first().copied().filter(|_| needs_guard)) {
            let outer = outward.iter().skip_while(|part| !std::ptr::eq(**part, expr)).nth(1);
            let is_operand =
                outer.is_some_and(|outer| matches!(outer.kind, ExprKind::Operation { .. } | ExprKind::For(_)));
            self.add_guard(Guarded { file, expr, is_operand });
        }
        let is_local = reference.owner.is_some_and(|owner| owner.kind == Kind::Local);
        let is_setting = NEVER_NULL.contains(&attribute.name)
            && (matches!(attribute.name, "count" | "for_each")
                || matches!(
                    reference.argument,
                    "lifecycle" | "provisioner" | "precondition" | "validation" | "assert"
                ));
        if way.as_ref().is_some_and(Vec::is_empty) && !is_local && (is_setting || reference.argument == IN_IMPORT) {
            return decline(&format!("`{}` cannot be null", attribute.name));
        }
        self.receivers
            .extend(reference.owner.filter(|owner| owner.kind.is_repeatable() || owner.kind == Kind::Provider));
        Ok(reference.owner.filter(|_| is_local).zip(way))
    }

    fn add_guard(&mut self, new: Guarded<'a>) {
        let (name, span) = (&new.file.name, new.expr.span);
        if !self.is_guarded(new.file, span) {
            let inside: Vec<_> =
                self.guarded.range((name, span.start)..(name, span.end)).map(|(place, _)| *place).collect();
            for place in inside {
                self.guarded.remove(&place);
            }
            self.guarded.insert((name, span.start), new);
        }
    }

    fn is_guarded(&self, file: &'a File, span: Span) -> bool {
        let before = self.guarded.range((&file.name, 0)..=(&file.name, span.start)).next_back();
        before.is_some_and(|(_, guarded)| guarded.expr.span.contains(span))
    }

    /// Whether the reference is evaluated only while the block is on, or may fail. A test says itself what it runs with.
    fn is_off_too(&self, reference: &Reference<'a>, outward: &[&'a Expr<'a>]) -> bool {
        let (index, file, wanted) = (self.context.index, reference.file, self.guard.fingerprint());
        let owner = reference.owner.filter(|owner| owner.kind.is_repeatable() && reference.argument != "count");
        let shares_count = owner.and_then(|owner| index.declarations_of(owner).first()).is_some_and(
            |owner| matches!(index.repetition(owner), Repetition::Guarded(guard) if guard.fingerprint() == wanted),
        );
        let shields = |outer: &&Expr| match (outer.kind, outer.as_call("try")) {
            (ExprKind::Operation { operator: "?", operands }, _) => {
                operands[1].span.contains(reference.span)
                    && Guard { file, condition: &operands[0], is_negated: false }.fingerprint() == wanted
            }
            (_, Some([.., last])) => !last.span.contains(reference.span) && reference.target == self.address,
            _ => false,
        };
        shares_count || file.name.kind() != FileKind::Configuration || outward.iter().any(shields)
    }

    /// For a reference to the block itself.
    pub fn edits(&self, reference: &Reference<'a>) -> Result<Vec<Edit>, Finding> {
        let outward = Ancestry::of(reference).map(|ancestry| ancestry.outward).unwrap_or_default();
        let (insert, whole) = (|at, code| Edit::new(Span::empty(at), code), reference.whole());
        if reference.usage == Usage::Value && reference.tail.first().is_some_and(|step| step.is_splat()) {
            return Ok(Vec::new());
        } else if reference.usage != Usage::Value
            || self.is_off_too(reference, &outward)
            || self.is_guarded(reference.file, whole)
        {
            return Ok(vec![insert(reference.span.end, "[0]")]);
        }
        edit::check_is_value(reference)?;
        let splat = insert(reference.span.end, if reference.tail.is_empty() { "" } else { "[*]" });
        Ok(match only_item(reference, &outward) {
            Some(list) => vec![
                Edit::new(Span::new(list.start, whole.start), ""),
                splat,
                Edit::new(Span::new(whole.end, list.end), ""),
            ],
            None => vec![insert(whole.start, "one("), splat, insert(whole.end, ")")],
        })
    }

    pub fn guards(&self) -> Result<Vec<(FileName, Edit)>, Finding> {
        let mut edits = Vec::new();
        for &Guarded { file, expr, is_operand } in self.guarded.values() {
            if !file.is_native() {
                let message = format!("this JSON would need a condition for when {} is off", self.address);
                return Err(
                    Finding::at(Code::JSON_FILE, file, expr.span, message).help("convert the file to native syntax")
                );
            }
            self.context.check_editable(file, expr.span, &[])?;
            let (text, line) = (file.text(), &file.text()[line_start(file.text(), expr.span.start)..]);
            let (open, close) = match expr.kind {
                // Nothing may follow a heredoc's last word on its line.
                _ if expr.is_heredoc(text) => ("(", format!("\n{})", &line[..line.len() - line.trim_start().len()])),
                ExprKind::Operation { operator: "?", .. } => ("(", ")".to_owned()),
                _ => ("", String::new()),
            };
            let (before, after) = if is_operand { ("(", ")") } else { ("", "") };
            let close = close.replace('\n', line_ending(text));
            edits.push((
                file.name.clone(),
                Edit::new(Span::empty(expr.span.start), format!("{before}{} ? {open}", self.guard.code())),
            ));
            edits.push((file.name.clone(), Edit::new(Span::empty(expr.span.end), format!("{close} : null{after}"))));
        }
        Ok(edits)
    }

    pub fn caveats(&self) -> Vec<Finding> {
        let (index, address) = (self.context.index, self.address);
        let receiver = self.receivers.first().and_then(|first| index.declarations_of(*first).first()).map(|first| {
            let names: Vec<_> = self.receivers.iter().map(Address::to_string).collect();
            let message = format!("once {address} is off, a null goes to {}", names.join(", "));
            Finding::at(Code::NULL_WHEN_OFF, first.file, first.span, message)
                .help("where that argument is required, run add-count on that block too")
        });
        let import = index.references_to(address).find(|reference| reference.usage == Usage::Import).map(|import| {
            let message = format!("once {address} is off, this `import` block has no target");
            Finding::at(Code::NULL_WHEN_OFF, import.file, import.span, message)
                .help("delete it before you switch the block off")
        });
        receiver.into_iter().chain(import).collect()
    }
}

/// The list that holds nothing but this reference, and so can be empty while the block is off.
fn only_item(reference: &Reference, outward: &[&Expr]) -> Option<Span> {
    let list = outward.get(1).filter(|list| matches!(list.kind, ExprKind::Tuple(items) if items.len() == 1))?;
    let is_indexed = outward.get(2).is_some_and(|outer| matches!(outer.kind, ExprKind::Traversal(..)));
    (!is_indexed && reference.file.is_native() && reference.file.comments_in(list.span).is_empty()).then_some(list.span)
}
