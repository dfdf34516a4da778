//! Writes the values of `TF_VAR_*` to a variables file that the engines load unasked.

mod command;
mod json;
mod read;

use std::cell::LazyCell;

use crate::edit::inputs::{Given, Givens, KeyOrder, Source, Uses};
use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan, Rewrite, command, rewrite_of};
use crate::eval::{Type, Value};
use crate::model::{Declaration, Exception, Kind, Shell};
use crate::syntax::{FileName, Module, is_identifier};
use crate::text::Span;

pub(crate) const NAME: &str = "env-to-tfvars";
const FILE: &str = "terraform.tfvars.json";

crate::edit::codes! {
    Declined:
        MALFORMED_VALUE = "malformed-value",
        MISSING_TYPE = "missing-type",
        SENSITIVE_FILE = "sensitive-file";
    Caveat:
        PRECEDENCE = "precedence",
        SENSITIVE_VALUE = "sensitive-value";
}

pub(crate) struct EnvToTfvars {
    includes_sensitive: bool,
    /// The variables that the environment sets. They make this a named request: it is all or
    /// nothing, and goes no further than a PATH that is itself their module.
    named: Option<Pattern>,
}

impl Codemod for EnvToTfvars {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.named.iter().collect()
    }

    fn may_apply(&self, _: &Module) -> bool {
        self.named.is_some()
    }

    fn plan(&self, context: &Context) -> Plan {
        let (index, mut plan, mut entries) = (context.index, Plan::default(), Vec::new());
        let (givens, uses) = (Givens::new(context.evaluator, index), LazyCell::new(|| Uses::new(index.module)));
        for variable in index.declared(Kind::Variable).filter(|declared| is_chosen(context, declared)) {
            let Some(input) = context.model.shell.variable(variable.address.name) else { continue };
            match self.entry(context, variable, input, &givens, &uses) {
                Ok(entry) => entries.extend(entry),
                Err(finding) => plan.findings.push(finding),
            }
        }
        if !entries.is_empty() {
            match self.rewrite(context, &entries) {
                Ok(rewrite) => plan.rewrites.push(rewrite),
                Err(declined) => plan.findings.push(declined),
            }
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        "TF_VAR_* in the environment"
    }

    fn writes_secrets(&self) -> bool {
        self.includes_sensitive
    }
}

struct Entry<'e, 'a> {
    variable: &'e Declaration<'a>,
    value: Value,
    /// Where the value that this one takes over from stands.
    outranks: Option<String>,
}

impl EnvToTfvars {
    pub fn new(shell: &Shell, includes_sensitive: bool) -> Self {
        let names: Vec<_> = shell.variables.keys().map(String::as_str).filter(|name| is_identifier(name)).collect();
        let named = match names.as_slice() {
            [] => None,
            [name] => format!("var.{name}").parse().ok(),
            names => format!("var.{{{}}}", names.join(",")).parse().ok(),
        };
        EnvToTfvars { includes_sensitive, named }
    }

    /// `None` if a file has the value already.
    fn entry<'e, 'a>(
        &self,
        context: &Context<'a>,
        variable: &'e Declaration<'a>,
        input: &'e str,
        givens: &Givens,
        uses: &Uses,
    ) -> Result<Option<Entry<'e, 'a>>, Finding> {
        let (address, name) = (variable.address, variable.address.name);
        let say =
            |code, message: String, help: &str| Finding::at(code, variable.file, variable.span, message).help(help);
        if !context.is_root() {
            let message = format!("TF_VAR_{name} is left out, since a called module gets its values from its callers");
            return Err(say(Code::PRECEDENCE, message, "if it is a root module too, run the command in its folder"));
        }
        let kind = Type::declared(context.index, address);
        let value = read::read(context, input, kind.as_ref());
        let loaded = givens.of(name).iter().filter(|given| matches!(given.source, Source::VariablesFile));
        let winner = loaded
            .filter(|given| given.file.name.precedence().is_some())
            .max_by_key(|given| given.file.name.precedence());
        if winner.is_some_and(|given| value.as_ref().is_ok_and(|value| given.value() == *value)) {
            return Ok(None);
        }
        if context.index.is_secret(variable.address) && !self.includes_sensitive {
            let message = format!("{address} is sensitive, so TF_VAR_{name} is left out");
            return Err(say(Code::SENSITIVE_VALUE, message, "keep it in the environment, or pass --include-sensitive"));
        }
        if let Some((message, help)) = winner.and_then(|given| shadowed(context, name, given)) {
            return Err(say(Code::PRECEDENCE, message, help));
        }
        if let (None, Some(it)) = (&kind, uses.as_collection(name)) {
            let message =
                format!("{address} is used as {}, and without a type TF_VAR_{name} is a string", it.demand.noun());
            let path = &context.environment.path;
            let help = command(&["type-variables", path, "--only", &address.to_string(), "--unsafe"]);
            return Err(say(Code::MISSING_TYPE, message, &help));
        }
        let value = value.map_err(|cause| {
            let message = format!("TF_VAR_{name} cannot be read as {}: {cause}", kind.as_ref().map_or("", Type::noun));
            say(Code::MALFORMED_VALUE, message, &read::example(name, kind.as_ref()))
        })?;
        Ok(Some(Entry { variable, value, outranks: winner.map(Given::place) }))
    }

    fn rewrite(&self, context: &Context, entries: &[Entry]) -> Result<Rewrite, Finding> {
        let (index, name, first) = (context.index, FileName::new(FILE), entries[0].variable);
        let say =
            |code, at: &Declaration, message: String, help| Finding::at(code, at.file, at.span, message).help(help);
        let file = context.model.file(FILE).ok();
        if let Some(file) = file {
            // The finding shows the variable, since any line of that file may hold a secret.
            let declined = |finding: Finding| {
                Finding::at(finding.code, first.file, first.span, finding.message).help(finding.help)
            };
            context.check_editable(file, Span::default(), &[]).map_err(declined)?;
            let mut held =
                index.declared(Kind::Variable).filter(|declared| file.body().value(declared.address.name).is_some());
            if let Some(secret) = held.find(|declared| index.is_secret(declared.address) && !self.includes_sensitive) {
                let message = format!("{FILE} holds the sensitive {}, which its diff could show", secret.address);
                return Err(say(
                    Code::SENSITIVE_FILE,
                    secret,
                    message,
                    "pass --include-sensitive, which prints no diff",
                ));
            }
        } else if context.environment.is_excluded(&name) {
            return Err(say(Code::EXCLUDED_FILE, first, format!("{FILE} is excluded"), "narrow --exclude"));
        }
        let inputs: Vec<_> = entries.iter().map(|entry| format!("TF_VAR_{}", entry.variable.address.name)).collect();
        let mut rewrite = rewrite_of(first, format!("write {} to {FILE}", inputs.join(", ")), Vec::new(), Vec::new());
        rewrite.summary.chosen = entries.iter().map(|entry| entry.variable.address.to_string()).collect();
        let mut order = KeyOrder::default();
        let values: Vec<_> = entries.iter().map(|entry| (entry.variable.address.name, &entry.value)).collect();
        values.iter().filter_map(|(name, _)| context.model.shell.variable(name)).for_each(|text| order.add_input(text));
        rewrite.stored_edits.push((name, json::append(file.map(|file| &*file.source), &values, &order)));
        let message = format!("{FILE} outranks the environment, so a later change to {} has no effect", inputs[0]);
        rewrite.findings.push(say(Code::PRECEDENCE, first, message, "change the values in that file from now on"));
        for Entry { variable, outranks, .. } in entries {
            let (address, name) = (variable.address, variable.address.name);

            rewrite.exceptions.push(Exception::Stored(name.to_owned()));
            if let Some(place) = outranks {
                let message = format!("{address} changes from the value in {place} to that of TF_VAR_{name}");
                rewrite.findings.push(say(Code::ASSUMPTION, variable, message, "check the plan before you apply it"));
            }
            if index.is_secret(variable.address) {
                let message = format!("{FILE} holds the sensitive {address} in plain text");
                rewrite.findings.push(say(
                    Code::SENSITIVE_VALUE,
                    variable,
                    message,
                    "keep the file out of version control",
                ));
            }
        }
        Ok(rewrite)
    }
}

/// A variable counts once, however many files declare it.
fn is_chosen<'a>(context: &Context<'a>, variable: &Declaration<'a>) -> bool {
    context.index.is_first(variable)
        && context.environment.is_chosen(&variable.file.name)
        && context.environment.is_wanted(variable.address)
        && !context.is_ignored(variable)
}

/// Why the environment's value is left out, given the file's value that the engines use instead.
fn shadowed(context: &Context, name: &str, winner: &Given) -> Option<(String, &'static str)> {
    let message = format!("TF_VAR_{name} is left out: the engine uses the other value in {}", winner.place());
    if winner.file.name.precedence() >= FileName::new(FILE).precedence() {
        return Some((message, "to take the environment's value, remove that one and run again"));
    }
    let message = format!("{message}, which {FILE} would outrank");
    (!context.environment.allows_unsafe).then_some((message, "pass --unsafe to change the value"))
}
