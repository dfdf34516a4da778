//! The keys that a list's items give, in every run of the module that the repository shows.

use std::collections::HashSet;

use crate::edit::{Code, Context, Finding};
use crate::eval::{Op, Value};
use crate::model::{Address, Declaration, Kind, Way};
use crate::syntax::{Expr, quote};

pub(super) struct Items {
    pub keys: Vec<String>,
    /// Whether an attribute of each item is its key.
    pub are_objects: bool,
    pub is_numeric: bool,
    /// Set if the keys rest on the value of a variable.
    pub caveat: Option<Finding>,
}

pub(super) struct Reader<'r, 'a> {
    pub context: &'r Context<'a>,
    pub block: &'r Declaration<'a>,
    pub list: &'a Expr,
    /// The attribute that keys a list of objects.
    pub attribute: Option<&'r str>,
}

impl<'a> Reader<'_, 'a> {
    pub fn read(&self) -> Result<Items, Finding> {
        let (index, evaluator) = (self.context.index, self.context.evaluator);
        let variables = self.variables();
        if let Some(secret) = variables.iter().find(|&&variable| index.is_secret(variable)) {
            return Err(self.sensitive(&secret.to_string()));
        }
        let always = self.items(&evaluator.home().evaluate(self.block.file, self.list), self.block.file.name.as_str());
        let (Err(_), Some(&variable)) = (&always, variables.first()) else { return always };
        let possible = evaluator.possible(self.block.file, self.list);
        if let Some(gap) = possible.gap {
            return Err(self.unknown(&gap));
        }
        let mut lists = possible.cases.iter().filter(|(run, _)| run.way != Way::Test).map(|(run, list)| {
            let default = || index.argument(variable, "default").map(|(file, _)| file);
            let source = match run.sources.get(variable.name).copied() {
                None if run.way == Way::Shell => "this shell",
                None if !run.frame.inputs.contains_key(variable.name) => {
                    return Err(self.unknown(&format!("nothing in the repository gives {variable} a value")));
                }
                file => file.or_else(default).unwrap_or(self.block.file).name.as_str(),
            };
            Ok((source, self.items(list, source)?))
        });
        let Some((source, mut first)) = lists.next().transpose()? else { return always };
        for list in lists {
            let (other, items) = list?;
            first.is_numeric |= items.is_numeric;
            if items.keys != first.keys {
                let message = format!(
                    "{source} and {other} give different lists, and moves built from the wrong one replace everything"
                );
                return Err(self.finding(
                    Code::LISTS_DISAGREE,
                    message,
                    "make them agree, or pass --var-file if only one is in use",
                ));
            }
        }
        let message = format!("the moves follow the value that {source} gives {variable}");
        let caveat =
            self.finding(Code::ASSUMED_LIST, message, "check that nothing outside the repository gives it another");
        Ok(Items { caveat: Some(caveat), ..first })
    }

    /// Those that the list is made from, itself or through locals.
    fn variables(&self) -> Vec<Address<'a>> {
        let index = self.context.index;
        let read = index.references_from(self.block.address).iter().filter(|reference| reference.argument == "count");
        let upstream = index.graph.upstream(read.map(|reference| reference.target), |step| step.kind != Kind::Local);
        let mut variables: Vec<_> = upstream.into_iter().filter(|address| address.kind == Kind::Variable).collect();
        variables.sort();
        variables
    }

    /// `source` is where the value comes from.
    fn items(&self, list: &Value, source: &str) -> Result<Items, Finding> {
        let items = match list.op() {
            _ if list.is_sensitive() => return Err(self.sensitive(&format!("the list that {source} gives"))),
            Op::Tuple | Op::List(_) => list.parts(),
            Op::Set(_) => return Err(self.unknown("it is a set")),
            _ if list.is_known() => &[],
            _ => return Err(self.unknown(&format!("its value in {source} is computed"))),
        };
        let are_objects = items.iter().any(|item| item.names().is_some());
        if are_objects && self.attribute.is_none() {
            let message = "the items are objects, and nothing says which attribute names them".to_owned();
            return Err(self.finding(Code::NEEDS_KEY, message, "choose it with --key"));
        }
        let key = |item: &Value| {
            self.attribute.filter(|_| are_objects).map_or_else(|| item.clone(), |name| item.attribute(name))
        };
        let values: Vec<_> = items.iter().map(key).collect();
        let spell = |key: &Value| key.as_text().map(str::to_owned).or_else(|| Some(key.as_position()?.to_string()));
        let Some(keys) = values.iter().map(spell).collect::<Option<Vec<_>>>() else {
            return Err(self.unknown(&format!("an item in {source} has no plain string or whole number for a key")));
        };
        let mut seen = HashSet::new();
        if let Some(key) = keys.iter().find(|key| !seen.insert(*key)) {
            let message =
                format!("{} is in the list twice in {source}, and duplicates would share one key", quote(key));
            return Err(self.finding(Code::DUPLICATE_ITEM, message, "make the items distinct first"));
        } else if keys.is_empty() {
            return Err(self.unknown(&format!("{source} gives no list with items")));
        }
        Ok(Items { keys, are_objects, is_numeric: values.iter().any(|key| key.as_text().is_none()), caveat: None })
    }

    pub fn unknown(&self, reason: &str) -> Finding {
        let help = "write the list as a literal, or give a variable's value with --var-file";
        self.finding(Code::UNKNOWN_LIST, format!("the items of this list cannot be read: {reason}"), help)
    }

    fn sensitive(&self, what: &str) -> Finding {
        let message = format!("{what} is sensitive, and keys are shown in every plan");
        self.finding(Code::SENSITIVE_LIST, message, "keep `count`, or key by something public")
    }

    fn finding(&self, code: Code, message: String, help: &str) -> Finding {
        Finding::at(code, self.block.file, self.list.span, message).help(help)
    }
}
