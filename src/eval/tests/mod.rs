//! Compares the evaluator with both engines on generated expressions, in value, type, sensitivity
//! and failure. A value that stays symbolic claims nothing but its type, so most must fold.

mod console;
mod grammar;

use super::{Evaluator, Op, Settings, Value};
use crate::fuzzing::{FOLDER, workspace_of};
use crate::harness::{self, ENGINES};
use crate::model::{Kind, Model, Neighbours, Shell};
use crate::syntax::{Expr, File, Slot};
use console::Outcome;
use grammar::Grammar;

const VARIABLES: &str = include_str!("variables.hcl");
const CASES: usize = 6000;

/// What the evaluator makes of one expression.
struct Evaluated {
    /// With the variables at their defaults.
    direct: Value,
    /// For any inputs.
    general: Value,
    /// `general`, with the defaults then put in.
    filled: Value,
    /// Whether a part of it stays symbolic. Folding may drop that part, and with it a failure.
    has_open_part: bool,
    /// Whether a conditional or a logical operator has an operand that fails, or a null for a
    /// truth. Folding for any inputs takes each operand to have a value of its type.
    has_void_operand: bool,
}

#[test]
#[ignore = "needs terraform and tofu on PATH"]
fn generated_expressions_mean_what_the_engines_say() {
    let mut grammar = Grammar::new(harness::seed());
    let expressions: Vec<_> = std::iter::repeat_with(|| grammar.expression()).take(CASES).collect();
    let evaluated = compare(&expressions);
    let share = |test: fn(&Evaluated) -> bool| evaluated.iter().filter(|case| test(case)).count() * 100 / CASES;
    let (known, failing) = (share(|case| case.direct.is_known()), share(|case| case.direct.fails()));
    let filled = share(|case| !case.general.is_known() && case.filled.is_known());
    println!("{known}% are known, {failing}% fail, and {filled}% are known once their inputs are filled in");
    assert!(known >= 55 && known + failing >= 80 && filled >= 20);
}

#[test]
#[ignore = "needs terraform and tofu on PATH"]
fn what_other_seeds_found_stays_mended() {
    compare(&Vec::from_iter(include_str!("found.txt").lines().map(str::to_owned)));
}

/// Panics with the shortest expressions on which an engine disagrees.
fn compare(expressions: &[String]) -> Vec<Evaluated> {
    let (evaluated, mut disagreements) = (evaluate(expressions), Vec::new());
    let answers = ENGINES.map(|engine| console::ask(engine, VARIABLES, expressions));
    for (at, (code, ours)) in expressions.iter().zip(&evaluated).enumerate() {
        let found = ENGINES.iter().zip(&answers).find_map(|(engine, answers)| {
            Some(format!("{code}\n    {}\n    {engine}: {:?}", ours.contradiction(&answers[at])?, answers[at]))
        });
        disagreements.extend(found.map(|told| (code.len(), told, answers[0][at] != answers[1][at])));
    }
    disagreements.sort();
    disagreements.dedup();
    let told = disagreements.iter().take(60);
    let told = told.map(|(_, told, differ)| format!("{told}{}\n", if *differ { " (the engines differ)" } else { "" }));
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), String::from_iter(told));
    evaluated
}

fn evaluate(expressions: &[String]) -> Vec<Evaluated> {
    let (workspace, shell) = (workspace_of(VARIABLES), Shell::default());
    let (neighbours, module) = (Neighbours::new(&workspace), workspace.module(FOLDER.as_ref(), "").unwrap());
    let model = Model::new(&workspace, &neighbours, &shell, &module);
    let evaluator = Evaluator::new(&model, Settings::default());
    let any = evaluator.home();
    let variables = model.home().declared(Kind::Variable).map(|variable| variable.address);
    let defaults = variables.map(|variable| (variable.name, any.setting(variable, "default").unwrap()));
    let given = evaluator.root(model.home(), defaults.collect());
    let default_of = |input: &Value| match input.op() {
        Op::Symbol(name) => given.inputs.get(name.strip_prefix("var.")?).cloned(),
        _ => None,
    };
    let evaluate = |code: &String| {
        let file = model.keep(File::of_expression(code).unwrap_or_else(|| panic!("{code} does not parse")));
        let [direct, general] = [given, any].map(|frame| frame.evaluate(file, file.expression().unwrap()));
        let (mut has_open_part, mut has_void_operand) = (false, false);
        file.expression().unwrap().visit(file.text(), &mut Vec::new(), &mut |place| {
            let (part, is_closed) = (given.evaluate(file, place.expr), !reads_loop(file, place.expr));
            has_open_part |= is_closed && Outcome::of(&part) == Outcome::Open;
            has_void_operand |= match place.slot {
                Slot::Operand("?") => !part.is_known() || (part.is_null() && general.branches()),
                Slot::Interpolation(_) => part.fails() && code.contains("%{if"),
                Slot::Operand("&&" | "||") => !part.is_known() || part.is_null(),
                _ => false,
            } && is_closed;
            true
        });
        Evaluated {
            has_open_part,
            has_void_operand,
            direct,
            filled: general.rewritten(&|part, _| default_of(part)),
            general,
        }
    };
    expressions.iter().map(evaluate).collect()
}

fn reads_loop(file: &File, part: &Expr) -> bool {
    let mut is_found = false;
    part.visit(file.text(), &mut Vec::new(), &mut |place| {
        is_found |= matches!(place.free_name(file.text()), Some("k" | "v"));
        true
    });
    is_found
}

impl Evaluated {
    fn contradiction(&self, theirs: &Outcome) -> Option<String> {
        let (direct, filled) = (Outcome::of(&self.direct), Outcome::of(&self.filled));

        let has_other_type = |value: &&Value| {
            let ours = console::printed(&value.kind());
            // A null and an empty collection may lack the type that other values would have.
            matches!(theirs, Outcome::Is { kind, .. } if !kind.contains("dynamic") && !console::fits(&ours, kind))
        };
        if self.has_open_part && (*theirs == Outcome::Fails || self.has_void_operand) {
            None
        } else if !direct.allows(theirs) {
            Some(format!("evaluated: {direct:?}"))
        } else if !filled.allows(theirs) && *theirs != Outcome::Fails && !self.has_void_operand {
            // Folding for any inputs may lose a failure, and keeps every value.
            Some(format!("folded to {}, and filled in: {filled:?}", self.general))
        } else {
            let mistyped = [&self.direct, &self.general].into_iter().find(has_other_type)?;
            Some(format!("{mistyped} has the type {}", console::printed(&mistyped.kind())))
        }
    }
}
