//! A repair changes behaviour on purpose, and only as far as its exceptions say.

use foldhash::HashSet;

use super::Cause;
use super::equality::{Comparison, Json};
use super::pass::{Pass, Side};
use crate::eval::{Frame, Value};
use crate::model::{Address, Exception, Key, Kind, Leeway, Way};
use crate::syntax::FileName;

impl<'a> Pass<'_, 'a> {
    pub fn check_repairs(&self) {
        self.compare_excepted_json();
        let mut seen = Vec::new();
        for exception in self.prover.exceptions() {
            match exception {
                _ if seen.contains(&exception) => continue,
                Exception::Argument { address, name, leeway: Leeway::Words(_) } => self.compare_words(address, name),
                Exception::File(name) => self.compare_file(name),
                Exception::Selector { variable, collection, choices } => {
                    self.check_selector(Address::untyped(Kind::Variable, variable), choices);
                    self.check_lookup_map(collection, choices);
                }
                _ => continue,
            }
            seen.push(exception);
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

    fn compare_words(&self, address: &'a str, name: &str) {
        let Some(declared) = Address::parse(address).and_then(|address| self.new.root().declaration(address)) else {
            return;
        };
        let free = self.prover.exceptions().iter().flat_map(|exception| match exception {
            Exception::Argument { address: same, name: argument, leeway: Leeway::Words(texts) }
                if same == address && argument == name =>
            {
                &texts[..]
            }
            _ => &[],
        });
        let free: HashSet<_> = free.flat_map(|text| words(text)).collect();
        let [old, new] = [&self.old, &self.new].map(|side| {
            let items =
                side.root().index.items(declared.address, None).into_iter().filter(|(_, item)| item.name() == name);
            Vec::from_iter(items.map(|(file, item)| file.without_comments(item.span()))).join("\n")
        });
        let is_fixed = |word: &&str| !free.contains(word);
        if !words(&old).filter(is_fixed).eq(words(&new).filter(is_fixed)) {
            self.report(address, Some(name), self.site_in(&declared, Some(name)), Cause::BeyondRepair);
        }
    }

    fn compare_file(&self, name: &FileName) {
        let [old, new] = [self.prover.before, self.prover.after]
            .map(|model| model.workspace.read(&model.locate(name.as_str().as_ref())).unwrap_or_default());
        if !words(&old).eq(words(&new)) {
            self.report(name, None, None, Cause::BeyondRepair);
        }
    }

    /// Each run gives the variable the key of what it gave before, and the validations let just the keys pass.
    fn check_selector(&self, variable: Address<'a>, choices: &[(String, String)]) {
        let Some(declared) = self.new.root().declaration(variable) else { return };
        let report = |cause| self.report(variable, None, self.site_in(&declared, None), cause);
        let [old, new] = [&self.old, &self.new].map(|side| given_values(side, variable));
        let keyed = |value: &Value| {
            let choice = choices.iter().find(|(address, _)| value.as_text() == Some(address));
            choice.map_or_else(|| value.clone(), |(_, key)| Value::text(key))
        };
        for (run, value) in old.iter().filter(|(_, value)| value.is_known()) {
            if !new.iter().any(|(label, now)| {
                label == run && (*now == keyed(value) || now == value && is_computed(&self.old, variable))
            }) {
                report(Cause::Given { run: run.clone() });
            }
        }
        let [old, new] = [&self.old, &self.new].map(Side::root);
        if choices.iter().any(|(address, key)| !refuses(old, variable, address) && refuses(new, variable, key)) {
            report(Cause::Condition { is_new: true });
        } else if !refuses(new, variable, "(no choice)") {
            report(Cause::Condition { is_new: false });
        }
    }

    /// A map that is made for the choices holds each block under its key.
    fn check_lookup_map(&self, collection: &'a str, choices: &'a [(String, String)]) {
        let (old, new) = (self.old.root(), self.new.root());
        let Some(map) = Address::parse(collection).filter(|map| map.kind == Kind::Local) else { return };
        for (address, key) in choices {
            let Some(block) = Address::parse(address).filter(|block| old.declaration(*block).is_some()) else {
                continue;
            };
            let is_merged = old.instances(block).iter().any(|instance| instance.key == Some(Key::Text(key.clone())));
            if !is_merged && new.value(map).attribute(key) != old.value(block) {
                self.report(map, Some(key), None, Cause::BeyondRepair);
            }
        }
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The default, and what each run but the shell's gives, with a name for each.
fn given_values<'a>(side: &Side<'a>, variable: Address<'a>) -> Vec<(String, Value)> {
    let model = side.evaluator.model;
    let users = model.users(model.home()).all.iter().filter(|user| user.way != Way::Shell);
    let runs = users.flat_map(|user| side.evaluator.scenarios_of(model.home(), user));
    let given = runs.filter_map(|run| Some((run.label, run.frame.inputs.get(variable.name)?.clone())));
    given.chain(side.root().setting(variable, "default").map(|default| ("its default".to_owned(), default))).collect()
}

/// Whether something works the value out, which no repair rewrites.
fn is_computed<'a>(side: &Side<'a>, variable: Address<'a>) -> bool {
    let model = side.evaluator.model;
    model.users(model.home()).setters().any(|(_, setter)| {
        let text = setter.file.text();
        setter.assignments().into_iter().any(|given| &text[given.name] == variable.name && !given.value.is_constant())
    })
}

/// Whether a validation is sure to refuse the text.
fn refuses<'a>(module: &'a Frame<'a>, variable: Address<'a>, text: &str) -> bool {
    let input = module.value(variable);
    module.declaration(variable).is_some_and(|declared| {
        let mut conditions =
            declared.block.body.blocks_of("validation").filter_map(|rule| rule.body.value("condition"));
        conditions.any(|condition| {
            let holds = module.evaluate(declared.file, condition);
            holds.rewritten(&|part, _| (*part == input).then(|| Value::text(text))).is_false()
        })
    })
}
