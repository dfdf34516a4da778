//! Writes `moved` blocks, and knows when the engines would not take them.

use foldhash::HashSet;

use super::earlier_moves::Ends;
use super::{Code, Context, Finding, last_line_end};
use crate::model::{Address, Declaration, Kind, Requirement, Statement, Surroundings, Target};
use crate::syntax::{File, FileName};
use crate::text::{Edit, Span};

/// Two printed [`Target`]s, which outlive the files that they were read from.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub from: String,
    pub to: String,
}

impl Move {
    /// The declaration of this module that the old address is or lies in.
    pub fn source(&self) -> Option<Address<'_>> {
        Address::parse(Target::split_at_key(&self.from).0)
    }
}

/// Declines if a `required_version` rules `moved` blocks out. Returns a caveat if one merely
/// allows a release without them, or the syntax is that of one.
pub(crate) fn check_movable(context: &Context, block: Address) -> Result<Option<Finding>, Finding> {
    const MESSAGE: &str = "`moved` blocks need Terraform 1.1, which this `required_version` rules out";
    const HELP: &str = "upgrade to Terraform 1.1 or later and raise the constraint";
    if !block.kind.has_state() {
        return Ok(None);
    }
    let requirements = context.requirements();
    if let Some(old) = requirements.iter().find(|requirement| !requirement.allows_at_least(Surroundings::MOVED_SINCE)) {
        return Err(Finding::at(Code::OLD_TERRAFORM, old.file, old.attribute.span, MESSAGE).help(HELP));
    }
    if let Some(site) = &context.model.surroundings().outdated_caller {
        return Err(Finding::elsewhere(Code::OLD_TERRAFORM, site, format!("{MESSAGE} in a caller")).help(HELP));
    }
    let all_allow =
        requirements.iter().all(|requirement: &Requirement| requirement.allows_older_than(Surroundings::MOVED_SINCE));
    let loose = requirements.first().filter(|_| all_allow).map(|loose| {
        let message = "`moved` blocks need Terraform 1.1, and this allows older releases";
        Finding::at(Code::ALLOWS_OLD_TERRAFORM, loose.file, loose.attribute.span, message).help("require \">= 1.1\"")
    });
    Ok(loose.or_else(|| context.quoted_type().map(|quoted| quoted_type(Code::ALLOWS_OLD_TERRAFORM, quoted))))
}

pub(super) fn quoted_type(code: Code, (file, span): (&File, Span)) -> Finding {
    let message = "`moved` blocks need Terraform 1.1, which no longer takes a type in quotes";
    Finding::at(code, file, span, message).help("upgrade this module's syntax first: \"map\" becomes map(string)")
}

/// A `removed` block does not follow a module call to a new name, and then protects nothing.
pub(crate) fn check_none_removed_inside(context: &Context, call: Address) -> Result<(), Finding> {
    if call.kind != Kind::Module {
        return Ok(());
    }
    let message = format!("this names an object inside {call}; at a new address it would be destroyed, not forgotten");
    let help = "apply it, delete the `removed` block, and run again";
    if let Some(removed) =
        context.index.statements_inside(call.name).find(|statement| statement.block.kind == "removed")
    {
        return Err(Finding::at(Code::REMOVED_INSIDE, removed.file, removed.block.header(), message).help(help));
    }
    match context.model.surroundings().claims_inside(call.name).find(|claim| claim.kind == "removed") {
        Some(claim) => Err(Finding::elsewhere(Code::REMOVED_INSIDE, &claim.site, message).help(help)),
        None => Ok(()),
    }
}

/// Whether `moved` may lead to the block at `address`: the name is free, or the object had it once.
pub(crate) fn is_free_for(context: &Context, address: Address, moved: &Move) -> bool {
    is_free_for_all(context, address, std::slice::from_ref(moved))
}

/// As [`is_free_for`], for the instances of one block: all that ever left the address comes back.
pub(crate) fn is_free_for_all(context: &Context, address: Address, moves: &[Move]) -> bool {
    let history = History::new(context);
    let undone: HashSet<_> =
        moves.iter().filter_map(|moved| history.undone_by(moved)).map(std::ptr::from_ref).collect();
    if undone.is_empty() {
        return !context.is_taken(address);
    }
    let leaves = |statement: &&Statement| statement.from.as_ref().and_then(Target::local) == Some(address);
    !context.is_in_use(address)
        && context
            .index
            .statements
            .iter()
            .filter(leaves)
            .all(|statement| undone.contains(&std::ptr::from_ref(statement)))
}

/// Appends the moves of a block to the file that is asked for, else to the module's file of moves,
/// else to the block's own. A new file is never made unasked, because `git commit -a` would leave
/// it out, and a rewrite without its moves destroys infrastructure.
///
/// Also returns how many blocks are new. A move back to an earlier address takes the place of the
/// block that led away from it, since the two together would run in a circle.
pub(crate) fn write_moves(
    context: &Context,
    block: &Declaration,
    asked: Option<&FileName>,
    moves: &[Move],
) -> Result<(Vec<(FileName, Edit)>, usize), Finding> {
    let (history, mut edits, mut fresh) = (History::new(context), Vec::new(), Vec::new());
    for moved in moves {
        match history.undone_by(moved) {
            Some(earlier) => edits.extend(history.turn_round(context, earlier, moved)?),
            None => fresh.push(moved),
        }
    }
    history.check_conflicts(&fresh)?;
    if !fresh.is_empty() {
        let name = moved_file(context, block, asked)?;
        let file = context.index.module.file(&name);
        let text = file.map_or("", File::text);
        let style = context.style(file.filter(|file| file.text().contains('\n')).unwrap_or(block.file));
        let indent = style.indent;
        let mut blocks = String::with_capacity(fresh.len() * 192);
        for Move { from, to } in &fresh {
            blocks.extend(["\n\nmoved {\n", indent, "from = ", from, "\n", indent, "to   = ", to, "\n}"]);
        }
        edits.push((name, Edit::new(Span::empty(last_line_end(text, text.len())), style.end_lines(&blocks))));
    }
    Ok((edits, fresh.len()))
}

struct History<'h, 'a> {
    statements: &'h [Statement<'a>],
    ends: &'h Ends,
}

impl<'h, 'a> History<'h, 'a> {
    fn new(context: &'h Context<'a>) -> Self {
        History { statements: &context.index.statements, ends: context.ends() }
    }

    /// The block that once took the object away from where it is going now.
    fn undone_by(&self, moved: &Move) -> Option<&'h Statement<'a>> {
        let earlier = &self.statements[*self.ends.from.get(&moved.to)?];
        let destination = |from: &str| self.statements[*self.ends.from.get(from)?].to.as_ref().map(Target::to_string);
        let next = |at: &String| {
            destination(at).or_else(|| {
                let (block, key) = Some(Target::split_at_key(at)).filter(|(_, key)| !key.is_empty())?;
                Some(destination(block).filter(|address| !address.ends_with(']'))? + key)
            })
        };
        let mut route = std::iter::successors(next(&moved.to), next).take(self.statements.len());
        route.any(|at| at == moved.from).then_some(earlier)
    }

    /// What led to the old address now leads to where the object went from there.
    fn turn_round(
        &self,
        context: &Context,
        earlier: &Statement,
        moved: &Move,
    ) -> Result<Vec<(FileName, Edit)>, Finding> {
        let onward = earlier.to.as_ref().map(Target::to_string).unwrap_or_default();
        let incoming = self.ends.to.get(&moved.to).map(|&at| (&self.statements[at], "to", &onward));
        let ends = [(earlier, "from", &moved.from), (earlier, "to", &moved.to)].into_iter().chain(incoming);
        let edits = ends.filter_map(|(statement, end, address)| {
            Some((statement.file, statement.block.body.value(end)?.span, address))
        });
        edits
            .map(|(file, span, address)| {
                context.check_editable(file, span, &[]).map(|()| (file.name.clone(), Edit::new(span, address)))
            })
            .collect()
    }

    fn check_conflicts(&self, moves: &[&Move]) -> Result<(), Finding> {
        let leaving = moves.iter().flat_map(|other| [&other.from, &other.to]);
        let clashes = leaving.filter_map(|address| Some((*self.ends.from.get(address)?, address)));
        let clashes = clashes.chain(moves.iter().filter_map(|other| Some((*self.ends.to.get(&other.to)?, &other.to))));
        let Some((at, address)) = clashes.min() else { return Ok(()) };
        let message =
            format!("this block already says where {address} goes or comes from, so a second would be ambiguous");
        Err(Finding::at(Code::MOVED_CONFLICT, self.statements[at].file, self.statements[at].block.header(), message)
            .help("delete it once every state has been through it"))
    }
}

fn moved_file(context: &Context, block: &Declaration, asked: Option<&FileName>) -> Result<FileName, Finding> {
    let (module, home) = (context.index.module, block.file);
    let decline =
        |code, message| Err(Finding::at(code, home, block.span, message).help("choose another file with --moved-file"));
    let check = |name: &FileName, requested: &[&FileName]| {
        let hides_twin = module.file(name).is_none() && module.file(&name.twin()).is_some();
        match module.file(name) {
            _ if name.is_json() => decline(Code::JSON_FILE, format!("tf-mod adds no `moved` block to {name}")),
            _ if hides_twin || module.readers(name) != module.readers(&home.name) => decline(
                Code::TOFU_TWIN,
                format!("Terraform and OpenTofu would not read {name} and {} alike", home.name),
            ),
            Some(file) => context.check_editable(file, Span::default(), requested),
            None if context.environment.is_excluded(name) => {
                decline(Code::EXCLUDED_FILE, format!("{name} is excluded"))
            }
            None => Ok(()),
        }
    };
    if let Some(name) = asked {
        return check(name, &[name]).map(|()| name.clone());
    }
    let usual = context.moved_files().iter().copied().filter(|name| check(name, &[]).is_ok());
    // Of files named by date or by number, the last is the current one.
    let name = usual.max_by_key(|name| name.stem() == "moved").unwrap_or(&home.name);
    check(name, &[&home.name]).map(|()| name.clone())
}
