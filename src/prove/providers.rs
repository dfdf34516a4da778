//! Provider configurations and versions, and the settings of the `terraform` block.

use std::collections::{BTreeMap, BTreeSet};

use super::Cause;
use super::equality::Comparison;
use super::pass::{Pass, Side};
use crate::eval::Value;
use crate::model::{Declaration, Exception, Kind, pin_as_minimum};

/// What one side says of one provider.
#[derive(Default)]
struct Provider<'a> {
    /// By what a resource that uses it gets as its provider.
    configurations: BTreeMap<Value, (Declaration<'a>, Value)>,
    versions: BTreeSet<String>,
    is_used: bool,
}

impl<'a> Pass<'_, 'a> {
    pub fn compare_providers(&self) {
        let [old, new] = [&self.old, &self.new].map(providers);
        let has_closed_call =
            self.new.instances.iter().any(|call| call.address().kind == Kind::Module && !call.is_opened());
        let (nothing, empty, always) = (Provider::default(), Value::body::<&str>([]), Value::bool(true));
        for source in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let [ours, theirs] = [&old, &new].map(|side| side.get(source).unwrap_or(&nothing));
            let is_dropped = |exception: &Exception| matches!(exception, Exception::Provider(name) if self.old.root().provider_source(name) == *source);
            let is_idle =
                !theirs.is_used && (!has_closed_call || self.prover.question.exceptions.all.iter().any(is_dropped));
            // `init` must still meet a new constraint on it, which no codemod has reason to add.
            if is_idle && (!self.prover.question.is_strict || theirs.versions.is_subset(&ours.versions)) {
                continue;
            }
            if ours.versions != theirs.versions {
                let shown = |side: &Provider| {
                    format!("\"{}\"", side.versions.iter().map(String::as_str).collect::<Vec<_>>().join(", "))
                };
                self.report(
                    format!("provider {source}"),
                    Some("version"),
                    None,
                    Cause::Setting { old: shown(ours), new: shown(theirs) },
                );
            }
            let added =
                theirs.configurations.iter().filter(|(identity, _)| !ours.configurations.contains_key(identity));
            for (identity, (declared, _)) in ours.configurations.iter().chain(added) {
                let [before, after] = [ours, theirs].map(|side| side.configurations.get(identity));
                // What uses an alias that is on one side only differs in its provider.
                if !declared.address.name.is_empty() && before.is_some() != after.is_some() && !self.is_named(declared)
                {
                    continue;
                }
                let settings =
                    [before, after].map(|configuration| configuration.map_or(&empty, |(_, settings)| settings));
                self.expect_equal(&Comparison::exact(), [settings[0], settings[1], &always], |mismatch| {
                    let (argument, declared) = (mismatch.argument(), after.map_or(declared, |(now, _)| now));
                    self.report(
                        declared.address,
                        argument.as_deref(),
                        self.site_in(declared, argument.as_deref()),
                        mismatch.cause(),
                    );
                });
            }
        }
        self.expect_equal(&Comparison::exact(), [&settings(&self.old), &settings(&self.new), &always], |mismatch| {
            self.report("the `terraform` block", mismatch.argument().as_deref(), None, mismatch.cause());
        });
    }

    /// Whether a block of the new root module names the configuration.
    fn is_named(&self, configuration: &Declaration<'a>) -> bool {
        let index = self.new.root().index;
        index
            .declarations
            .iter()
            .flat_map(|user| index.providers_of(user))
            .any(|(_, named)| named == configuration.address)
    }
}

/// By source address.
fn providers<'a>(side: &Side<'a>) -> BTreeMap<String, Provider<'a>> {
    let mut all = BTreeMap::<_, Provider>::new();
    for &frame in &side.frames {
        let mut used = BTreeSet::new();
        for declared in frame.declarations() {
            match declared.address.kind {
                Kind::Provider => {
                    let settings = frame.body(declared.address);
                    let provider = all.entry(frame.provider_source(declared.address.type_name)).or_default();
                    if frame.call.is_none() || !settings.parts().is_empty() {
                        provider.configurations.insert(frame.provider(declared.address), (declared, settings));
                    }
                }
                Kind::Module => {}
                _ => {
                    used.extend(frame.index.providers_of(&declared).into_iter().map(|(_, provider)| provider.type_name))
                }
            }
        }
        used.into_iter().for_each(|name| all.entry(frame.provider_source(name)).or_default().is_used = true);
        for (file, name, requirement) in frame.required_providers() {
            let version = requirement
                .field(file.text(), "version")
                .unwrap_or(requirement)
                .as_string(file.text())
                .unwrap_or_default();
            let constraints = version.split(',').map(|constraint| constraint.split_whitespace().collect::<String>());
            all.entry(frame.provider_source(name))
                .or_default()
                .versions
                .extend(constraints.filter(|constraint| !constraint.is_empty()));
        }
    }
    for Provider { versions, .. } in all.values_mut() {
        let implied: Vec<_> = versions.iter().filter_map(|constraint| pin_as_minimum(constraint)).collect();
        implied.iter().for_each(|minimum| _ = versions.remove(&minimum.replace(' ', "")));
    }
    all
}

/// The backend and the like. Which releases of the engine may run the module changes no plan.
fn settings(side: &Side) -> Value {
    let root = side.root();
    let mut blocks: Vec<_> = root.blocks().filter(|(_, block)| block.kind == "terraform").collect();
    blocks.sort_by_key(|(file, _)| file.name.is_override());
    let all: Vec<_> = blocks.into_iter().map(|(file, block)| root.block(file, block)).collect();
    let fields = all.iter().flat_map(Value::fields).filter(|(name, _)| !name.starts_with("required_"));
    Value::body(fields.map(|(name, value)| (name, value.clone())))
}
