//! Everything in the repository that names a module's outputs: its callers, tests, Stacks and the
//! Terragrunt units that depend on it.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::output_flow::{Flow, Shape, Source};
use super::source::Lead;
use super::{Address, Declaration, Index, Kind, Model, TestFile};
use crate::syntax::{Block, Expr, ExprKind, File, Item};
use crate::text::Span;

#[derive(Default)]
pub(crate) struct OutputReads<'a> {
    by_name: HashMap<&'a str, Vec<OutputRead<'a>>>,
    /// The first place that passes all of the outputs on as one value, or fakes them with one.
    pub whole: Option<(&'a File, Span)>,
}

#[derive(Clone, Copy)]
pub(crate) struct OutputRead<'a> {
    pub file: &'a File,
    /// The output's name, inside its quotes if it has any.
    pub name: Span,
    /// `false` if it may mean the output of another module, or of a copy of this one.
    pub is_certain: bool,
}

impl<'a> Model<'a> {
    /// Those of the home module.
    pub fn output_reads(&'a self) -> OutputReads<'a> {
        let mut reads = OutputReads::default();
        for is_certain in [true, false] {
            let mut finder = Finder { model: self, reads: &mut reads, is_certain };
            finder.add_callers();
            finder.add_components();
            finder.add_dependencies();
            finder.add_tests();
        }
        reads
    }
}

impl<'a> OutputReads<'a> {
    pub fn of(&self, output: &str) -> &[OutputRead<'a>] {
        self.by_name.get(output).map_or(&[], Vec::as_slice)
    }
}

/// Finds either the certain reads or the others.
struct Finder<'a, 'r> {
    model: &'a Model<'a>,
    reads: &'r mut OutputReads<'a>,
    is_certain: bool,
}

impl<'a> Finder<'a, '_> {
    fn add(&mut self, file: &'a File, name: Span) {
        let read = OutputRead { file, name, is_certain: self.is_certain };
        self.reads.by_name.entry(&file.text()[name]).or_default().push(read);
    }

    fn follow(&mut self, file: &'a File, items: &'a [Item<'a>], source: Source) {
        let flow = Flow::through(file, items, source);
        flow.names.iter().for_each(|&name| self.add(file, name));
        self.reads.whole = self.reads.whole.or(flow.escape.map(|span| (file, span)));
    }

    /// An object whose keys are the outputs that it stands in for.
    fn add_fakes(&mut self, file: &'a File, fakes: &'a Expr<'a>) {
        match fakes.bare().kind {
            ExprKind::Object(entries) if entries.iter().all(|(key, _)| key.as_key(file.text()).is_some()) => {
                for (key, _) in entries {
                    let quote = usize::from(!matches!(key.kind, ExprKind::Key));
                    self.add(file, Span::new(key.span.start + quote, key.span.end - quote));
                }
            }
            _ => self.reads.whole = self.reads.whole.or(Some((file, fakes.span))),
        }
    }

    fn add_callers(&mut self) {
        let users = self.model.users(self.model.home()).all.iter().filter(|user| user.is_certain == self.is_certain);
        let calls: Vec<(&Index, Declaration)> = users.filter_map(|user| user.call).collect();
        for calls in calls.chunk_by(|left, right| std::ptr::eq(left.0, right.0)) {
            let shapes = calls.iter().map(|(_, call)| (call.address.name, Shape::of_block(call.block))).collect();
            for file in calls[0].0.module.files() {
                self.follow(file, file.body().items, &|names| block_among(&shapes, "module", names));
            }
        }
    }

    /// The files of one folder make a Stack.
    fn add_components(&mut self) {
        let (model, mut by_stack) = (self.model, std::collections::BTreeMap::<_, (Vec<_>, HashMap<_, _>)>::new());
        for &file in &model.users(model.home()).stack_files {
            let (files, shapes) = by_stack.entry(file.name.folder()).or_default();
            files.push(file);
            let base = model.workspace.resolve(&model.folder().join(file.name.folder()));
            for component in file.body().blocks_of("component") {
                let (Some(name), Some(source)) = (component.label(0), component.body.value("source")) else { continue };
                let lead = Lead::of(model.workspace, &base, source, file.text());
                if lead.may_reach(model.folder()) && matches!(lead, Lead::Exactly(_)) == self.is_certain {
                    shapes.insert(name, Shape::of_block(component));
                }
            }
        }
        for (files, shapes) in by_stack.values() {
            for file in files {
                self.follow(file, file.body().items, &|names| block_among(shapes, "component", names));
            }
        }
    }

    fn add_dependencies(&mut self) {
        let (model, is_certain) = (self.model, self.is_certain);
        let dependents = model.dependents();
        for &file in &dependents.files {
            let is_sought = |label: &str| dependents.certainty(file, label) == Some(is_certain);
            let source = |names: &[&str]| {
                let at = names.iter().position(|name| *name == "dependency")?;
                // An exposed `include` and `read_terragrunt_config` give another file's dependencies.
                let counts = match (at, names[0], names.get(at + 1)) {
                    (0, _, Some(label)) => is_sought(label),
                    (_, "include" | "local", Some(label)) => dependents.certainty_anywhere(label) == Some(is_certain),
                    _ => false,
                };
                let reads_outputs = names.get(at + 2).is_none_or(|part| *part == "outputs");
                (counts && reads_outputs).then_some((Shape::Outputs, names.len().min(at + 3)))
            };
            self.follow(file, file.body().items, &source);
            let blocks = file.body().blocks_of("dependency").filter(|block| block.label(0).is_some_and(is_sought));
            blocks.filter_map(|block| block.body.value("mock_outputs")).for_each(|mocks| self.add_fakes(file, mocks));
        }
    }

    fn add_tests(&mut self) {
        let model = self.model;
        for test in model.surroundings().tests.iter().filter_map(|path| model.test_file(path)) {
            let is_home = |folder: Option<PathBuf>| folder.as_deref() == Some(model.folder());
            let is_certain = self.is_certain;
            let holds = |block: &Block, test_of: &dyn Fn(&Path) -> bool| {
                let answers: Vec<_> = test.subjects(block).iter().map(|subject| test_of(subject)).collect();
                answers.contains(&true) && answers.contains(&false) != is_certain
            };
            let runs_home = |block: &Block| block.kind == "run" && holds(block, &|subject| subject == model.folder());
            let own_runs: HashSet<_> =
                test.file.body().blocks().filter(|block| runs_home(block)).filter_map(|run| run.label(0)).collect();
            for item in test.file.body().items {
                let Some(block) = item.as_block() else { continue };
                let source = |names: &[&str]| match *names {
                    ["output", ..] if runs_home(block) => Some((Shape::Outputs, 1)),
                    ["run", run, ..] if own_runs.contains(run) => Some((Shape::Outputs, 2)),
                    ["module", name, ..] => {
                        let (call, _) =
                            test.subjects(block).iter().find_map(|subject| call_of(&test, subject, name))?;
                        let leads_home = |subject: &Path| is_home(call_of(&test, subject, name).map(|(_, to)| to));
                        holds(block, &leads_home).then_some((Shape::of_block(call.block), 2))
                    }
                    _ => None,
                };
                self.follow(test.file, std::slice::from_ref(item), &source);
                for (fake, target) in test.targets(block) {
                    let Some(outputs) = fake.body.value("outputs") else { continue };
                    // A run of a module that lacks the target ignores the override.
                    let callees =
                        test.subjects(block).into_iter().filter_map(|subject| test.target_callee(&subject, target));
                    let answers: Vec<_> = callees.map(|callee| callee == model.folder()).collect();
                    if answers.contains(&true) && answers.contains(&false) != is_certain {
                        self.add_fakes(test.file, outputs);
                    }
                }
            }
        }
    }
}

/// For `module.NAME` or `component.NAME`.
fn block_among(shapes: &HashMap<&str, Shape>, keyword: &str, names: &[&str]) -> Option<(Shape, usize)> {
    Some((*shapes.get(names.get(1).filter(|_| names[0] == keyword)?)?, 2))
}

/// A call of the module in `subject`, and the folder that it leads to.
fn call_of<'a>(test: &TestFile<'a>, subject: &Path, name: &str) -> Option<(Declaration<'a>, PathBuf)> {
    let index = test.model.index(subject)?;
    let call = *index.declared(Kind::Module).find(|call| call.address.name == name)?;
    Some((call, test.callee(subject, Address::untyped(Kind::Module, call.address.name))?))
}
