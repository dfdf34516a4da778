//! Facts about the modules that call a module, and about those that it calls.
//!
//! Facts cross module borders and trees do not: a neighbour is parsed, summed up and dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Address, Callee, Declaration, Graph, Index, Inheritance, Kind, Requirement, Version};
use crate::syntax::{Attribute, File, Module};
use crate::text::{Excerpt, Span};

/// The modules around the one being rewritten. A module is known by its folder.
pub(crate) trait Repository {
    /// `None` if the module cannot be read.
    fn load(&self, folder: &Path) -> Option<Module>;
    /// The folder of the module that a call in `folder` names: a local one, or one that `init` has
    /// downloaded.
    fn resolve(&self, folder: &Path, call: &Declaration) -> Option<PathBuf>;
    /// Every module that calls this one, and perhaps some that do not.
    fn possible_callers(&self, folder: &Path) -> Vec<PathBuf>;
    /// The test files that may run this module.
    fn tests(&self, folder: &Path) -> Vec<TestFile>;
}

#[derive(Clone, Debug)]
pub(crate) struct TestFile {
    pub path: PathBuf,
    pub text: Arc<str>,
}

/// A line in another module.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub path: PathBuf,
    pub excerpt: Excerpt,
}

impl Site {
    pub(super) fn new(folder: &Path, file: &File, span: Span) -> Site {
        Site { path: folder.join(file.name.as_str()), excerpt: file.excerpt(span) }
    }
}

/// What the rest of the repository does with a module, through callers at any depth.
#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    /// Each caller's folder, with the chains of call names that lead from there to here.
    pub callers: BTreeMap<PathBuf, Vec<Vec<String>>>,
    /// The variables to which a caller may pass a sensitive value.
    pub sensitive_inputs: BTreeSet<String>,
    pub feedback: Vec<Feedback>,
    /// The outputs that a create-before-destroy resource may depend on.
    pub outputs_created_first: BTreeSet<String>,
    pub claims: Vec<Claim>,
    /// Those that may run the module itself, then those of its callers.
    pub tests: Vec<TestFile>,
    pub direct_tests: usize,
    /// A caller's `required_version` that rules out `moved` blocks.
    pub outdated_caller: Option<Site>,
}

/// A caller computes one of the module's inputs from one of its outputs.
#[derive(Debug)]
pub(crate) struct Feedback {
    input: Input,
    output: String,
    pub call: Site,
}

#[derive(Debug)]
enum Input {
    Variable(String),
    Provider { name: String, alias: String },
}

/// A caller's `import`, `moved` or `removed` block that names an address inside the module.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    /// Empty, unless the address lies in a module that this one calls.
    calls: Vec<String>,
    address: String,
    /// The block's keyword.
    pub kind: String,
    pub site: Site,
}

impl Feedback {
    pub fn edge(&self) -> (Address<'_>, Address<'_>) {
        let input = match &self.input {
            Input::Variable(name) => Address::untyped(Kind::Variable, name),
            Input::Provider { name, alias } => Address { kind: Kind::Provider, type_name: name, name: alias },
        };
        (input, Address::untyped(Kind::Output, &self.output))
    }
}

impl Surroundings {
    /// The first release that understands `moved` blocks.
    pub const MOVED_SINCE: Version = [1, 1, 0];

    /// The module's graph with the edges that its callers add.
    pub fn graph<'a>(&'a self, index: &Index<'a>) -> Graph<'a> {
        let mut graph = index.graph.clone();
        self.feedback.iter().map(Feedback::edge).for_each(|(input, output)| graph.add(input, output));
        for output in index.declarations.iter().filter(|it| it.address.kind == Kind::Output) {
            graph.add(Address::untyped(Kind::Output, EVERY_OUTPUT), output.address);
        }
        graph
    }

    pub fn claims_on(&self, address: Address) -> impl Iterator<Item = &Claim> {
        let address = address.to_string();
        self.claims.iter().filter(move |claim| claim.calls.is_empty() && claim.address == address)
    }

    /// The claims on what lies inside one of the module's own calls.
    pub fn claims_inside(&self, call: &str) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(move |claim| claim.calls.first().is_some_and(|it| it == call))
    }
}

/// Works the facts out on demand and remembers them.
pub(crate) struct Neighbours<R> {
    pub repository: R,
    surroundings: Memo<Surroundings>,
    callees: Memo<Option<Arc<Callee>>>,
}

type Memo<T> = Mutex<HashMap<PathBuf, Arc<T>>>;

/// `visiting` guards against modules that call each other, which no engine accepts.
fn remembered<T: Default>(
    memo: &Memo<T>,
    folder: &Path,
    visiting: &[&Path],
    work: impl FnOnce(&[&Path]) -> T,
) -> Arc<T> {
    let memo = || memo.lock().expect("nothing panics while it holds the lock");
    if visiting.contains(&folder) {
        return Arc::default();
    }
    let known = memo().get(folder).cloned();
    known.unwrap_or_else(|| {
        let facts = Arc::new(work(&[visiting, &[folder]].concat()));
        memo().insert(folder.to_owned(), facts.clone());
        facts
    })
}

impl<R: Repository> Neighbours<R> {
    pub fn new(repository: R) -> Self {
        Neighbours { repository, surroundings: Memo::default(), callees: Memo::default() }
    }

    pub fn callee(&self, folder: &Path, call: &Declaration) -> Option<Arc<Callee>> {
        self.callee_below(folder, call, &[])
    }

    pub fn surroundings(&self, folder: &Path) -> Arc<Surroundings> {
        self.surroundings_above(folder, &[])
    }

    fn callee_below(&self, caller: &Path, call: &Declaration, visiting: &[&Path]) -> Option<Arc<Callee>> {
        let folder = self.repository.resolve(caller, call)?;
        let facts = remembered(&self.callees, &folder, visiting, |visiting| {
            let module = self.repository.load(&folder)?;
            let callees = |call: &Declaration| self.callee_below(&folder, call, visiting);
            Some(Arc::new(Callee::new(&folder, &Index::new(&module), &callees)))
        });
        (*facts).clone()
    }

    fn surroundings_above(&self, folder: &Path, visiting: &[&Path]) -> Arc<Surroundings> {
        remembered(&self.surroundings, folder, visiting, |visiting| {
            let tests = self.repository.tests(folder);
            let mut facts = Surroundings { direct_tests: tests.len(), tests, ..Surroundings::default() };
            for caller in self.repository.possible_callers(folder) {
                if let Some(module) = self.repository.load(&caller) {
                    self.learn_from(&caller, &Index::new(&module), folder, visiting, &mut facts);
                }
            }
            facts
        })
    }

    fn learn_from(&self, folder: &Path, index: &Index, called: &Path, visiting: &[&Path], facts: &mut Surroundings) {
        let is_ours = |call: &&Declaration| self.repository.resolve(folder, call).is_some_and(|it| it == called);
        let calls: Vec<_> = index.declared(Kind::Module).filter(is_ours).collect();
        if calls.is_empty() {
            return;
        }
        let above = self.surroundings_above(folder, visiting);
        let graph = above.graph(index);
        let outputs = above.outputs_created_first.iter().map(String::as_str);
        let inheritance = Inheritance::new(index, &graph, outputs, &|call| self.callee(folder, call));
        let caller = Caller { folder, index, graph: &graph };

        facts.tests.extend(above.tests.iter().cloned());
        facts.outdated_caller =
            facts.outdated_caller.take().or(above.outdated_caller.clone()).or_else(|| caller.outdated());
        let claims = [caller.claims(), above.claims.clone()].concat();
        for call in calls {
            let here = (folder.to_owned(), vec![Vec::new()]);
            for (start, routes) in above.callers.clone().into_iter().chain([here]) {
                let longer = routes.into_iter().map(|route| [route, vec![call.address.name.to_owned()]].concat());
                facts.callers.entry(start).or_default().extend(longer);
            }
            let is_sensitive =
                |it: &&Attribute| index.sensitive_source(call.address, &it.value, &above.sensitive_inputs).is_some();
            facts.sensitive_inputs.extend(call.block.body.attributes().filter(is_sensitive).map(|it| it.name.clone()));
            let inside = claims.iter().filter(|claim| claim.calls.first().is_some_and(|it| it == call.address.name));
            facts.claims.extend(inside.map(|claim| Claim { calls: claim.calls[1..].to_vec(), ..claim.clone() }));
            facts.feedback.extend(caller.feedback(call));
            let readers = index.references_to(call.address).iter();
            let affected = readers.filter(|it| it.owner.is_some_and(|owner| inheritance.may_affect(owner)));
            facts.outputs_created_first.extend(affected.map(|it| it.output().unwrap_or(EVERY_OUTPUT).to_owned()));
        }
    }
}

struct Caller<'c, 'a> {
    folder: &'c Path,
    index: &'c Index<'a>,
    graph: &'c Graph<'a>,
}

impl<'a> Caller<'_, 'a> {
    fn site(&self, file: &File, span: Span) -> Site {
        Site::new(self.folder, file, span)
    }

    fn outdated(&self) -> Option<Site> {
        let all = Requirement::all(self.index.module);
        let requirement = all.iter().find(|it| !it.allows_at_least(Surroundings::MOVED_SINCE))?;
        Some(self.site(requirement.file, requirement.attribute.span))
    }

    fn claims(&self) -> Vec<Claim> {
        let claims = self.index.statements.iter().flat_map(|statement| {
            let ends = statement.from.iter().chain(&statement.to);
            ends.filter(|target| !target.calls.is_empty()).map(|target| Claim {
                calls: target.calls.iter().map(|&call| call.to_owned()).collect(),
                address: target.address.to_string(),
                kind: statement.block.kind.clone(),
                site: self.site(statement.file, statement.block.header()),
            })
        });
        claims.collect()
    }

    fn feedback(&self, call: &Declaration<'a>) -> Vec<Feedback> {
        let arguments = self.index.references_from(call.address).iter();
        let variables = arguments.map(|it| (Address::untyped(Kind::Variable, it.argument), it.target, Some(it)));
        let providers = self.index.providers_of(call).into_iter().map(|(inner, outer)| (inner, outer, None));
        let mut edges = BTreeSet::new();
        for (input, source, reference) in variables.chain(providers) {
            let upstream = self.graph.upstream([source], |address| address == call.address);
            let readers = self.index.references_to(call.address).iter();
            let indirect =
                readers.filter(|it| it.owner.is_some_and(|owner| owner != call.address && upstream.contains(&owner)));
            let direct = reference.filter(|it| it.target == call.address);
            edges.extend(indirect.chain(direct).map(|it| (input, it.output().unwrap_or(EVERY_OUTPUT))));
        }
        let feedback = edges.into_iter().map(|(input, output)| Feedback {
            input: match input.kind {
                Kind::Provider => Input::Provider { name: input.type_name.to_owned(), alias: input.name.to_owned() },
                _ => Input::Variable(input.name.to_owned()),
            },
            output: output.to_owned(),
            call: self.site(call.file, call.span),
        });
        feedback.collect()
    }
}

/// Stands for all outputs at once, where a caller uses the call as a whole.
const EVERY_OUTPUT: &str = "*";
