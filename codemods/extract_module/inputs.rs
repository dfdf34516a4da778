//! The inputs that a reused module gains, and what each of its calls gives them.

use std::collections::BTreeMap;

use super::BY_HAND;
use super::matching::{Difference, Matching, Side};
use crate::edit::{Code, Context, Extension, Finding, boundary};
use crate::eval::Type;
use crate::model::{Address, Declaration, Index, Kind};
use crate::syntax::{FileName, quote};
use crate::text::Edit;

pub(super) struct Inputs {
    /// The new call's arguments.
    pub passed: BTreeMap<String, String>,
    /// The module's new variables.
    pub variables: Vec<String>,
    /// Those that make the module read them, and its other calls set them.
    pub edits: Vec<(FileName, Edit)>,
}

impl Inputs {
    pub fn new<'a>(
        context: &Context<'a>,
        callee: &'a Index<'a>,
        calls: &[&Declaration<'a>],
        matching: &Matching<'a, '_>,
    ) -> Result<Self, Finding> {
        let passed = matching.bound.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
        let mut inputs = Inputs { passed, variables: Vec::new(), edits: Vec::new() };
        let (mut names, mut added) = (BTreeMap::new(), vec![Vec::new(); calls.len()]);
        for difference in &matching.differences {
            let Difference { file, span, ours, theirs, .. } = difference;
            context.check_editable(file, *span, &[])?;
            let earlier = |call: &&Declaration<'a>| theirs.code(&|name| argument_of(call, callee, name));
            let earlier: Vec<_> = calls.iter().map(earlier).collect::<Option<_>>().ok_or_else(|| {
                Finding::at(
                    Code::DIFFERENT_BLOCKS,
                    file,
                    *span,
                    "a call of this module leaves a variable in this value unset",
                )
                .help(BY_HAND)
            })?;
            // Two numbers or bools are alike by chance more often than two strings.
            let purpose = if ours.starts_with('"') { "" } else { difference.argument };
            let name = names.entry((ours, earlier.clone(), purpose)).or_insert_with(|| {
                let name = inputs.free_name(callee, difference);
                added.iter_mut().zip(&earlier).for_each(|(lines, value)| lines.push(format!("{name} = {value}")));
                inputs.variables.push(variable(context, &name, difference, &earlier));
                let remark = difference.remark.filter(|remark| !file.text().contains(remark));
                inputs.passed.insert(name.clone(), remark.map_or(ours.clone(), |remark| format!("{ours} {remark}")));
                name
            });
            let reference = if let Side::Word(_) = theirs { format!("${{var.{name}}}") } else { format!("var.{name}") };
            inputs.edits.push((file.name.clone(), Edit::new(*span, reference)));
        }
        for (call, last) in calls.iter().zip(added) {
            inputs.edits.extend(Extension { last, ..Extension::default() }.checked(context, call)?);
        }
        Ok(inputs)
    }

    fn free_name(&self, callee: &Index, difference: &Difference) -> String {
        let wanted = if difference.is_name { "name" } else { difference.argument };
        let is_free = |name: &String| {
            !Address::untyped(Kind::Variable, name).is_reserved()
                && callee.variable(name).is_none()
                && !self.passed.contains_key(name)
        };
        let noun = difference.owner.type_name.rsplit_once('_').map(|(_, noun)| noun);
        let noun = noun.filter(|noun| !["data", "resource"].contains(noun)).unwrap_or("instance");
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        [wanted.to_owned(), format!("{noun}_{wanted}")].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}

fn variable(context: &Context, name: &str, difference: &Difference, earlier: &[String]) -> String {
    let kind = boundary::evaluate(context, &difference.ours).kind();
    let is_shared = earlier.iter().all(|value| boundary::evaluate(context, value).kind() == kind);
    let description = match (difference.is_name, &difference.theirs) {
        (true, _) => "Name that tells these resources from those of another call.".to_owned(),
        (_, Side::Word(_)) => format!("Part of the `{}` of `{}`.", difference.argument, difference.owner),
        _ => format!("The `{}` of `{}`.", difference.argument, difference.owner),
    };
    let constraint = boundary::constraint(&kind).filter(|_| is_shared).unwrap_or("any".to_owned());
    let arguments = [("description", Some(quote(&description))), ("type", Some(constraint))];
    boundary::block("variable", name, context.style(difference.file).indent, arguments)
}

/// What a call gives a variable, or leaves it at.
pub(super) fn argument_of<'a>(call: &Declaration<'a>, callee: &'a Index<'a>, name: &str) -> Option<String> {
    let given = call.inputs().find(|input| input.name == name).map(|input| (call.file, &input.value));
    let default = || callee.variable(name).and_then(|variable| Some((variable.file, variable.value("default")?)));
    given.or_else(default).map(|(file, value)| file.without_comments(value.span))
}

/// Whether the variable may convert, mark, replace or refuse the value.
pub(super) fn may_alter<'a>(context: &Context<'a>, callee: &'a Index<'a>, name: &str, code: &str) -> bool {
    let Some(variable) = callee.declared(Kind::Variable).find(|variable| variable.address.name == name) else {
        return false;
    };
    let value = boundary::evaluate(context, code);
    Type::declared(callee, variable.address).is_some_and(|kind| value.convert(&kind) != value)
        || variable.block.body.items.iter().any(|item| matches!(item.name(), "nullable" | "sensitive" | "validation"))
}
