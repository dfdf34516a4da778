//! Deletes data sources and provider aliases.

use foldhash::HashSet;

use super::deletion::{Deletion, Exemptions, check_deletable, delete};
use crate::edit::{Context, Finding, Removal};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{Block, Expr};

/// The types that write a file, run something, or fail on purpose.
const ACTING: [&str; 9] = [
    "archive_file",
    "assert_test",
    "aws_lambda_invocation",
    "external",
    "http",
    "local_command",
    "shell_script",
    "validation_error",
    "validation_warning",
];

/// `None` for one whose conditions are its use.
pub(super) fn data_source<'a>(context: &Context<'a>, data: &Declaration<'a>) -> Option<Result<Deletion, Finding>> {
    let (address, index) = (data.address, context.index);
    let is_in_check =
        !data.file.body().items[data.position].as_block().is_some_and(|top| std::ptr::eq(top, data.block));
    let reason = match () {
        () if index.declarations_of(address).iter().any(Declaration::has_conditions) => return None,
        () if is_in_check => Some(format!("nothing reads {address}, but its `check` block warns if it cannot be read")),
        () => ACTING
            .contains(&address.type_name)
            .then(|| format!("nothing reads {address}, but reading it has an effect")),
    };
    Some(check_deletable(context, data).map(|()| (delete(&[data], Removal::default()), reason)))
}

/// Only the state knows whether an object still needs its provider to be destroyed.
pub(super) fn aliases<'a>(context: &Context<'a>, kept: &Exemptions<'a, '_>) -> Vec<Result<Deletion, Finding>> {
    let index = context.index;
    let aliases = index.declared(Kind::Provider).filter(|provider| !provider.address.name.is_empty());
    let mut used = HashSet::default();
    for file in index.module.files().chain(index.module.companions()) {
        file.body().blocks().for_each(|block| add_named_providers(block, file.text(), &mut used));
    }
    // In a called module, an alias with no settings is what its callers pass a provider to.
    let is_proxy =
        |alias: &Declaration| alias.block.body.items.len() == 1 && !context.model.surroundings().callers.is_empty();
    let unused = aliases.filter(|alias| !used.contains(&alias.address) && index.is_first(alias) && kept.lacks(alias));
    let deletion = |alias: &Declaration<'a>| {
        let reason = format!("nothing uses {}, but an object in the state may need it to be destroyed", alias.address);
        context.check_replaceable(alias, &[]).map(|()| (delete(&[alias], Removal::default()), Some(reason)))
    };
    unused.filter(|alias| !is_proxy(alias)).map(deletion).collect()
}

/// Any block may name one: a resource, a call, an `import`, a query or a run of a test.
fn add_named_providers<'a>(block: &'a Block<'a>, text: &'a str, used: &mut HashSet<Address<'a>>) {
    let passed = block.body.value("providers").map(Expr::children).unwrap_or_default();
    let named = passed.into_iter().chain(block.body.value("provider"));
    used.extend(named.map(|name| Address::provider(name.unwrapped(text).keyword(text))));
    block.body.blocks().for_each(|nested| add_named_providers(nested, text, used));
}
