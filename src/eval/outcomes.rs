//! What a lookup in known tables can give, whichever keys it is made with.

use super::{Op, Type, Value};

/// How many terms are looked at, so that a large table that is read often costs no square.
const MAX_STEPS: usize = 128;

impl Value {
    /// The one primitive type that it has unless it fails. [`Value::kind`] cannot claim that type,
    /// since a lookup that fails in the unused branch of a conditional has none.
    pub fn kind_of_outcomes(&self) -> Option<Type> {
        let outcomes = self.outcomes(&mut { MAX_STEPS })?;
        let kind = Some(outcomes.first()?.kind()).filter(Type::is_primitive)?;
        outcomes.iter().all(|outcome| outcome.kind() == kind).then_some(kind)
    }

    /// Without the conversions of such lookups to the type that they have.
    pub fn without_idle_conversions(&self) -> Value {
        self.rewritten(&|part, _| match (part.op(), part.parts()) {
            (Op::Convert(kind), [inner]) if inner.kind_of_outcomes().as_ref() == Some(kind) => {
                Some(inner.without_idle_conversions())
            }
            _ => part.is_known().then(|| part.clone()),
        })
    }

    fn outcomes(&self, steps: &mut usize) -> Option<Vec<Value>> {
        *steps = steps.checked_sub(1)?;
        let mut found = Vec::new();
        match (self.op(), self.parts()) {
            _ if self.fails() => {}
            _ if self.kind().is_primitive() => found.push(self.clone()),
            (Op::Pick, [_, yes, no]) => found = [yes.outcomes(steps)?, no.outcomes(steps)?].concat(),
            (Op::Index, [tables, key]) => {
                for table in tables.outcomes(steps)? {
                    let picked = table.is_listed().then(|| key.is_known().then(|| table.index(key)))?;
                    for element in picked.as_ref().map_or(table.parts(), std::slice::from_ref) {
                        found.extend(element.outcomes(steps)?);
                    }
                }
            }
            _ => found.push(self.clone()),
        }
        Some(found)
    }
}
