//! What a module can do and its blocks alone cannot.

use super::inlining::Inlining;
use crate::edit::{Code, Finding, foreign_tests};
use crate::model::{Kind, Usage};
use crate::syntax::{FileKind, Readers};

impl Inlining<'_, '_> {
    pub(super) fn check(&self) -> Result<(), Finding> {
        let (context, call) = (self.context, self.call.address);
        self.check_files()?;
        self.check_conditions()?;
        if let Some(provider) = self
            .callee
            .declared(Kind::Provider)
            .find(|provider| provider.block.body.items.iter().any(|item| item.name() != "alias"))
        {
            let message = format!("{call} configures a provider of its own, which would then serve its caller too");
            return Err(Finding::at(Code::CANNOT_CROSS, provider.file, provider.span, message)
                .help("configure the provider in the caller, and pass it in"));
        }
        foreign_tests::check(context, call)?;
        for read in context.index.references_to(call) {
            if read.file.name.kind() != FileKind::Configuration && read.usage != Usage::Value {
                return Err(Finding::at(
                    Code::TEST_FILE,
                    read.file,
                    read.span,
                    format!("a test names {call}, which would be gone"),
                )
                .help("take the address out of the test, run again, and put the new one in"));
            } else if !read.file.is_native() && (read.usage != Usage::Value || read.output().is_none()) {
                return Err(Finding::at(
                    Code::JSON_FILE,
                    read.file,
                    read.span,
                    format!("a JSON file names {call} as a whole"),
                )
                .help("convert the file to native syntax"));
            }
            context.check_editable(read.file, read.span, &[&self.call.file.name])?;
        }
        Ok(())
    }

    /// Its blocks are copied as text into one file.
    fn check_files(&self) -> Result<(), Finding> {
        for (file, block) in self.callee.module.blocks().filter(|(_, block)| block.kind != "terraform") {
            let (code, fault, help) = match () {
                () if file.name.is_override() => {
                    (Code::OVERRIDDEN_BLOCK, "an override file", "fold the overrides into their blocks first")
                }
                () if self.callee.module.readers(&file.name) != Readers::Both => (
                    Code::TOFU_TWIN,
                    "a file that only one of Terraform and OpenTofu reads",
                    "move its blocks to a file that both read",
                ),
                () if !file.is_native() => (Code::JSON_FILE, "a file in JSON", "convert the file to native syntax"),
                () if block.kind == "import" => (
                    Code::CANNOT_CROSS,
                    "an `import` block, which only a root module obeys",
                    "delete it, or move it to the root module",
                ),
                () => continue,
            };
            return Err(
                Finding::at(code, file, block.header(), format!("{} has {fault}", self.call.address)).help(help)
            );
        }
        Ok(())
    }

    /// A validation or a precondition goes with its block, so it must hold whatever the inputs are,
    /// or be one that the caller makes too.
    fn check_conditions(&self) -> Result<(), Finding> {
        let home = self.context.evaluator.home();
        let checked_outside: Vec<_> = home
            .index
            .declared(Kind::Variable)
            .flat_map(|variable| {
                let conditions = variable.block.body.blocks().filter_map(|rule| rule.body.value("condition"));
                conditions.map(|condition| home.evaluate(variable.file, condition).unmarked().clone())
            })
            .collect();
        for owner in self.callee.declared(Kind::Variable).chain(self.callee.declared(Kind::Output)) {
            let holds = |condition| {
                let value = self.frame.evaluate(owner.file, condition);
                value.unmarked().is_true() || checked_outside.contains(value.unmarked())
            };
            if let Some(rule) = owner
                .block
                .body
                .blocks()
                .find(|rule| rule.body.value("condition").is_some_and(|condition| !holds(condition)))
            {
                let message = format!(
                    "this `{}` of {} would be lost, and the code does not show that it always holds",
                    rule.kind, owner.address
                );
                return Err(Finding::at(Code::LOST_CONDITION, owner.file, rule.header(), message)
                    .help("make it a `precondition` of a resource that uses the value, or delete it"));
            }
        }
        Ok(())
    }
}
