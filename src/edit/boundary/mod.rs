//! Takes blocks into a called module. What they read of the rest becomes an input, and what the
//! rest reads of them an output.

mod declare;
mod describe;
mod entries;
mod files;
mod guards;
mod loops;
mod members;
mod names;
mod narrow;
mod optional;
mod parts;
mod paths;
mod port;
mod prose;
mod providers;
mod purpose;
mod receiver;
mod results;
mod side;
mod stems;
mod switches;
mod typing;
mod uses;
mod values;
mod waits;
mod words;

pub(crate) use declare::block;
pub(crate) use files::{add_to_files, home_of};
pub(crate) use members::{Members, check_liftable, has_or_gave, keys_to_move, select};
pub(crate) use paths::module_paths;
pub(crate) use providers::{check_unkeyed, provider_name, providers_argument, rename_providers};
pub(crate) use receiver::Receiver;
pub(crate) use typing::constraint;
pub(crate) use uses::is_always_taken_as;
pub(crate) use values::evaluate;

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Code, Context, Extension, Finding, Rewrite, Summary, check_movable, moved::quoted_type};
use crate::eval::Frame;
use crate::model::{Address, Declaration, Index, Kind, Reference, Usage, User, Way};
use crate::syntax::{FileName, quote};
use crate::text::Edit;
use crate::workspace::is_local_source;
use crate::workspace::paths::{cleaned, relative};
use guards::Guards;
use side::Side;
use waits::Waits;

pub(crate) const RUN_INIT: &str = "Run `terraform init` before the next plan, since the module calls have changed.";

/// What it takes for the members to mean in the receiver what they mean now.
pub(crate) struct Crossing {
    /// The name and the value of each of the call's new arguments.
    pub arguments: Vec<(String, String)>,
    /// A new call's `depends_on`, or nothing.
    pub waits: String,
    pub variables: Vec<String>,
    pub outputs: Vec<String>,
    /// Both within the members and outside them.
    pub edits: Vec<(FileName, Edit)>,
    pub notes: Vec<Finding>,
}

impl Crossing {
    /// The caller sees to the references from the members to the receiver's own call.
    pub fn new<'a>(context: &Context<'a>, members: &Members<'a>, receiver: &Receiver<'a>) -> Result<Self, Finding> {
        let (index, mut edits) = (context.index, Vec::new());
        let is_call = |address| receiver.existing.is_some_and(|(call, _)| call.address == address);
        let reads = members.all.iter().flat_map(|block| index.references_from(block.address));
        let mut inward: Vec<_> = reads
            .filter(|read| members.holds(read) && !members.has(read.target) && !is_call(read.target))
            .copied()
            .collect();
        let readers = members.all.iter().flat_map(|block| index.references_to(block.address));
        let (imports, mut outward): (Vec<Reference>, Vec<_>) =
            readers.filter(|read| !members.holds(read)).partition(|read| read.usage == Usage::Import);
        inward.iter().chain(&outward).try_for_each(|read| check_crosses(context, members, read))?;
        let requested: Vec<_> = members.named.iter().map(|block| &block.file.name).collect();
        outward.iter().chain(&imports).try_for_each(|read| context.check_editable(read.file, read.span, &requested))?;
        for import in imports {
            check_import(&import)?;
            let inside = format!("module.{}.{}", receiver.name, receiver.inside(import.target));
            edits.push((import.file.name.clone(), Edit::new(import.span, inside)));
        }

        let mut waits = Waits::take(context, members, receiver, [&mut inward, &mut outward]);
        edits.append(&mut waits.edits);
        let guards = Guards::new(context, &[&inward[..], &outward].concat());
        let mut taken = narrow::readings(context, &guards, &inward, Kind::Variable);
        switches::put_under_conditions(context, &guards, members, &mut taken);
        taken.append(&mut waits.inputs);
        let whole = taken.iter().filter(|(_, reading)| reading.port.passed().is_some());
        let passed: HashSet<_> = whole.map(|(read, _)| read.target).collect();
        let mut inputs = Side::new(context, &guards, taken, Kind::Variable);
        paths::callers_paths(&members.all, receiver.reused).into_iter().for_each(|path| inputs.add_path(path));
        let is_new = receiver.existing.is_none() && receiver.reused.is_none();
        let is_inside = |address: Address<'a>| {
            is_new && (members.has(address) || (address.kind == Kind::Variable && passed.contains(&address)))
        };
        let mut given =
            results::take_along(context, narrow::readings(context, &guards, &outward, Kind::Output), &is_inside);
        given.append(&mut waits.outputs);
        let outputs = Side::new(context, &guards, given, Kind::Output);
        let inputs = inputs.named(context, members, receiver, None);
        let outputs = outputs.named(context, members, receiver, Some(&inputs));
        let mut extensions = BTreeMap::<_, Extension>::new();
        for side in [&inputs, &outputs] {
            edits.extend(side.edits());
            side.waits().for_each(|(reader, port)| extensions.entry(reader).or_default().waits.push(port));
        }
        super::check_in_sight(context, &edits)?;
        for block in &members.all {
            check_unkeyed(block)?;
            let renamed =
                rename_providers(index, block, &receiver.providers, extensions.entry(block.address).or_default());
            let source = rebase_source(block, &index.module.folder, &receiver.folder)?;
            edits.extend(renamed.into_iter().chain(source).map(|edit| (block.file.name.clone(), edit)));
        }
        for (address, extension) in extensions {
            let Some(block) = index.setting(address, "depends_on").or(index.layers(address, None).next()) else {
                continue;
            };
            edits.extend(extension.checked(context, &block)?);
        }

        let indent = members.style(context).indent;
        let fresh = Vec::from_iter(inputs.fresh());
        let (variables, untyped) = declare::variables(context, members, &fresh);
        let deferrals = waits::wider_deferrals(context, members, inputs.awaited().chain(outputs.awaited()))?;
        Ok(Crossing {
            arguments: fresh.iter().map(|&(name, port)| (name.to_owned(), port.code.clone())).collect(),
            waits: waits.argument(),
            variables,
            outputs: outputs.fresh().map(|(name, port)| declare::output(context, indent, name, port)).collect(),
            edits,
            notes: deferrals.into_iter().chain(untyped).collect(),
        })
    }
}

impl<'a> Members<'a> {
    /// The rewrite with these edits and notes, and the members' `moved` blocks. `verb` starts its summary.
    pub fn rewrite(
        &self,
        context: &Context<'a>,
        verb: &str,
        receiver: &Receiver<'a>,
        edits: Vec<(FileName, Edit)>,
        mut findings: Vec<Finding>,
        moved_file: Option<&FileName>,
    ) -> Result<Rewrite, Finding> {
        let call = &receiver.name;
        let summary = Summary {
            action: format!("{verb} {} into module.{call}", several(&self.named)),
            subject: format!("module.{call}"),
            chosen: self.named.iter().map(|block| block.address.to_string()).collect(),
            moves: self.moves(context, receiver),
            ..Summary::default()
        };
        findings.extend(check_movable(context, self.first.address)?);
        if let Some(quoted) = context.quoted_type().filter(|_| !summary.moves.is_empty()) {
            return Err(quoted_type(Code::OLD_TERRAFORM, quoted));
        }
        let plainer_form = context.environment.forms.plainer();
        Rewrite { edits, findings, plainer_form, ..Rewrite::at(&self.first, summary) }.with_moves(
            context,
            &self.first,
            moved_file,
        )
    }
}

/// One line of a call for each name and value.
pub(crate) fn argument_lines(arguments: &[(String, String)]) -> Vec<String> {
    arguments.iter().map(|(name, value)| format!("{name} = {value}")).collect()
}

/// The one address, or how many there are.
pub(crate) fn several(blocks: &[Declaration]) -> String {
    match blocks {
        [only] => only.address.to_string(),
        _ => format!("{} blocks", blocks.len()),
    }
}

/// A path from one folder to another, as a `source` must spell it.
pub(crate) fn local_source(folder: &std::path::Path, from: &std::path::Path) -> String {
    match relative(folder, from) {
        way if way == ".." => "../".to_owned(),
        way if way.starts_with("../") => way,
        way => format!("./{way}"),
    }
}

/// Makes the local `source` of a call lead to the same module from another folder.
pub(crate) fn rebase_source(
    call: &Declaration,
    from: &std::path::Path,
    to: &std::path::Path,
) -> Result<Option<Edit>, Finding> {
    let Some(written) = call.value("source").filter(|_| call.address.kind == Kind::Module) else { return Ok(None) };
    let Some(source) = call.source() else {
        let message =
            format!("the source of {} is computed, and may be a path that starts at its module", call.address);
        return Err(
            Finding::at(Code::CANNOT_CROSS, call.file, written.span, message).help("spell the source out first")
        );
    };
    let rebased = || quote(&local_source(&cleaned(&from.join(&source)), to));
    Ok(is_local_source(&source).then(|| Edit::new(written.span, rebased())))
}

fn check_crosses<'a>(context: &Context<'a>, members: &Members<'a>, read: &Reference<'a>) -> Result<(), Finding> {
    let decline =
        |code, message: String, help: String| Err(Finding::at(code, read.file, read.span, message).help(help));
    let (target, is_test) = (read.target, read.file.name.kind() != crate::syntax::FileKind::Configuration);
    let (inside, outside) = match read.owner {
        Some(owner) if members.has(owner) => (owner, target),
        owner => (target, owner.unwrap_or(target)),
    };
    match read.usage {
        _ if context.index.declarations_of(target).is_empty() => decline(
            Code::CANNOT_CROSS,
            format!("{target} is not declared, so it cannot be passed in"),
            "correct the reference first".to_owned(),
        ),
        Usage::Override | Usage::Dependency if is_test => decline(
            Code::TEST_FILE,
            format!("a test names {target} where no output can stand for it"),
            "take the address out of the test, run again, and put the new one in".to_owned(),
        ),
        Usage::Trigger => decline(
            Code::CANNOT_CROSS,
            format!(
                "`replace_triggered_by` can name only resources of its own module, and {outside} would stay behind"
            ),
            format!("add {outside} to --members, or leave {inside} out"),
        ),
        _ if target.kind == Kind::Action => decline(
            Code::CANNOT_CROSS,
            format!("{inside} triggers {target}, which only a resource of the same module can"),
            format!("leave {inside} out"),
        ),
        Usage::Value => super::check_is_value(read),
        _ => Ok(()),
    }
}

fn check_import(to: &Reference) -> Result<(), Finding> {
    let items = to.file.body().items;
    let block = items.get(items.partition_point(|item| item.span().end < to.span.end)).and_then(|item| item.as_block());
    match block.and_then(|import| import.body.attribute("provider")) {
        Some(provider) => Err(Finding::at(
            Code::CANNOT_CROSS,
            to.file,
            provider.span,
            "an `import` into a called module cannot name a provider",
        )
        .help("delete this argument, which the resource's own makes needless, or the whole block if it is applied")),
        None => Ok(()),
    }
}

/// The module behind a call, if that is a local one and the call has neither `count` nor `for_each`.
pub(crate) fn only_instance<'a>(context: &Context<'a>, call: &Declaration<'a>) -> Result<&'a Frame<'a>, Finding> {
    let address = call.address;
    let decline =
        |message: String, help: &str| Finding::at(Code::CANNOT_CROSS, call.file, call.span, message).help(help);
    context.check_replaceable(call, &[&call.file.name])?;
    check_unkeyed(call)?;
    if !call.source().is_some_and(|source| is_local_source(&source)) {
        return Err(decline(
            format!("the source of {address} is no local path"),
            "copy the module into the repository, and point `source` at the copy",
        ));
    } else if call.value("for_each").is_some() {
        return Err(decline(
            format!("{address} has an instance for each key"),
            &format!("give each key a call of its own with `tf-mod split-foreach {address}` first"),
        ));
    } else if call.value("count").is_some() || call.block.body.blocks_of("lifecycle").next().is_some() {
        return Err(decline(
            format!("{address} may have any number of instances"),
            "make it a call with exactly one first",
        ));
    }
    let frame = context.evaluator.home().instances(address).first().and_then(|instance| instance.callee());
    frame.ok_or_else(|| {
        decline(
            format!("the module behind {address} cannot be read"),
            "check its `source`, and run `terraform validate`",
        )
    })
}

/// The labels of all but this call that run its module.
pub(crate) fn other_users<'a>(
    context: &Context<'a>,
    call: &Declaration<'a>,
    callee: &'a Index<'a>,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let (home, call) = (context.index, call.address);
    let is_other = move |user: &&User<'a>| match user.call {
        Some((caller, other)) => !std::ptr::eq(caller, home) || other.address != call,
        None => match user.way {
            Way::Alone | Way::Shell => callee.has_backend(),
            Way::VariablesFile => user.is_certain,
            _ => true,
        },
    };
    context.model.users(callee).all.iter().filter(is_other).map(|user| user.label.as_str())
}
