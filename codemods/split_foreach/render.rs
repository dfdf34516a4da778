//! Writes the blocks that leave, and what stays behind.

use foldhash::HashSet;

use super::checks;
use super::options::SplitForeach;
use crate::edit::{self, Code, Context, Destination, Finding, Move, Relocation, Rewrite, Summary, markers};
use crate::model::{Address, Collection, Declaration, Key, Kind, Reference};
use crate::syntax::{ExprKind, FileName, is_identifier, quote};
use crate::text::{Edit, Span, line_breaks, line_end};

pub(super) fn split<'a>(
    options: &SplitForeach,
    context: &Context<'a>,
    block: &Declaration<'a>,
) -> Result<Rewrite, Finding> {
    let (address, file, span) = (block.address, block.file, block.block.span);
    let (collection, leaving) = checks::leaving(context, block, &options.keys)?;
    let findings = Vec::from_iter(edit::check_movable(context, address)?);
    let is_whole = leaving.len() == collection.entries.len();
    let relocation = relocation(context, block, &collection, &leaving)?;
    let mut edits = relocation.retarget(context, &[&file.name], &|reference| {
        unfiltered(reference, &relocation)
            .map_or_else(|| relocation.as_object(reference, collection.guard), |edit| Ok(vec![edit]))
    })?;

    // A suppression above the block must cover each of the new ones.
    let above = file.gap_before(block.position).touching();
    let suppressions: Vec<_> = above
        .into_iter()
        .filter(|comment| markers::is_suppression(*comment))
        .map(|comment| comment.text.to_owned())
        .collect();
    let mut blocks = Vec::new();
    for &position in &leaving {
        let mut instance = edit::unroll_entry(context, block, &collection, position, collection.guard)?;
        if let Some(parent) = collection.parent {
            keep_waiting(context, block, parent, &mut instance.code);
        }
        let header = edit::header_named(block, &relocation.instances[position].1.name);
        let repeated = if is_whole && blocks.is_empty() { &[][..] } else { &suppressions };
        let comments: String = instance.comments.iter().chain(repeated).map(|comment| format!("{comment}\n")).collect();
        blocks.push(format!("{comments}{header}{}", &instance.code[block.block.header().len()..]));
    }
    let (code, style) = (blocks.join("\n\n"), context.style(file));
    let local = collection
        .local
        .filter(|&local| is_whole && collection.parent.is_none() && edit::is_private(context, local, &[address]));
    let old_lines = line_breaks(&file.text()[span]) + 1;
    let lines = if is_whole {
        let in_local = collection.definition.filter(|_| local.is_some());
        let comments = file.comments(span).chain(in_local.into_iter().flat_map(|span| collection.file.comments(span)));
        let unplaced: String = edit::unsaid(comments, &code).into_iter().map(|comment| comment + "\n").collect();
        edits.push((file.name.clone(), Edit::new(span, style.end_lines(&format!("{unplaced}{code}")))));
        edits.extend(edit::remove_locals(context, local.as_slice()));
        edits.extend(edit::hold(&collection).filter(|_| local.is_none()));
        (old_lines + in_local.map_or(0, |span| line_breaks(&collection.file.text()[span]) + 1), line_breaks(&code) + 1)
    } else {
        let end = file.gap_before(block.position + 1).trailing.last().map_or(span.end, |comment| comment.span.end);
        edits.push((
            file.name.clone(),
            Edit::new(Span::empty(line_end(file.text(), end)), style.end_lines(&format!("\n\n{code}"))),
        ));
        edits.extend(without_entries(&collection, &leaving));
        (0, 0)
    };
    let names: Vec<_> = leaving.iter().map(|&at| collection.entries[at].key.as_str()).collect();
    let summary = Summary {
        action: if is_whole {
            format!("split {address} into {} block{}", leaving.len(), if leaving.len() == 1 { "" } else { "s" })
        } else {
            format!("take {} out of {address}", names.join(", "))
        },
        subject: address.to_string(),
        chosen: vec![address.to_string()],
        moves: relocation.moves(),
        blocks: (1, leaving.len() + usize::from(!is_whole)),
        lines,
        ..Summary::default()
    };
    Rewrite { edits, findings, ..Rewrite::at(block, summary) }.with_moves(context, block, options.moved_file.as_ref())
}

/// Where only `for_each` named the parent, `depends_on` takes over the wait for it.
fn keep_waiting(context: &Context, block: &Declaration, parent: Address, code: &mut String) {
    let is_named = code.contains(&format!("{parent}["));
    if is_named || block.address.kind != Kind::Resource || block.value("depends_on").is_some() {
        return;
    }
    let (indent, body) =
        (context.style(block.file).of_block(block.file, block.block).indent, code[..code.len() - 1].trim_end());
    let gap = if body.ends_with('{') { "" } else { "\n" };
    *code = format!("{body}\n{gap}{indent}depends_on = [{parent}]\n}}");
}

/// A block is named after its key, with the old block's name in front where that will not do.
fn relocation<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    collection: &Collection,
    leaving: &[usize],
) -> Result<Relocation<'a>, Finding> {
    let (address, mut given, mut instances) = (block.address, HashSet::default(), Vec::new());
    for (position, entry) in collection.entries.iter().enumerate() {
        let old_key = Some(Key::Text(entry.key.clone()));
        if leaving.binary_search(&position).is_err() {
            instances.push((old_key.clone(), Destination { name: address.name.to_owned(), key: old_key }));
            continue;
        }
        let words: Vec<_> = entry
            .key
            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
            .filter(|word| !word.is_empty())
            .collect();
        let key = collection.guard.map(|_| Key::Number(0));
        let is_free = |name: &String| {
            let to = Destination { name: name.clone(), key: key.clone() }.address(address);
            let moved = Move { from: format!("{address}[{}]", quote(&entry.key)), to };
            let is_own = name == address.name && leaving.len() == collection.entries.len();
            is_identifier(name)
                && !given.contains(name)
                && (is_own || edit::is_free_for(context, Address { name, ..address }, &moved))
        };
        let name = [words.join("_"), format!("{}_{}", address.name, words.join("_"))]
            .into_iter()
            .find(is_free)
            .ok_or_else(|| {
                let message = format!("there is no free name for the instance {}", quote(&entry.key));
                Finding::at(Code::NAME_TAKEN, block.file, block.span, message)
                    .help("rename the block that has its name first")
            })?;
        given.insert(name.clone());
        instances.push((old_key, Destination { name, key }));
    }
    Ok(Relocation { address, instances })
}

/// `[for k, v in T.this : v.id if k == "a"]`, which a merge writes, is `T.a[*].id` again.
fn unfiltered(reference: &Reference, relocation: &Relocation) -> Option<Edit> {
    let text = reference.file.text();
    let start = text[..reference.span.start].strip_suffix("[for k, v in ")?.len();
    let (attributes, rest) = text[reference.span.end..].strip_prefix(" : v")?.split_once(" if k == ")?;
    let is_plain = attributes.is_empty() || attributes.strip_prefix('.')?.split('.').all(is_identifier);
    relocation.instances.iter().filter(|(_, to)| is_plain && to.key == Some(Key::Number(0))).find_map(|(key, to)| {
        let rest = rest
            .strip_prefix(&key.as_ref()?.to_string()[1..])
            .filter(|rest| attributes.is_empty() || !rest.starts_with(['[', '.']))?;
        let splat = if attributes.is_empty() { "" } else { "[*]" };
        Some(Edit::new(
            Span::new(start, text.len() - rest.len()),
            format!("{}{}{splat}{attributes}", edit::prefix(reference), to.name),
        ))
    })
}

fn without_entries(collection: &Collection, leaving: &[usize]) -> Vec<(FileName, Edit)> {
    let (file, literal) = (collection.file, collection.literal);
    if file.text()[literal.span].contains('\n') || !file.comments_in(literal.span).is_empty() {
        return leaving.iter().map(|&at| (file.name.clone(), Edit::new(collection.region(at), ""))).collect();
    }
    let kept = (0..collection.entries.len()).filter(|at| !leaving.contains(at)).filter_map(|at| literal.entry(at));
    let kept = kept.map(|span| &file.text()[span]).collect::<Vec<_>>().join(", ");
    let code = if matches!(literal.kind, ExprKind::Object(_)) { format!("{{ {kept} }}") } else { format!("[{kept}]") };
    vec![(file.name.clone(), Edit::new(literal.span, code))]
}
