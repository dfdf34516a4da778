//! Writes `moved` blocks, and knows when the engines would not take them.

use std::collections::HashSet;

use super::{Code, Context, Finding, last_line_end};
use crate::index::{Declaration, Requirement, Surroundings, Target};
use crate::syntax::{File, FileName};
use crate::text::{Edit, Span};

#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub from: String,
    pub to: String,
}

/// Declines if a `required_version` rules `moved` blocks out. Returns a caveat if one merely
/// allows a release without them.
pub(crate) fn check_movable(context: &Context) -> Result<Option<Finding>, Finding> {
    const MESSAGE: &str = "`moved` blocks need Terraform 1.1, which this `required_version` rules out";
    const HELP: &str = "upgrade to Terraform 1.1 or later and raise the constraint";
    let requirements = Requirement::all(context.index.module);
    if let Some(old) = requirements.iter().find(|it| !it.allows_at_least(Surroundings::MOVED_SINCE)) {
        return Err(Finding::at(Code::OLD_TERRAFORM, old.file, old.attribute.span, MESSAGE).help(HELP));
    }
    if let Some(site) = &context.environment.surroundings().outdated_caller {
        return Err(Finding::elsewhere(Code::OLD_TERRAFORM, site, format!("{MESSAGE} in a caller")).help(HELP));
    }
    let all_allow = requirements.iter().all(|it| it.allows_older_than(Surroundings::MOVED_SINCE));
    Ok(requirements.first().filter(|_| all_allow).map(|loose| {
        let message = "`moved` blocks need Terraform 1.1, and this allows older releases";
        Finding::at(Code::ALLOWS_OLD_TERRAFORM, loose.file, loose.attribute.span, message).help("require \">= 1.1\"")
    }))
}

/// Appends the moves of a block to the file that is asked for, else to the module's `moved.tf`,
/// else to the block's own. A new file is never made unasked, because `git commit -a` would leave
/// it out, and a rewrite without its moves destroys infrastructure.
pub(crate) fn write_moves(
    context: &Context,
    block: &Declaration,
    asked: Option<&FileName>,
    moves: &[Move],
) -> Result<Vec<(FileName, Edit)>, Finding> {
    check_conflicts(context, moves)?;
    let name = moved_file(context, block, asked)?;
    let file = context.index.module.file(&name);
    let text = file.map_or("", File::text);
    let style = context.style(file.filter(|file| file.text().contains('\n')).unwrap_or(block.file));
    let indent = style.indent;
    let blocks =
        moves.iter().map(|Move { from, to }| format!("\n\nmoved {{\n{indent}from = {from}\n{indent}to   = {to}\n}}"));
    Ok(vec![(
        name,
        Edit::new(Span::empty(last_line_end(text, text.len())), style.end_lines(&blocks.collect::<String>())),
    )])
}

/// Declines moves that an earlier `moved` or `removed` block would make ambiguous.
fn check_conflicts(context: &Context, moves: &[Move]) -> Result<(), Finding> {
    let (sources, targets): (HashSet<_>, HashSet<_>) = moves.iter().map(|it| (&it.from, &it.to)).unzip();
    for statement in context.index.statements.iter().filter(|it| it.block.kind != "import") {
        let [from, to] = [&statement.from, &statement.to].map(|end| end.as_ref().and_then(Target::written));
        let clash =
            from.filter(|it| sources.contains(it) || targets.contains(it)).or(to.filter(|it| targets.contains(it)));
        if let Some(address) = clash {
            let message =
                format!("this block already says where {address} goes or comes from, so a second would be ambiguous");
            return Err(Finding::at(Code::MOVED_CONFLICT, statement.file, statement.block.header(), message)
                .help("delete it once every state has been through it"));
        }
    }
    Ok(())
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
    let is_usual = |name: &&FileName| name.stem() == "moved" && check(name, &[]).is_ok();
    let name = module.files().map(|file| &file.name).find(is_usual).unwrap_or(&home.name);
    check(name, &[&home.name]).map(|()| name.clone())
}
