//! What a caller must know of a module that it calls.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Address, Declaration, Index, Inheritance, Kind, Site};
use crate::syntax::Readers;

#[derive(Debug, Default)]
pub(crate) struct Callee {
    /// Whether some resource in it is replaced create-before-destroy.
    pub creates_before_destroying: bool,
    /// The variables that such a resource depends on.
    pub inputs_created_first: HashSet<String>,
    /// Each variable's default, as written.
    pub defaults: HashMap<String, String>,
    /// The variables that are read before any instance exists, for the sake of a `source`.
    pub early_inputs: HashSet<String>,
    /// A `provider` block with settings, at any depth. Such a module cannot take `for_each`.
    pub provider_block: Option<Site>,
    /// For each output, the variables that it depends on.
    pub wiring: HashMap<String, HashSet<String>>,
}

/// Looks up the module behind a call. `None` if it cannot be read.
pub(crate) type Callees<'c> = &'c dyn Fn(&Declaration) -> Option<Arc<Callee>>;

impl Callee {
    pub(super) fn new(folder: &Path, index: &Index, callees: Callees) -> Self {
        let variables = |addresses: HashSet<Address>| -> HashSet<String> {
            addresses.into_iter().filter(|it| it.kind == Kind::Variable).map(|it| it.name.to_owned()).collect()
        };
        let affected = Inheritance::new(index, &index.graph, std::iter::empty(), callees).affected();
        let mut callee = Callee { creates_before_destroying: !affected.is_empty(), ..Callee::default() };
        callee.inputs_created_first = variables(affected);

        for declaration in &index.declarations {
            let (address, body, text) = (declaration.address, &declaration.block.body, declaration.file.text());
            match address.kind {
                Kind::Variable => {
                    callee.defaults.extend(default(index, address).map(|it| (address.name.to_owned(), it)));
                    let is_constant = body.value("const").is_some_and(|it| &text[it.span] == "true");
                    callee.early_inputs.extend(is_constant.then(|| address.name.to_owned()));
                }
                Kind::Output => {
                    callee
                        .wiring
                        .insert(address.name.to_owned(), variables(index.graph.upstream([address], |_| false)));
                }
                Kind::Provider if body.items.iter().any(|item| !matches!(item.name(), "alias" | "version")) => {
                    callee.provider_block = Some(Site::new(folder, declaration.file, declaration.span));
                }
                Kind::Module => {
                    let inner = callees(declaration).unwrap_or_default();
                    let is_early =
                        |name: &str| matches!(name, "source" | "version") || inner.early_inputs.contains(name);
                    let read = index.references_from(address).iter().filter(|it| is_early(it.argument));
                    callee.early_inputs.extend(variables(index.graph.upstream(read.map(|it| it.target), |_| false)));
                    callee.provider_block = callee.provider_block.take().or(inner.provider_block.clone());
                }
                _ => {}
            }
        }
        callee
    }
}

/// A variable's default as one engine and the other both read it, without its comments.
fn default<'a>(index: &Index<'a>, variable: Address<'a>) -> Option<String> {
    let declarations = index.declarations_of(variable).iter();
    let has_twin = declarations.clone().any(|it| index.module.readers(&it.file.name) != Readers::Both);
    let (file, value) = declarations
        .filter_map(|it| Some((it.file, it.value("default")?)))
        .max_by_key(|(file, _)| file.name.is_override())?;
    (file.is_native() && !has_twin).then(|| file.without_comments(value.span))
}
