//! Which blocks go into a called module: those that the user names, and what only they read.

use foldhash::{HashMap, HashSet};

use super::paths::names_a_path;
use super::receiver::Receiver;
use super::words::words;
use super::{constraint, evaluate};
use crate::edit::layout::Style;
use crate::edit::{Code, Context, Finding, Move, Pattern, check_none_removed_inside, foreign_tests};
use crate::eval::Frame;
use crate::model::{Address, Declaration, IN_IMPORT, Index, Key, Kind, Reference, Target, providers};
use crate::syntax::{Block, Expr, Item, Step};
use crate::workspace::Survey;

pub(crate) struct Members<'a> {
    /// The first block that the user named.
    pub first: Declaration<'a>,
    pub named: Vec<Declaration<'a>>,
    /// With the locals and data sources that go along, in the order in which they will stand.
    pub all: Vec<Declaration<'a>>,
    addresses: HashSet<Address<'a>>,
}

/// The declarations that the patterns name, in source order. A wildcard takes in only the kinds
/// that pass `is_usual`, unless the pattern spells the kind out.
pub(crate) fn select<'a>(
    context: &Context<'a>,
    patterns: &[Pattern],
    is_usual: fn(Kind) -> bool,
) -> Vec<Declaration<'a>> {
    let is_named = |block: &&Declaration<'a>| {
        let is_taken = |pattern: &Pattern| {
            let spells_kind = || pattern.as_str().split('.').next() == block.address.to_string().split('.').next();
            pattern.is_exact() || ((is_usual(block.address.kind) || spells_kind()) && !context.is_ignored(block))
        };
        patterns.iter().any(|pattern| pattern.matches(block.address) && is_taken(pattern))
            && context.index.is_first(block)
            && context.environment.is_chosen(&block.file.name)
            && context.environment.is_wanted(block.address)
    };
    context.index.declarations.iter().filter(is_named).copied().collect()
}

/// Whether the module has what the pattern names, or shows that it went into the call.
pub(crate) fn has_or_gave(index: &Index, pattern: &Pattern, call: &str) -> bool {
    let went_in = |from: &Target, to: &Target| {
        from.local().is_some_and(|from| pattern.matches(from))
            && to.calls.first().is_some_and(|first| first.name == call)
    };
    let has_call = index.declared(Kind::Module).any(|declared| declared.address.name == call);
    let leaves_no_move = ["data.", "ephemeral.", "local."].iter().any(|kind| pattern.as_str().starts_with(kind));
    pattern.is_declared(index)
        || (has_call && leaves_no_move)
        || index
            .statements
            .iter()
            .any(|moved| moved.from.as_ref().zip(moved.to.as_ref()).is_some_and(|(from, to)| went_in(from, to)))
}

/// Declines a block that cannot be lifted out of its file by itself.
pub(crate) fn check_liftable<'a>(context: &Context<'a>, block: &Declaration<'a>) -> Result<(), Finding> {
    if block.file.body().items[block.position].span() != block.block.span {
        let message = format!("{} belongs to a `check` block", block.address);
        return Err(Finding::at(Code::CANNOT_CROSS, block.file, block.span, message).help("leave it out"));
    }
    context.check_replaceable(block, &[&block.file.name])
}

impl<'a> Members<'a> {
    /// `named` is not empty.
    pub fn new(context: &Context<'a>, named: Vec<Declaration<'a>>, receiver: &Receiver<'a>) -> Result<Self, Finding> {
        named.iter().try_for_each(|block| check_member(context, block, receiver))?;
        let first = *named.iter().find(|block| block.address.kind.has_state()).unwrap_or(&named[0]);
        let gathered = |staying: &HashSet<_>| Members::gathered(context, first, &named, receiver, staying);
        let mut members = gathered(&HashSet::default());
        let staying = members.better_as_inputs(context);
        if !staying.is_empty() {
            members = gathered(&staying);
        }
        members.leave_settings(context);
        let files: HashSet<_> = members.named.iter().map(|block| &block.file.name).collect();
        members.all.sort_by_key(|block| (files.contains(&block.file.name), &block.file.name, block.span));
        Ok(members)
    }

    /// With all that only they read, but for what is `staying`.
    fn gathered(
        context: &Context<'a>,
        first: Declaration<'a>,
        named: &[Declaration<'a>],
        receiver: &Receiver<'a>,
        staying: &HashSet<Address<'a>>,
    ) -> Self {
        let addresses = named.iter().map(|block| block.address).collect();
        let (mut members, mut next) = (Members { first, all: named.to_vec(), named: named.to_vec(), addresses }, 0);
        while let Some(&reader) = members.all.get(next) {
            next += 1;
            for read in context.index.references_from(reader.address) {
                if let [block] = context.index.declarations_of(read.target)
                    && !members.has(block.address)
                    && !staying.contains(&block.address)
                    && members.goes_along(context, block, receiver)
                {
                    members.addresses.insert(block.address);
                    members.all.push(*block);
                }
            }
        }
        members
    }

    /// The locals that would need rawer inputs than their own value is: a whole resource, a structure
    /// of no known type, or several values for one plain one. Also what belongs with its neighbours.
    fn better_as_inputs(&self, context: &Context<'a>) -> HashSet<Address<'a>> {
        let (index, home) = (context.index, context.evaluator.home());
        let mut readers = HashMap::<_, HashSet<_>>::default();
        for block in &self.all {
            for read in index.references_from(block.address).iter().filter(|read| !self.has(read.target)) {
                readers.entry(read.target).or_default().insert(block.address);
            }
        }
        let files: HashSet<_> = self.named.iter().map(|block| &block.file.name).collect();
        let is_better = |local: &&Declaration<'a>| {
            let Some(definition) = local.definition() else {
                let reads_no_member = index.references_from(local.address).iter().all(|read| !self.has(read.target));
                return reads_no_member && !files.contains(&local.file.name) && self.has_staying_twin(local);
            };
            let reads = index.references_from(local.address);
            let own: Vec<_> =
                reads.iter().filter(|read| readers.get(&read.target).is_some_and(|all| all.len() == 1)).collect();
            let is_untyped = |read: &&Reference<'a>| {
                read.target.kind != Kind::Variable
                    && constraint(&evaluate(context, &read.file.text()[read.whole()]).kind()).is_none()
            };
            let is_whole_block = |read: &&Reference<'a>| read.target.kind.is_repeatable() && read.tail.is_empty();
            let is_alias = reads.iter().any(|read| {
                (read.whole() == looked_up(&definition.value).span && !read.tail.is_empty())
                    && (read.target.kind != Kind::Variable || !own.is_empty())
            });
            let sources: HashSet<_> = own.iter().map(|read| read.target).collect();
            let is_plain = home.value(local.address).kind().is_primitive();
            let stands_apart = !files.contains(&local.file.name);
            let is_combined = sources.len() > 1 && sources.iter().any(|source| source.kind != Kind::Variable);
            !reads.iter().any(|read| self.has(read.target))
                && (is_alias
                    || (is_plain && stands_apart && self.has_staying_sibling(local))
                    || own.iter().any(is_whole_block)
                    || ((is_plain || stands_apart) && is_combined)
                    || ((is_plain || stands_apart) && own.iter().any(is_untyped)))
        };
        self.all[self.named.len()..].iter().filter(is_better).map(|local| local.address).collect()
    }

    /// As `is_test` has in the line of `is_production` above it, or `web_host` in that of `db_host`.
    fn has_staying_sibling(&self, local: &Declaration<'a>) -> bool {
        let items = local.block.body.items;
        let at = items.partition_point(|item| item.span().start < local.span.start);
        let own = words(local.address.name);
        let is_sibling = |item: &Item| {
            let theirs = words(item.name());
            theirs.first() == own.first() || theirs.last() == own.last()
        };
        in_row(items, at, is_sibling).any(|item| !self.has(Address::untyped(Kind::Local, item.name())))
    }

    /// As the lookup of `private_b` has in that of `private_a` above it.
    fn has_staying_twin(&self, data: &Declaration<'a>) -> bool {
        let address = |item: &'a Item<'a>| Address::of_block(item.as_block()?, data.file.text());
        let is_twin =
            |item| address(item).is_some_and(|other| Address { name: data.address.name, ..other } == data.address);
        let mut twins = in_row(data.file.body().items, data.position, is_twin).filter_map(address);
        !providers::only_computes(data.address.type_name) && twins.any(|other| !self.has(other))
    }

    /// New code looks like the blocks that it stands for, whatever the rest of their file does.
    pub fn style(&self, context: &Context<'a>) -> Style<'a> {
        context.style(self.first.file).of_block(self.first.file, self.first.block)
    }

    pub fn has(&self, address: Address<'a>) -> bool {
        self.addresses.contains(&address)
    }

    /// Whether the reference leaves with its block. An `import` block stays where it is.
    pub fn holds(&self, reference: &Reference<'a>) -> bool {
        reference.argument != IN_IMPORT && reference.owner.is_some_and(|owner| self.has(owner))
    }

    fn goes_along(&self, context: &Context<'a>, block: &Declaration<'a>, receiver: &Receiver<'a>) -> bool {
        let (address, reads) = (block.address, context.index.references_from(block.address));
        let stands_apart = || self.named.iter().all(|named| named.file.name != block.file.name);
        // Such a block would need more passed in than its own value is.
        let is_rooted = || {
            let waits = address.kind == Kind::Data && !providers::only_computes(address.type_name);
            let is_awaited =
                |read: &Reference| read.argument == "depends_on" || (waits && read.target.kind == Kind::Resource);
            let is_keyed_provider =
                block.value("provider").is_some_and(|provider| block.file.text()[provider.span].contains('['));
            // Where another configuration keeps its state is for the root module to know.
            address.type_name == "terraform_remote_state"
                || (stands_apart() && holds_settings(block))
                || is_keyed_provider
                || reads.iter().any(is_awaited)
                || names_a_path(block)
        };
        // One plain value that is made of what stays behind is a better input than its ingredients.
        let is_derived = || {
            address.kind == Kind::Local
                && reads.iter().any(|read| !matches!(read.target.kind, Kind::Variable | Kind::Local | Kind::Data))
                && context.evaluator.home().value(address).kind().is_primitive()
        };
        // Left behind, it would be an input that is fed from the module's own outputs.
        let is_made_inside = || {
            let is_ingredient = |kind: Kind| kind == Kind::Variable || !(kind.has_state() || stands_apart());
            reads.iter().any(|read| self.has(read.target))
                && reads.iter().all(|read| self.has(read.target) || is_ingredient(read.target.kind))
        };
        // The copies of a template should stay alike.
        let is_boilerplate = || {
            let (model, name, text) = (context.model, block.file.name.as_str(), block.file.text());
            let is_copy = |survey: &Survey| {
                let mut blocks = block.file.body().blocks();
                // The survey does not see a block of one line, so the others speak for it.
                let speaks = |other: &Block| other.span == block.block.span || !text[block.block.span].contains('\n');
                survey.is_copied(name, text)
                    || blocks.any(|other| speaks(other) && survey.is_from_template(name, &text[other.span]))
            };
            stands_apart() && model.workspace.surveys(model.folder()).next().is_some_and(is_copy)
        };
        matches!(address.kind, Kind::Local | Kind::Data)
            && (context.index.references_to(address).rev().all(|read| self.holds(read)) || is_made_inside())
            && (reads.iter().any(|read| self.has(read.target)) || !(is_rooted() || is_derived() || is_boilerplate()))
            && context.check_editable(block.file, block.span, &[]).is_ok()
            && check_member(context, block, receiver).is_ok()
    }

    /// A constant among constants that stay is a setting of the caller's, whoever reads it.
    fn leave_settings(&mut self, context: &Context<'a>) {
        let is_setting = |local: &&Declaration<'a>| {
            local.definition().is_some_and(|written| written.value.is_constant())
                && context.evaluator.home().value(local.address).kind().is_primitive()
        };
        let place = |local: &Declaration<'a>| (&local.file.name, local.position);
        let settings: Vec<_> = context.index.declared(Kind::Local).filter(is_setting).collect();
        let kept: HashSet<_> =
            settings.iter().filter(|local| !self.has(local.address)).map(|local| place(local)).collect();
        let named: HashSet<_> = self.named.iter().map(|block| block.address).collect();
        for local in settings.iter().filter(|local| kept.contains(&place(local)) && !named.contains(&local.address)) {
            self.addresses.remove(&local.address);
        }
        self.all.retain(|block| self.addresses.contains(&block.address));
    }

    /// The members' way into the call.
    pub(super) fn moves(&self, context: &Context<'a>, receiver: &Receiver<'a>) -> Vec<Move> {
        let stored = self.all.iter().map(|block| block.address).filter(|address| address.kind.has_state());
        let ends = stored.flat_map(|address| {
            keys_to_move(context.evaluator.home(), address).into_iter().map(move |key| Target {
                calls: Vec::new(),
                address,
                key,
            })
        });
        let inside = |end: Target<'a>| Target { address: receiver.inside(end.address), ..end };
        ends.map(|end| Move { from: end.to_string(), to: format!("module.{}.{}", receiver.name, inside(end)) })
            .collect()
    }
}

/// What `lookup` or `try` is given first, if all else that it is given is constant. Otherwise the expression itself.
fn looked_up<'e>(expr: &'e Expr<'e>) -> &'e Expr<'e> {
    match expr.as_call("lookup").or(expr.as_call("try")) {
        Some([first, rest @ ..]) if rest.iter().all(Expr::is_constant) => first,
        _ => expr,
    }
}

/// The nearest items that pass the test, and that nothing else parts from the one at a position.
fn in_row<'i, T>(items: &'i [T], at: usize, test: impl Fn(&'i T) -> bool + Copy) -> impl Iterator<Item = &'i T> {
    const REACH: usize = 8;
    let passes = move |item: &&'i T| test(item);
    items[..at].iter().rev().take(REACH).take_while(passes).chain(items[at + 1..].iter().take(REACH).take_while(passes))
}

/// Whether it has the caller's settings: from a file, picked by the workspace, or one row of a table.
fn holds_settings(local: &Declaration) -> bool {
    let text = local.file.text();
    let mut found = local.definition().and_then(|written| written.value.as_path(text)).is_some_and(|(root, steps)| {
        root == "local" && steps.last().and_then(Step::as_index).is_some_and(|key| !key.is_constant())
    });
    local.visit(&mut |place| {
        let decoded = ["jsondecode", "yamldecode"].iter().find_map(|name| place.expr.as_call(name)?.first());
        found |= decoded.and_then(|text| text.as_call("file")?.first()).is_some_and(|path| path.is_constant());
        let (_, steps) = place.expr.as_path(text).unwrap_or_default();
        found |= steps.iter().filter_map(Step::as_index).any(|key| key.is_path(text, "terraform", "workspace"));
        !found
    });
    found
}

fn check_member<'a>(context: &Context<'a>, block: &Declaration<'a>, receiver: &Receiver<'a>) -> Result<(), Finding> {
    let address = block.address;
    let decline =
        |code, message: String, help: &str| Err(Finding::at(code, block.file, block.span, message).help(help));
    if matches!(address.kind, Kind::Variable | Kind::Output | Kind::Provider | Kind::Action) {
        let message = format!("{address} cannot go into a called module");
        return decline(
            Code::CANNOT_CROSS,
            message,
            "leave it out; the variables, outputs and providers that the other blocks need are written for them",
        );
    }
    if let Some((_, callee)) = receiver.existing
        && (!callee.declarations_of(address).is_empty() || callee.statements_about(address).next().is_some())
    {
        let message = format!("module.{} has or once had its own {address}", receiver.name);
        return decline(Code::NAME_TAKEN, message, "give the block another name with `tf-mod rename` first");
    }
    if context.index.module.readers(&block.file.name) != crate::syntax::Readers::Both {
        let message = format!("only one of Terraform and OpenTofu reads {}", block.file.name);
        return decline(Code::TOFU_TWIN, message, "move the block to a file that both read");
    }
    check_liftable(context, block)?;
    check_none_removed_inside(context, address)?;
    foreign_tests::check(context, address)
}

/// One move with no key carries every instance. After `a` has moved to `a[0]`, a second move from
/// `a` would be ambiguous, and one for each key is not.
pub(crate) fn keys_to_move<'a>(module: &'a Frame<'a>, address: Address<'a>) -> Vec<Option<Key>> {
    let whole = Target { calls: Vec::new(), address, key: None };
    let has_moved = module.index.statements_about(address).any(|moved| moved.from.as_ref() == Some(&whole));
    let instances = if has_moved { module.instances(address) } else { &[] };
    match instances.is_empty() || instances.iter().any(|instance| instance.key == Some(Key::Any)) {
        true => vec![None],
        false => instances.iter().map(|instance| instance.key.clone()).collect(),
    }
}
