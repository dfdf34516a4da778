//! The values that the repository gives a module, for each way in which it is run.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{Evaluator, Frame, Type, Value, needs_scope};
use crate::model::{Address, Assignments, Index, Kind, Setter, User, Way, deeply};
use crate::syntax::{Expr, File, FileKind};

/// A caller that is run in more ways than this is taken to pass on any values.
const MAX_SCENARIOS: usize = 32;

/// One run of a module.
#[derive(Clone)]
pub(crate) struct Scenario<'a> {
    /// For messages, and to know it again in another state of the workspace.
    pub label: String,
    pub way: Way,
    /// The module with this run's inputs, defaults included.
    pub frame: &'a Frame<'a>,
    /// The file that gives each variable its value, unless that is its default or the shell's.
    pub sources: HashMap<&'a str, &'a File>,
}

#[derive(Default)]
pub(crate) struct Scenarios<'a> {
    pub all: Vec<Scenario<'a>>,
    /// Why the module may be run in other ways too.
    pub gap: Option<String>,
}

/// What an expression may come to.
pub(crate) struct Possible<'a> {
    /// For each run that the repository shows.
    pub cases: Vec<(Scenario<'a>, Value)>,
    pub gap: Option<String>,
}

impl<'a> Evaluator<'a> {
    /// An expression of the home module that stands in no repeated block and in no loop.
    pub fn possible(&'a self, file: &'a File, expr: &'a Expr<'a>) -> Possible<'a> {
        let scenarios = self.scenarios(self.model.home());
        let cases =
            scenarios.all.iter().map(|scenario| (scenario.clone(), scenario.frame.evaluate(file, expr))).collect();
        Possible { cases, gap: scenarios.gap.clone() }
    }

    /// The home module, for any inputs.
    pub fn home(&'a self) -> &'a Frame<'a> {
        self.home.get_or_init(|| self.root(self.model.home(), HashMap::default()))
    }

    pub fn scenarios(&'a self, index: &'a Index<'a>) -> Rc<Scenarios<'a>> {
        if let Some(known) = self.scenarios.borrow().get(&index.module.folder) {
            return known.clone();
        }
        let circular = Scenarios { all: Vec::new(), gap: Some("the module calls itself".to_owned()) };
        self.scenarios.borrow_mut().insert(index.module.folder.clone(), circular.into());
        let users = self.model.users(index);
        let mut all: Vec<_> = users.all.iter().flat_map(|user| deeply(|| self.scenarios_of(index, user))).collect();
        // Nobody applies a root without the file that gives a variable its only value.
        let is_own = |scenario: &Scenario| matches!(scenario.way, Way::Alone | Way::Shell | Way::VariablesFile);
        let given: HashSet<_> = all
            .iter()
            .filter(|scenario| is_own(scenario))
            .flat_map(|scenario| scenario.frame.inputs.keys().copied())
            .collect();
        let lacks_any = |scenario: &Scenario| given.iter().any(|name| !scenario.frame.inputs.contains_key(name));
        all.retain(|scenario| scenario.way != Way::Alone || !lacks_any(scenario));
        let runs_as = |wanted: &dyn Fn(Way) -> bool| all.iter().any(|scenario| wanted(scenario.way));
        let is_only_shown =
            runs_as(&|way| way == Way::Example) && !runs_as(&|way| !matches!(way, Way::Example | Way::Test));
        let shown = "only examples make an instance of the module here, and they do not speak for its users";
        let gap = users.gap().or(is_only_shown.then_some(shown)).map(str::to_owned);
        let scenarios = Rc::new(Scenarios { all, gap });
        self.scenarios.borrow_mut().insert(index.module.folder.clone(), scenarios.clone());
        scenarios
    }

    /// A call has one for each of its instances in each run of its caller, and any other user has one.
    pub fn scenarios_of(&'a self, index: &'a Index<'a>, user: &User<'a>) -> Vec<Scenario<'a>> {
        let bare = self.root(index, HashMap::default());
        let variables: Vec<_> = bare
            .declarations()
            .map(|declared| declared.address)
            .filter(|address| address.kind == Kind::Variable)
            .collect();
        let scenario = |label, way, given: &dyn Fn(Address<'a>) -> Option<(Option<&'a File>, Value)>| {
            let (mut inputs, mut sources) = (HashMap::default(), HashMap::default());
            for &variable in &variables {
                let (source, value) = given(variable)
                    .map_or_else(|| (None, bare.setting(variable, "default")), |(source, value)| (source, Some(value)));
                inputs.extend(value.map(|value| (variable.name, value)));
                sources.extend(source.map(|file| (variable.name, file)));
            }
            Scenario { label, way, frame: self.root(index, inputs), sources }
        };
        let Some((caller, call)) = user.call else {
            let setters: Vec<_> =
                user.setters.iter().map(|setter| (setter.file, self.assigned(setter, bare))).collect();
            let in_files = |name: &str| {
                setters.iter().rev().find_map(|(file, values)| Some((Some(*file), assigned_to(values, name)?)))
            };
            let in_shell = |texts: &std::collections::BTreeMap<String, String>, variable: Address<'a>| {
                texts
                    .get(variable.name)
                    .filter(|_| user.way == Way::Shell)
                    .map(|text| (None, bare.read_input(variable, text)))
            };
            let shell = self.model.shell;
            return vec![scenario(user.label.clone(), user.way, &|variable| {
                in_shell(&shell.arguments, variable)
                    .or_else(|| in_files(variable.name))
                    .or_else(|| in_shell(&shell.variables, variable))
            })];
        };
        let runs = self.runs_of_caller(caller);
        let instances = runs.iter().flat_map(|(label, way, frame)| {
            frame.instances(call.address).iter().map(move |instance| (label, way, instance))
        });
        let scenarios = instances.map(|(run, way, instance)| {
            let key = instance.key.as_ref().map(|key| format!(", instance {key}")).unwrap_or_default();
            let way = if *way == Way::Example { *way } else { user.way };
            scenario(format!("{}{key}{run}", user.label), way, &|variable| {
                Some((user.file, instance.argument(variable.name)?))
            })
        });
        scenarios.collect()
    }

    /// The distinct runs of a caller that keep a state, each with what its label adds to a call's.
    fn runs_of_caller(&'a self, caller: &'a Index<'a>) -> Vec<(String, Way, &'a Frame<'a>)> {
        let (scenarios, mut seen) = (self.scenarios(caller), HashSet::default());
        let is_new = |scenario: &&Scenario| {
            seen.insert(Value::object(scenario.frame.inputs.iter().map(|(name, value)| (*name, value.clone()))))
        };
        let runs: Vec<_> = scenarios
            .all
            .iter()
            .filter(|scenario| scenario.way != Way::Test)
            .filter(is_new)
            .take(MAX_SCENARIOS + 1)
            .collect();
        if scenarios.gap.is_some() || runs.len() > MAX_SCENARIOS {
            return vec![(String::new(), Way::Call, self.root(caller, HashMap::default()))];
        }
        let label = |scenario: &Scenario| match scenario.way {
            Way::Alone => String::new(),
            _ => format!(", with {}", scenario.label.chars().take(200).collect::<String>()),
        };
        runs.into_iter().map(|scenario| (label(scenario), scenario.way, scenario.frame)).collect()
    }

    /// What a setter gives, as one object. `module` is the one whose variables it sets.
    fn assigned(&'a self, setter: &Setter<'a>, module: &'a Frame<'a>) -> Value {
        let frame = setter.scope.map_or(module, |scope| self.root(scope, HashMap::default()));
        let given = |value| match setter.file.name.kind() == FileKind::Variables && needs_scope(setter.file, value) {
            true => Value::absent(),
            false => frame.evaluate(setter.file, value),
        };
        match setter.assignments {
            Assignments::Object(object) => frame.evaluate(setter.file, object),
            Assignments::Arguments(body) => {
                Value::object(body.attributes().map(|assignment| (assignment.name, given(&assignment.value))))
            }
        }
    }
}

/// `None` only if the object is known to lack the name.
fn assigned_to(values: &Value, name: &str) -> Option<Value> {
    match (values.names(), values.as_call("merge")) {
        (Some(_), _) => values.get(name).cloned(),
        (_, Some(parts)) => parts.iter().rev().find_map(|part| assigned_to(part, name)),
        _ => Some(values.attribute(name)),
    }
}

impl<'a> Frame<'a> {
    /// What the engines make of the text of a `TF_VAR_*` or a `-var`: a string for a primitive type
    /// or none, and otherwise code.
    pub fn read_input(&'a self, variable: Address<'a>, text: &str) -> Value {
        let is_text = self.argument(variable, "type").is_none()
            || matches!(self.type_of(variable), Type::String | Type::Number | Type::Bool);
        if is_text {
            return Value::text(text);
        }
        let code = File::of_expression(text).map(|file| self.evaluator.model.keep(file));
        code.and_then(|file| Some(self.evaluate(file, file.expression()?))).unwrap_or_else(Value::absent)
    }
}
