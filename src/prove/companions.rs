//! The tests, mocks, queries and imports that name a module's objects must go on naming them.

use std::collections::BTreeMap;

use super::Cause;
use super::equality::Comparison;
use super::pass::{Pass, Side};
use crate::eval::Value;
use crate::model::{Exception, Kind, Target};
use crate::syntax::{Block, File, FileKind};
use crate::text::{Edit, Edits, Span};
use crate::workspace::paths;

impl<'a> Pass<'_, 'a> {
    pub fn compare_companions(&self) {
        let (old, new) = (self.old.root(), self.new.root());
        let blocks = |file: &'a File| {
            file.body().blocks().filter(|block| !block.kind.starts_with("variable") && file.runs_own_module(block))
        };
        for file in old.index.module.companions() {
            let mut now = new
                .index
                .module
                .file(&file.name)
                .into_iter()
                .flat_map(|file| blocks(file).map(move |block| (file, block)));
            for block in blocks(file) {
                let (ours, theirs) = (
                    old.block(file, block),
                    now.next().map_or_else(Value::null, |(file, block)| new.block(file, block)),
                );
                self.expect_equal(&Comparison::exact(), [&ours, &theirs, &Value::bool(true)], |_| {
                    self.report(
                        format!("{} in {}", block.title(), file.name),
                        None,
                        self.site(file, block.header()),
                        Cause::Test,
                    );
                });
            }
        }
        self.compare_imports();
        for exception in self.prover.exceptions() {
            if let Exception::Renamed { kind: Kind::Output, old, new } = exception {
                self.compare_orchestration(old, new);
            }
        }
    }

    /// The files of Terragrunt and of Stacks must have the output's new name wherever they read it,
    /// and be otherwise as they were.
    fn compare_orchestration(&self, output: &str, new_name: &str) {
        let (before, after) = (self.prover.before, self.prover.after);
        let (reads, mut edits) = (before.output_reads(), BTreeMap::<_, Edits>::new());
        for read in reads.of(output).iter().filter(|read| read.is_certain) {
            let path = before.locate(read.file.name.as_str().as_ref());
            edits.entry(path).or_default().add(Edit::new(read.name, new_name));
        }
        for (path, edits) in edits.iter().filter(|(path, _)| paths::kind(path) == FileKind::Orchestration) {
            let (Ok(old), Ok(new)) = (before.file(path), after.file(path)) else { continue };
            if !edits.apply(old.text()).split_whitespace().eq(new.text().split_whitespace()) {
                self.report(after.name_of(path), None, self.site(new, Span::default()), Cause::Orchestration);
            }
        }
    }

    fn compare_imports(&self) {
        let moves = self.old.evaluator.settings.moves.as_ref().expect("the old side follows the moves");
        let now: foldhash::HashSet<_> = imports(&self.new).map(|(to, value, ..)| (to, value)).collect();
        for (to, value, file, block) in imports(&self.old) {
            let destination = moves.follow(to.clone());
            let is_kept = now.contains(&(destination.clone(), value.clone()))
                || now.iter().any(|(new, same)| *same == value && (to.has_unknown_key() || new.has_unknown_key()));
            if !is_kept && !self.is_applied(file, block) {
                self.report(to, None, self.site(file, block.header()), Cause::History);
            }
        }
    }
}

/// The module's own, and those of its callers, whose `id` means nothing here and goes by its text.
fn imports<'a>(side: &Side<'a>) -> impl Iterator<Item = (Target<'a>, Value, &'a File, &'a Block<'a>)> {
    let root = side.root();
    let target = |file: &'a File, block: &Block| Target::parse(block.body.value("to")?, file.text());
    let own = root.blocks().filter(|(_, block)| block.kind == "import");
    let own = own.filter_map(move |(file, block)| Some((target(file, block)?, root.block(file, block), file, block)));
    let outer = root.index.module.importers.iter().flat_map(move |importer| {
        let file = &importer.file;
        file.body().blocks_of("import").filter_map(move |block| {
            let mut to = target(file, block)
                .filter(|to| to.calls.iter().map(|call| call.name).take(importer.route.len()).eq(&importer.route))?;
            to.calls.drain(..importer.route.len());
            Some((
                to,
                Value::text(&block.body.value("id").map(|id| id.fingerprint(file.text())).unwrap_or_default()),
                file,
                block,
            ))
        })
    });
    own.chain(outer)
}
