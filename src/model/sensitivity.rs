//! Whether a value may be sensitive, which `count` allows and `for_each` does not.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::{Address, Index, Kind};
use crate::syntax::{Expr, ExprKind};

impl<'a> Index<'a> {
    /// What may make `value`, which stands in `owner`, sensitive. `inputs` are the variables to
    /// which a caller may pass a sensitive value. Only a provider knows which of its attributes
    /// are sensitive, so all count.
    pub fn sensitive_source(&self, owner: Address<'a>, value: &Expr, inputs: &BTreeSet<String>) -> Option<Address<'a>> {
        let marks = |text: &str, expr: &Expr| {
            text[expr.span].contains("sensitive") && expr.any(&|expr| matches!(expr.kind, ExprKind::Call { name, .. } if name.ends_with("sensitive") && name != "nonsensitive"))
        };
        if value.bare().as_call("nonsensitive").is_some() || value.is_constant() {
            return None;
        }
        let read = self.references_from(owner).iter().filter(|reference| value.span.contains(reference.span));
        let mut upstream = SmallVec::<[_; 4]>::from_iter(read.map(|reference| reference.target));
        if upstream.iter().any(|address| address.kind == Kind::Local) {
            upstream = self.graph.upstream(upstream, |address| address.kind != Kind::Local).collect();
        }
        let is_source = |&address: &Address<'a>| {
            let mut bodies =
                self.declarations_of(address).iter().map(|declared| (declared.file.text(), &declared.block.body));
            match address.kind {
                Kind::Local => self
                    .declarations_of(address)
                    .iter()
                    .any(|local| local.value(address.name).is_some_and(|expr| marks(local.file.text(), expr))),
                Kind::Variable => {
                    inputs.contains(address.name)
                        || bodies.any(|(text, body)| {
                            body.value("sensitive").is_some_and(|expr| expr.keyword(text) != "false")
                        })
                }
                _ => true,
            }
        };
        upstream.sort_unstable();
        upstream.into_iter().find(is_source).or_else(|| {
            self.declarations_of(owner)
                .iter()
                .any(|declared| declared.block.span.contains(value.span) && marks(declared.file.text(), value))
                .then_some(owner)
        })
    }
}
