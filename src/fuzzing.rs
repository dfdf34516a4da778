//! The whole pipeline in memory, for the fuzzer. A panic here is a bug.

use std::path::Path;
use std::sync::Arc;

use crate::codemods::count_to_foreach::CountToForeach;
use crate::codemods::merge_foreach::{MergeForeach, Selection};
use crate::codemods::rename::Rename;
use crate::codemods::split_foreach::SplitForeach;
use crate::codemods::{diagnose::Diagnose, fix_container_definitions::FixContainerDefinitions, jsonencode::Jsonencode};
use crate::codemods::{
    template_file::TemplateFile, type_variables::TypeVariables, unwrap_interpolation::UnwrapInterpolation,
};
use crate::engine;
use crate::index::{Address, Callee, Declaration, Index, Kind, Surroundings};
use crate::rewrite::{Codemod, Environment};
use crate::syntax::{File, FileName, Module};

/// `input` is the text of `main.tf`, and a line `--- NAME` starts another file.
pub fn run(input: &str) {
    let mut module = Module::default();
    for file in format!("main.tf\n{input}").split("\n--- ") {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        crate::syntax::check_agreement(text);
        match File::parse(FileName::new(name), format!("{text}\n").into()) {
            Ok(file) if !name.contains('/') => module.put(file),
            Ok(_) => return,
            Err(error) => {
                return drop(crate::text::Excerpt::new(&format!("{text}\n"), crate::text::Span::empty(error.offset)));
            }
        }
    }
    let merge =
        |selection| MergeForeach { selection, name: None, keys: Vec::new(), short_keys: false, moved_file: None };
    let split = SplitForeach { named: Vec::new(), keys: Vec::new(), moved_file: None };
    rewrite(&split, &rewrite(&merge(Selection::All), &module));
    rewrite(&merge(Selection::Runs), &module);
    let key = Some("name".to_owned());
    rewrite(
        &CountToForeach {
            named: Vec::new(),
            var_files: Vec::new(),
            key,
            set_by_environment: Vec::new(),
            moved_file: None,
        },
        &module,
    );
    rewrite(&UnwrapInterpolation { named: Vec::new() }, &module);
    rewrite(&TypeVariables { named: Vec::new(), inputs: Default::default() }, &module);
    rewrite(&Diagnose { inputs: Default::default() }, &module);
    rewrite(&Jsonencode(Default::default()), &module);
    rewrite(&FixContainerDefinitions(Default::default()), &rewrite(&TemplateFile(Default::default()), &module));
    let index = Index::new(&module);
    let renamed = index
        .declarations
        .get(input.len() % index.declarations.len().max(1))
        .filter(|it| it.address.kind != Kind::Provider);
    if let Some(old) =
        renamed.and_then(|it| it.address.to_string().parse().ok()).filter(crate::rewrite::Pattern::is_exact)
    {
        rewrite(&Rename { old, new: "renamed".to_owned(), moved_file: None }, &module);
    }
}

fn rewrite(codemod: &dyn Codemod, module: &Module) -> Module {
    let mut rewritten = module.clone();
    if codemod.needs(module).is_none() {
        return rewritten;
    }
    let outcome = engine::run(codemod, module, &Alone::default());
    for change in
        outcome.unwrap_or_else(|rejection| panic!("{} was rejected: {}", codemod.name(), rejection.reason)).changes
    {
        match change.after {
            Some(text) => rewritten.put(File::parse(change.name, text).expect("it was parsed to be proven")),
            None => rewritten.remove(&change.name),
        }
    }
    rewritten
}

/// A module with no neighbours, in which everything is allowed.
#[derive(Default)]
struct Alone(Surroundings);

impl Environment for Alone {
    fn path(&self) -> &str {
        "."
    }
    fn name_of(&self, _: &Path) -> Option<FileName> {
        None
    }
    fn is_chosen(&self, _: &FileName) -> bool {
        true
    }
    fn is_wanted(&self, _: Address) -> bool {
        true
    }
    fn allows_unsafe(&self) -> bool {
        true
    }
    fn is_excluded(&self, _: &FileName) -> bool {
        false
    }
    fn is_shared(&self, _: &FileName) -> bool {
        false
    }
    fn surroundings(&self) -> &Surroundings {
        &self.0
    }
    fn callee(&self, _: &Declaration) -> Option<Arc<Callee>> {
        None
    }
    fn wired_callee(&self, _: &Declaration) -> Option<Arc<Callee>> {
        None
    }
    fn called_module(&self, _: &str, _: &str) -> Option<Module> {
        None
    }
}

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let found = include_str!("../fuzz/found.txt").split("\n=====\n");
    assert!(found.inspect(|input| run(input)).count() > 1);
}
