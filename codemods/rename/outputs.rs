//! The places that read an output.

use crate::edit::{Code, Context, Finding};
use crate::model::{Address, Declaration};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::text::Span;

/// Where callers, and the later runs of a test, spell the output's name.
pub(super) fn uses<'a>(context: &Context<'a>, output: &str) -> Result<Vec<(&'a File, Span)>, Finding> {
    let mut uses = Vec::new();
    for test in context.index.module.companions() {
        let runs = test.body.blocks_of("run").filter(|run| test.runs_own_module(run)).filter_map(|run| run.label(0));
        let reads = runs
            .flat_map(|run| context.index.references_to(Address::resource("run", run)))
            .filter(|it| it.file.name == test.name);
        uses.extend(
            reads
                .filter_map(|it| it.tail.first()?.as_attribute())
                .filter(|name| &test.text()[*name] == output)
                .map(|name| (test, name)),
        );
    }
    let users = context.model.users(context.index).all.iter().filter_map(|user| user.call).collect::<Vec<_>>();
    for users in users.chunk_by(|left, right| std::ptr::eq(left.0, right.0)) {
        let calls = &users.iter().map(|(_, call)| *call).collect::<Vec<_>>();
        for (file, block) in
            users[0].0.module.blocks().filter(|(_, it)| !matches!(it.kind.as_str(), "moved" | "removed"))
        {
            let mut flow = Flow { calls, text: file.text(), output, loops: Vec::new(), uses: Vec::new(), escape: None };
            let addresses: Vec<_> = ["depends_on", "to"]
                .iter()
                .filter(|_| block.kind != "locals")
                .filter_map(|name| block.body.value(name))
                .map(|it| it.span)
                .collect();
            block.visit(file.text(), &mut Vec::new(), &mut |it| {
                // An address passes no value on.
                let held = it.expr.elements().iter().filter(|item| flow.shape(item).is_some()).last();
                flow.escape = flow.escape.or(held.filter(|_| !addresses.contains(&it.expr.span)).map(|item| item.span));
                false
            });
            if let Some(span) = flow.escape {
                let message = format!(
                    "this passes on all of the module's outputs, so `{output}` cannot be followed to its readers"
                );
                return Err(Finding::at(Code::WHOLE_MODULE_READ, file, span, message)
                    .help("read the outputs here by name first"));
            }
            uses.extend(flow.uses.into_iter().map(|span| (file, span)));
        }
    }
    Ok(uses)
}

/// What a value holds of the called module.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// One instance's outputs.
    Outputs,
    /// A list or map of those.
    Instances,
}

/// Follows the value of a module call through one caller's expressions.
struct Flow<'f> {
    calls: &'f [Declaration<'f>],
    text: &'f str,
    output: &'f str,
    /// The variables of the loops around the expression, innermost last.
    loops: Vec<(&'f str, Option<Shape>)>,
    uses: Vec<Span>,
    escape: Option<Span>,
}

impl<'f> Flow<'f> {
    fn consume(&mut self, expr: &Expr) {
        if self.shape(expr).is_some() {
            self.escape.get_or_insert(expr.span);
        }
    }

    fn shape(&mut self, expr: &Expr) -> Option<Shape> {
        let text = self.text;
        match &expr.kind {
            ExprKind::Variable => self.loops.iter().rfind(|(name, _)| *name == &text[expr.span])?.1,
            ExprKind::Traversal(base, steps) => {
                steps.iter().filter_map(Step::as_index).for_each(|key| self.consume(key));
                let is_call = &text[base.span] == "module" && self.loops.iter().all(|(name, _)| *name != "module");
                let (start, steps) = if is_call {
                    (self.call(&text[steps[0].as_attribute()?]), &steps[1..])
                } else {
                    (self.shape(base), &steps[..])
                };
                self.follow(start?, steps)
            }
            ExprKind::Call { name, arguments, .. } if !arguments.is_empty() => {
                arguments[1..].iter().for_each(|argument| self.consume(argument));
                match (self.shape(&arguments[0])?, name.as_str()) {
                    (Shape::Instances, "values") => Some(Shape::Instances),
                    (Shape::Instances, "one" | "element") => Some(Shape::Outputs),
                    (Shape::Instances, "length" | "keys") => None,
                    _ => self.escape.replace(arguments[0].span).and(None),
                }
            }
            ExprKind::For(each) => {
                let item = self.shape(&each.collection);
                self.escape = self.escape.or((item == Some(Shape::Outputs)).then_some(each.collection.span));
                let outer = self.loops.len();
                self.loops.extend(each.variables.iter().map(|name| {
                    (&text[*name], item.filter(|_| Some(name) == each.variables.last()).and(Some(Shape::Outputs)))
                }));
                each.scoped().for_each(|inner| self.consume(inner));
                self.loops.truncate(outer);
                None
            }
            _ if !std::ptr::eq(expr.unwrapped(text), expr) => self.shape(expr.unwrapped(text)),
            _ => {
                expr.children().into_iter().for_each(|child| self.consume(child));
                None
            }
        }
    }

    fn call(&self, name: &str) -> Option<Shape> {
        let call = self.calls.iter().find(|call| call.address.name == name)?;
        Some(if call.value("count").or(call.value("for_each")).is_some() { Shape::Instances } else { Shape::Outputs })
    }

    fn follow(&mut self, mut shape: Shape, steps: &[Step]) -> Option<Shape> {
        let mut is_splat = false;
        for step in steps {
            let key = step
                .as_index()
                .filter(|key| key.as_string(self.text).is_some())
                .map(|key| Span::new(key.span.start + 1, key.span.end - 1));
            match (shape, step.as_attribute().or(key)) {
                _ if step.is_splat() => (shape, is_splat) = (Shape::Outputs, true),
                (Shape::Instances, _) => shape = Shape::Outputs,
                (Shape::Outputs, Some(name)) => {
                    self.uses.extend((&self.text[name] == self.output).then_some(name));
                    return None;
                }
                (Shape::Outputs, None) => return self.escape.replace(step.span()).and(None),
            }
        }
        Some(if is_splat { Shape::Instances } else { shape })
    }
}
