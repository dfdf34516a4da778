//! Whether a module has what a named request asks for, and what to say if none has.

use std::path::Path;

use super::run::Step;
use crate::edit::Pattern;
use crate::model::Index;
use crate::syntax::Module;
use crate::workspace::Failure;

/// The place of the pattern in the request, its distance from an address, and that address.
pub(super) type Near = (usize, usize, String);

/// `None` if the module has all that is named. What it does have counts as at distance 0.
pub(super) fn lacking(step: &Step, module: &Module) -> Option<Vec<Near>> {
    let named = Some(step.codemod.named()).filter(|named| !named.is_empty())?;
    let index = Index::new(module);
    let has: Vec<_> = named.iter().map(|pattern| step.codemod.has(&index, pattern)).collect();
    let nearest = named.iter().enumerate().flat_map(|(at, pattern)| {
        if has[at] {
            return vec![(at, 0, String::new())];
        }
        let wanted = pattern.as_str();
        let distance =
            |address: &str, name: &str| strsim::levenshtein(wanted, address).min(strsim::levenshtein(wanted, name)) + 1;
        let addresses = index.declarations.iter().map(|declared| (declared.address.to_string(), declared.address.name));
        let mut near: Vec<_> = addresses.map(|(address, name)| (at, distance(&address, name), address)).collect();
        near.sort();
        near.into_iter().take(3).collect()
    });
    has.contains(&false).then(|| nearest.collect())
}

pub(super) fn no_match(named: &[&Pattern], mut nearest: Vec<Near>, root: &Path) -> Failure {
    nearest.sort();
    nearest.dedup();
    let Some(missing) = (0..named.len()).find(|&at| !nearest.contains(&(at, 0, String::new()))) else {
        return Failure::new(root, "no one module has all of the named addresses").help("run once for each module");
    };
    let names: Vec<_> =
        nearest.iter().filter(|(at, ..)| *at == missing).take(3).map(|(.., address)| address.as_str()).collect();
    let help = (!names.is_empty()).then(|| format!("the nearest addresses are {}", names.join(", ")));
    Failure { help, ..Failure::new(root, format!("nothing matches {}", named[missing].as_str())) }
}
