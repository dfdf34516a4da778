//! What a caller must know of a module that it calls.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Address, Declaration, Graph, Index, Kind, Site, Usage, WHOLE_CALL};

#[derive(Debug, Default)]
pub(crate) struct Callee {
    pub folder: PathBuf,
    pub variables: HashSet<String>,
    /// The outputs that the code marks as sensitive, or computes from a variable so marked.
    pub sensitive_outputs: HashSet<String>,
    /// Whether it has a data source, at any depth, whose read the call's `depends_on` defers.
    pub has_data: bool,
    /// Whether it has one with a condition, which waits for everything upstream.
    pub has_checked_data: bool,
    /// Whether a `depends_on` in it makes a data source wait for resources in another module. The engines
    /// then count the changes in every instance of this one.
    pub waits_across_modules: bool,
    /// The variables that lead to a data source which looks at the world.
    pub inputs_read: HashSet<String>,
    /// Whether a resource in it changes in every plan.
    pub changes_every_plan: bool,
    /// Whether it calls a function that reads a file, at any depth.
    pub reads_files: bool,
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

impl<'a> Index<'a> {
    /// As `graph`, but a reference to one output of a call depends only on the inputs that the
    /// called module leads to that output.
    pub fn wired(&self, graph: &Graph<'a>, callees: Callees) -> Graph<'a> {
        let mut graph = graph.clone();
        for call in self.declared(Kind::Module).filter(|declared| self.declarations_of(declared.address).len() == 1) {
            let Some(callee) = callees(call) else { continue };
            for reference in self.references_to(call.address).filter(|reference| reference.usage == Usage::Value) {
                let (Some(owner), Some(output)) = (reference.owner, reference.output()) else { continue };
                let Some(inputs) = callee.wiring.get(output) else { continue };
                let port = Address { type_name: output, ..call.address };
                graph.redirect(owner, call.address, port);
                let reaches = |input: &str| inputs.contains(input) || WHOLE_CALL.contains(&input);
                let sources = self.references_from(call.address).iter().filter(|reference| reaches(reference.argument));
                let providers = self.providers_of(call).into_iter().map(|(_, provider)| provider);
                sources.map(|reference| reference.target).chain(providers).for_each(|source| graph.add(port, source));
            }
        }
        graph
    }
}
