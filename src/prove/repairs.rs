//! A repair changes behaviour on purpose, and only as far as its exceptions say.

use foldhash::HashSet;

use super::Cause;
use super::equality::{Comparison, Json};
use super::pass::Pass;
use crate::eval::Value;
use crate::model::{Address, Exception, Kind, Leeway};
use crate::syntax::FileName;

impl<'a> Pass<'_, 'a> {
    pub fn check_repairs(&self) {
        self.compare_excepted_json();
        let mut seen = HashSet::default();
        for exception in self.prover.exceptions() {
            if let Exception::File(name) = exception
                && seen.insert(name.as_str())
            {
                self.compare_file(name);
            }
        }
    }

    /// Where only the layout of JSON may differ, its meaning may not.
    fn compare_excepted_json(&self) {
        let (old, new) = (self.old.root(), self.new.root());
        for exception in self.prover.exceptions() {
            let Exception::Argument { address, name, leeway: Leeway::JsonLayout } = exception else { continue };
            let Some(declared) = Address::parse(address).and_then(|address| new.declaration(address)) else { continue };
            let written = |frame: &'a crate::eval::Frame<'a>| match declared.address.kind {
                Kind::Local | Kind::Output | Kind::Provider => Vec::from_iter(
                    frame.argument(declared.address, name).map(|(file, expr)| frame.evaluate(file, expr)),
                ),
                _ => frame
                    .instances(declared.address)
                    .iter()
                    .filter_map(|instance| instance.written_argument(name))
                    .collect(),
            };
            self.expect_equal(
                &Comparison::new(Json::Anywhere),
                [&Value::tuple(written(old)), &Value::tuple(written(new)), &Value::bool(true)],
                |mismatch| {
                    self.report(address, Some(name), self.site_in(&declared, Some(name)), mismatch.cause());
                },
            );
        }
    }

    fn compare_file(&self, name: &FileName) {
        let [old, new] = [self.prover.before, self.prover.after]
            .map(|model| model.workspace.read(&model.locate(name.as_str().as_ref())).unwrap_or_default());
        if !words(&old).eq(words(&new)) {
            self.report(name, None, None, Cause::BeyondRepair);
        }
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
