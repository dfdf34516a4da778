//! The keys that a count gives, in every run of the module that the repository shows.

use foldhash::HashSet;

use super::shape::{Count, Measure, Written};
use crate::edit::{Code, Context, Finding};
use crate::eval::{Op, Scenario, Type, Value};
use crate::model::{Address, Exception, Way};
use crate::syntax::quote;

/// The engines' `range` gives no more.
const MAX_NUMBERS: usize = 1024;

#[derive(Default)]
pub(super) struct Items {
    /// One for each position that any run has.
    pub keys: Vec<String>,
    pub form: Form,
    /// Whether a key is a number that has to be made a string.
    pub is_numeric: bool,
    /// Set if the keys rest on the value of a variable, or on a state.
    pub caveat: Option<Finding>,
    pub exception: Option<Exception>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// A list whose items are their own keys.
    #[default]
    List,
    /// A list of objects, and the attribute that keys them.
    Objects(String),
    Map,
    Set,
    /// Each position is its own key.
    Numbers,
}

pub(super) struct Reader<'r, 'a> {
    pub context: &'r Context<'a>,
    pub block: Address<'a>,
    pub count: &'r Count<'a>,
    /// The attribute that keys a list of objects.
    pub attribute: Option<&'r str>,
}

impl<'a> Reader<'_, 'a> {
    pub fn read(&self) -> Result<Items, Finding> {
        let (context, Written { file, expr, .. }) = (self.context, self.count.subject);
        let variables = context.variables_behind(self.count.subject.reads(context));
        if let Some(secret) = variables.iter().find(|&&variable| context.index.is_secret(variable)) {
            return Err(self.sensitive(&secret.to_string()));
        }
        let always =
            self.items(&context.evaluator.home().evaluate(file, expr), self.count.subject.place.0.name.as_str());
        let (Err(_), Some(&variable)) = (&always, variables.first()) else { return always };
        let mut longest: Option<(&str, Items)> = None;
        for run in context.deployments().map_err(|gap| self.unknown(&gap))? {
            let (list, source) = (run.frame.evaluate(file, expr), self.source(&run, &variables));
            let is_off = || run.frame.instances(self.block).is_empty();
            if (list.fails() || list.is_null()) && !self.count.switches.is_empty() && is_off() {
                continue;
            }
            let unset = variables.iter().find(|variable| !run.frame.inputs.contains_key(variable.name));
            let items = match (self.items(&list, source), unset) {
                (Err(_), Some(unset)) if !list.is_known() => {
                    return Err(self.unknown(&format!("nothing in the repository gives {unset} a value")));
                }
                (items, _) => items?,
            };
            longest = Some(match longest {
                Some(earlier) => self.longer(earlier, (source, items))?,
                None => (source, items),
            });
        }
        // An empty default stands in for a value that comes from elsewhere, or nothing would be made.
        let Some((source, items)) = longest.filter(|(_, items)| !items.keys.is_empty()) else {
            return Err(self.unknown("it is empty for every value in the repository"));
        };
        let message = format!("the moves follow the value that {source} gives {variable}");
        let help = "check that nothing outside the repository gives it another";
        Ok(Items { caveat: Some(self.finding(Code::ASSUMED_LIST, message, help)), ..items })
    }

    fn source(&self, run: &Scenario<'a>, variables: &[Address<'a>]) -> &'a str {
        let default = || self.context.index.argument(variables[0], "default").map(|(file, _)| file);
        match variables.iter().find_map(|variable| run.sources.get(variable.name).copied()) {
            None if run.way == Way::Shell => "this shell",
            file => file.or_else(default).unwrap_or(self.count.subject.place.0).name.as_str(),
        }
    }

    /// The moves of a list also serve one that is its beginning, where the others find nothing to move.
    fn longer<'s>(&self, first: (&'s str, Items), second: (&'s str, Items)) -> Result<(&'s str, Items), Finding> {
        let message = format!(
            "{} and {} give different lists, and moves built from the wrong one replace everything",
            first.0, second.0
        );
        let ((source, long), (_, short)) =
            if second.1.keys.len() > first.1.keys.len() { (second, first) } else { (first, second) };
        if !long.keys.starts_with(&short.keys) || (long.form != short.form && !short.keys.is_empty()) {
            let help = "make them agree, or pass --var-file if only one is in use";
            return Err(self.finding(Code::LISTS_DISAGREE, message, help));
        }
        Ok((source, Items { is_numeric: long.is_numeric || short.is_numeric, ..long }))
    }

    /// `source` is where the value comes from.
    fn items(&self, list: &Value, source: &str) -> Result<Items, Finding> {
        let computed = || self.unknown(&format!("its value in {source} is computed"));
        if *list.op() == Op::Sensitive {
            return Err(self.sensitive(&format!("the list that {source} gives")));
        } else if self.count.measure == Measure::Number {
            return self.numbers(list.convert(&Type::Number).as_position().ok_or_else(computed)?);
        }
        let form = match (list.op(), self.attribute) {
            (Op::Object(names) | Op::Map(names, _), _) => {
                return Ok(Items {
                    keys: names.iter().map(ToString::to_string).collect(),
                    form: Form::Map,
                    ..Items::default()
                });
            }
            (Op::Set(Type::String), _) => Form::Set,
            (Op::Set(_), _) => return Err(self.unknown("it is a set of something other than strings")),
            (Op::Tuple | Op::List(_), _) if list.parts().iter().all(|item| item.names().is_none()) => Form::List,
            (Op::Tuple | Op::List(_), Some(attribute)) => Form::Objects(attribute.to_owned()),
            (Op::Tuple | Op::List(_), None) => return Err(self.needs_key(list.parts())),
            _ if list.is_known() => return Err(self.unknown(&format!("its value in {source} is no list"))),
            _ => return Err(computed()),
        };
        let key = |item: &Value| if let Form::Objects(name) = &form { item.attribute(name) } else { item.clone() };
        let values: Vec<_> = list.parts().iter().map(key).collect();
        if values.iter().any(Value::is_sensitive) {
            return Err(self.sensitive(&format!("the list that {source} gives")));
        }
        let keys = values.iter().map(as_key).collect::<Option<Vec<_>>>();
        let keys =
            keys.ok_or_else(|| self.unknown(&format!("a key in {source} is no plain string or whole number")))?;
        let mut seen = HashSet::default();
        if let Some(twice) = keys.iter().find(|key| !seen.insert(*key)) {
            let message =
                format!("{} is in the list twice in {source}, and duplicates would share one key", quote(twice));
            return Err(self.finding(
                Code::DUPLICATE_ITEM,
                message,
                "make the items distinct, or choose another --key",
            ));
        }
        Ok(Items { keys, form, is_numeric: values.iter().any(|key| key.as_text().is_none()), ..Items::default() })
    }

    pub fn numbers(&self, count: usize) -> Result<Items, Finding> {
        if count > MAX_NUMBERS {
            return Err(self.unknown(&format!("`range` gives no more than {MAX_NUMBERS} numbers")));
        }
        Ok(Items {
            keys: (0..count).map(|number| number.to_string()).collect(),
            form: Form::Numbers,
            ..Items::default()
        })
    }

    fn needs_key(&self, items: &[Value]) -> Finding {
        let tells_apart = |name: &&str| {
            let keys: Option<HashSet<_>> = items.iter().map(|item| as_key(item.get(name)?)).collect();
            keys.is_some_and(|keys| keys.len() == items.len())
        };
        let names: Vec<_> = items[0].fields().map(|(name, _)| name).filter(tells_apart).collect();
        let help = match names.as_slice() {
            [] => "give each item an attribute that names it, and choose that with --key".to_owned(),
            names => format!("choose it with --key; these differ in every item: {}", names.join(", ")),
        };
        let message = "the items are objects, and nothing says which attribute names them".to_owned();
        self.finding(Code::NEEDS_KEY, message, &help)
    }

    pub fn unknown(&self, reason: &str) -> Finding {
        let (what, help) = match self.count.measure {
            Measure::Number => {
                ("this number", "give a variable's value with --var-file, or the instances with --state")
            }
            _ => ("the items of this list", "write the list as a literal, or give a variable's value with --var-file"),
        };
        self.finding(Code::UNKNOWN_LIST, format!("{what} cannot be read: {reason}"), help)
    }

    pub fn sensitive(&self, what: &str) -> Finding {
        let message = format!("{what} is sensitive, and keys are shown in every plan");
        self.finding(Code::SENSITIVE_LIST, message, "keep `count`, or key by something public")
    }

    pub fn finding(&self, code: Code, message: String, help: &str) -> Finding {
        let (file, span) = self.count.subject.place;
        Finding::at(code, file, span, message).help(help)
    }
}

fn as_key(value: &Value) -> Option<String> {
    value.as_text().map(str::to_owned).or_else(|| Some(value.as_integer()?.to_string()))
}
