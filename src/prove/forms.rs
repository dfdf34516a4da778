//! What the engines take only in one form, however equal another spelling's value is.

use super::Fault;
use super::pass::Side;
use crate::eval::{Frame, needs_scope};
use crate::model::{Address, Declaration, Key, Kind, Statement, Target, Usage};
use crate::syntax::{Block, Expr, ExprKind, File, Item};
use crate::text::Span;

/// A fault that the code shows without any value, and the address or name that it is about.
pub(super) type Flaw<'a> = (Fault, String, &'a File, Span);

/// Those of every module that is looked into.
pub(super) fn malformed<'a>(side: &Side<'a>) -> Vec<Flaw<'a>> {
    let mut flaws = Vec::new();
    for frame in side.modules() {
        for (file, block) in frame.blocks().filter(|(file, _)| file.is_native()) {
            for (fault, item) in of_block(file, block) {
                flaws.push((fault, format!("`{}` of {}", item.name(), block.title()), file, item.span()));
            }
        }
        for statement in frame.index.statements.iter().filter(|statement| frame.reads(statement.file)) {
            let Statement { file, block, .. } = statement;
            flaws.extend(of_statement(frame, statement).map(|fault| (fault, block.title(), *file, block.header())));
        }
        let aliases = required_aliases(frame);
        for declared in side.compared(frame).filter(|declared| declared.address.kind != Kind::Local) {
            let mut add = |fault, about: Address| flaws.push((fault, about.to_string(), declared.file, declared.span));
            of_declaration(frame, &declared).into_iter().for_each(|fault| add(fault, declared.address));
            let named = frame.index.providers_of(&declared).into_iter().map(|(_, provider)| provider);
            named
                .filter(|named| {
                    !named.name.is_empty() && !aliases.contains(named) && frame.declaration(*named).is_none()
                })
                .for_each(|alias| add(Fault::UndeclaredAlias, alias));
        }
    }
    for (frame, call) in side.frames.iter().filter_map(|frame| Some((frame, frame.call?))) {
        for alias in required_aliases(frame) {
            if call.providers().iter().all(|(passed, _)| *passed != alias) {
                flaws.push((Fault::AliasNotPassed, alias.to_string(), call.declaration.file, call.declaration.span));
            }
        }
    }
    flaws
}

fn required_aliases<'a>(frame: &Frame<'a>) -> Vec<Address<'a>> {
    let lists = frame.required_providers().filter_map(|(file, _, entry)| {
        let aliases = entry.field(file.text(), "configuration_aliases")?.elements().iter();
        Some(aliases.map(|alias| Address::provider(alias.keyword(file.text()))))
    });
    lists.flatten().filter(|alias| !alias.name.is_empty()).collect()
}

fn of_block<'a>(file: &File, block: &'a Block<'a>) -> Vec<(Fault, &'a Item<'a>)> {
    let is_computed = |item: &Item| item.as_attribute().is_some_and(|argument| needs_scope(file, &argument.value));
    let mut found = Vec::new();
    for item in block.body.items {
        let inner = item.as_block().map_or(&[][..], |inner| inner.body.items);
        let computed = inner.iter().filter(|inner| is_computed(inner));
        let fault = match (block.kind, item.name()) {
            ("variable", "default" | "nullable")
            | ("variable" | "output", "description" | "sensitive" | "ephemeral" | "deprecated")
            | ("provider", "alias") => is_computed(item).then_some(Fault::NotConstant),
            ("variable", "type") => {
                item.as_attribute().filter(|kind| !is_type(&kind.value, file.text())).map(|_| Fault::InvalidType)
            }
            ("variable", "validation")
            | ("output", "value" | "depends_on" | "precondition")
            | ("moved", "from" | "to") => None,
            ("variable" | "output" | "moved", _) => Some(Fault::UnknownArgument),
            ("module", "source" | "version") => {
                (is_computed(item) && !file.name.is_tofu()).then_some(Fault::ComputedEarly)
            }
            ("module", _) => item.as_block().filter(|_| !file.name.is_tofu()).map(|_| Fault::UnknownArgument),
            ("terraform", "backend" | "cloud") if !file.name.is_tofu() => {
                found.extend(computed.map(|setting| (Fault::ComputedEarly, setting)));
                None
            }
            ("resource", "lifecycle" | "provisioner")
                if item.as_block().is_some_and(|inner| inner.kind == "dynamic") =>
            {
                Some(Fault::UnknownArgument)
            }
            ("resource", "lifecycle") => {
                let flags = computed.filter(|flag| matches!(flag.name(), "prevent_destroy" | "create_before_destroy"));
                found.extend(flags.map(|flag| (Fault::NotConstant, flag)));
                None
            }
            _ => None,
        };
        found.extend(fault.map(|fault| (fault, item)));
    }
    found
}

fn is_type(expr: &Expr, text: &str) -> bool {
    let is_field = |kind: &Expr| is_type(kind.as_call("optional").and_then(<[_]>::first).unwrap_or(kind), text);
    match expr.bare().kind {
        ExprKind::Variable => matches!(&text[expr.bare().span], "string" | "number" | "bool" | "any" | "list" | "map"),
        ExprKind::Call { name, arguments, .. } => match (name, arguments) {
            ("list" | "set" | "map", [element]) => is_type(element, text),
            ("tuple", [Expr { kind: ExprKind::Tuple(items), .. }]) => items.iter().all(|item| is_type(item, text)),
            ("object", [Expr { kind: ExprKind::Object(fields), .. }]) => fields.iter().all(|(_, kind)| is_field(kind)),
            _ => false,
        },
        _ => false,
    }
}

fn of_statement(frame: &Frame, Statement { block, from, to, .. }: &Statement) -> Option<Fault> {
    let is_call = |end: &Target| end.address.kind == Kind::Module;
    let is_spelled = |end: &Target| !end.has_unknown_key();
    let is_right = match (block.kind, from, to) {
        ("moved", Some(from), Some(to)) => is_spelled(from) && is_spelled(to) && is_call(from) == is_call(to),
        ("removed", Some(from), _) => from.key.is_none() && from.calls.iter().all(|call| call.key != Some(Key::Any)),
        ("import", ..) => return frame.call.map(|_| Fault::ImportInCallee),
        _ => false,
    };
    (!is_right).then_some(Fault::InvalidAddress)
}

fn of_declaration<'a>(frame: &Frame<'a>, declared: &Declaration<'a>) -> Option<Fault> {
    let (address, references) = (declared.address, || frame.index.references_from(declared.address).iter());
    let has = |argument| frame.argument(address, argument).is_some();
    let is_list = |value: &Expr| matches!(value.kind, ExprKind::Tuple(_));
    let mut awaited = references().filter(|read| read.usage == Usage::Dependency && !read.target.type_name.is_empty());
    Some(match () {
        () if address.is_reserved() || !declared.has_valid_name() => Fault::InvalidName,
        () if declared.file.name.is_override() && address.kind != Kind::Provider => Fault::NothingToOverride,
        () if has("count") && has("for_each") => Fault::CountAndForEach,
        () if address.kind == Kind::Module && has("version") && is_local_call(declared) => Fault::VersionOfLocalCall,
        () if declared.value("depends_on").is_some_and(|list| declared.file.is_native() && !is_list(list))
            || awaited.any(|read| read.tail.iter().any(|step| step.as_attribute().is_some())) =>
        {
            Fault::ComputedDependency
        }
        () if references().any(|read| read.usage == Usage::Trigger && read.target.kind != Kind::Resource) => {
            Fault::TriggerIsNoResource
        }
        () => return None,
    })
}

fn is_local_call(call: &Declaration) -> bool {
    call.source().is_some_and(|source| crate::workspace::is_local_source(&source))
}
