//! Gives the variable a type and a validation, and turns its values from addresses into keys.

use super::choices::Choices;
use super::uses::Uses;
use crate::edit::inputs::{Additions, Givens, Source, validated_values};
use crate::edit::{Code, Context, Finding};
use crate::eval::Type;
use crate::model::Declaration;
use crate::syntax::{Expr, FileName, quote};
use crate::text::{Edit, Span};

#[derive(Default)]
pub(super) struct Values {
    pub edits: Vec<(FileName, Edit)>,
    pub changes_values: bool,
    /// Where a value stands that is no plain string.
    pub unread: Option<String>,
}

pub(super) fn rewrite<'a>(
    context: &Context<'a>,
    variable: &Declaration<'a>,
    choices: &Choices,
    uses: &Uses,
) -> Result<Values, Finding> {
    let (address, file) = (variable.address, variable.file);
    let (mut values, mut additions, mut may_be_null) = (Values::default(), Additions::default(), false);
    match Type::declared(context.index, address) {
        None => additions.constraint = Some(Type::String.to_string()),
        Some(Type::String | Type::Any) => {}
        Some(other) => {
            return Err(Finding::at(Code::UNCLEAR_USE, file, variable.span, format!("{address} is {}", other.noun()))
                .help("name a variable that holds one string"));
        }
    }
    for given in Givens::new(context.evaluator, context.index).of(address.name) {
        let (value, written) = (given.value(), given.expr.unwrapped(given.file.text()));
        match (value.as_text(), value.as_text().and_then(|held| choices.key_of(held))) {
            _ if value.is_null() => may_be_null = true,
            (Some(held), Some(key)) if held == key => {}
            _ if !written.is_constant() || written.is_heredoc(given.file.text()) => values.unread = Some(given.place()),
            (_, Some(key)) => {
                let edit = keyed(written, key);
                values.changes_values = true;
                if let Source::Default = given.source {
                    additions.edits.add(edit);
                } else {
                    context.check_editable(given.file, edit.span, &[])?;
                    values.edits.push((given.file.name.clone(), edit));
                }
            }
            (_, None) => {
                let message = format!("the value of {address} in {} names none of the members", given.place());
                return Err(Finding::at(Code::UNKNOWN_CHOICE, file, variable.span, message)
                    .help(format!("add its block to --members, or set it to one of {}", choices.keys().join(", "))));
            }
        }
    }
    if !convert_validations(variable, choices, values.changes_values, &mut additions)? {
        additions.validation = Some(validation(variable, choices, may_be_null));
    }
    if let (Some((file, span)), false) = (uses.stray_address, uses.others.is_empty()) {
        let message = format!("this address may be meant to match {address}, which is to hold a key");
        return Err(Finding::at(Code::UNCLEAR_USE, file, span, message).help("replace it with the member's name"));
    }
    if additions.constraint.is_some() || additions.validation.is_some() || additions.edits.iter().next().is_some() {
        values.edits.push((file.name.clone(), additions.edit(context, variable)));
    }
    Ok(values)
}

/// Replaces only what is between the quotes, which is all that can change in JSON.
fn keyed(string: &Expr, key: &str) -> Edit {
    let quoted = quote(key);
    Edit::new(Span::new(string.span.start + 1, string.span.end - 1), &quoted[1..quoted.len() - 1])
}

/// Says whether a validation lists the values already.
fn convert_validations(
    variable: &Declaration,
    choices: &Choices,
    changes_values: bool,
    additions: &mut Additions,
) -> Result<bool, Finding> {
    let (address, file, mut has_list) = (variable.address, variable.file, false);
    for validation in variable.block.body.blocks_of("validation") {
        let Some(listed) = validated_values(variable, validation) else {
            if !changes_values {
                continue;
            }
            let message = format!("this may reject the key that {address} is to hold");
            return Err(Finding::at(Code::UNCLEAR_USE, file, validation.header(), message)
                .help("remove it; a validation of the keys takes its place"));
        };
        has_list = true;
        for expr in listed {
            let value = expr.as_string(file.text()).unwrap_or_default();
            let key = choices.key_of(&value).ok_or_else(|| {
                Finding::at(
                    Code::UNKNOWN_CHOICE,
                    file,
                    expr.span,
                    format!("{address} may be this, which names no member"),
                )
                .help("add its block to --members, or take it off the list")
            })?;
            if key != value {
                additions.edits.add(keyed(expr, key));
            }
        }
    }
    Ok(has_list)
}

fn validation(variable: &Declaration, choices: &Choices, may_be_null: bool) -> String {
    let (address, keys) = (variable.address, choices.keys());
    let listed: Vec<_> = keys.iter().map(|key| quote(key)).collect();
    // `||` evaluates both sides in most releases, and `contains` refuses null.
    let guard = if may_be_null { format!("{address} == null ? true : ") } else { String::new() };
    let message = quote(&format!("The value of {} must be one of: {}.", address.name, keys.join(", ")));
    format!(
        "validation {{\ncondition = {guard}contains([{}], {address})\nerror_message = {message}\n}}",
        listed.join(", ")
    )
}
