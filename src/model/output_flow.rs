//! Follows the outputs of a module through the expressions of one file that reads them.

use foldhash::{HashMap, HashSet};

use crate::syntax::{Block, Expr, ExprKind, File, Item, Step, binders};
use crate::text::Span;

/// What a value holds of the module.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// One instance's outputs.
    Outputs,
    /// A list or map of those.
    Instances,
}

impl Shape {
    /// Of a module call or a component.
    pub fn of_block(block: &Block) -> Shape {
        let is_repeated = block.body.value("count").or(block.body.value("for_each")).is_some();
        if is_repeated { Shape::Instances } else { Shape::Outputs }
    }
}

/// Gets the names that a traversal starts with. If they lead to the module, it says what they hold
/// of it and how many of them that takes.
pub(super) type Source<'f> = &'f dyn Fn(&[&str]) -> Option<(Shape, usize)>;

pub(super) struct Flow<'f> {
    text: &'f str,
    source: Source<'f>,
    binders: HashMap<Span, &'f str>,
    /// The loop variables that hold one instance's outputs, by their place in the text.
    holders: HashSet<*const u8>,
    /// The name of each output that is read.
    pub names: Vec<Span>,
    /// The first expression that passes the outputs on without naming one.
    pub escape: Option<Span>,
}

impl<'f> Flow<'f> {
    pub fn through(file: &'f File, items: impl IntoIterator<Item = &'f Item<'f>>, source: Source<'f>) -> Self {
        let (text, items, (holders, names, escape)) = (file.text(), Vec::from_iter(items), Default::default());
        let mut flow = Flow { text, source, binders: binders(text, items.iter().copied()), holders, names, escape };
        items.into_iter().for_each(|item| flow.item("", item));
        flow
    }

    /// `around` is the kind of the block that holds it.
    fn item(&mut self, around: &str, item: &'f Item<'f>) {
        match item {
            Item::Block(block) if matches!(block.kind, "moved" | "removed") => {}
            Item::Block(block) => block.body.items.iter().for_each(|inner| self.item(block.kind, inner)),
            Item::Attribute(argument) => {
                // An address passes no value on.
                let is_address = match argument.name {
                    "depends_on" => around != "locals",
                    "to" => around == "import",
                    "target" | "replace" => around == "plan_options" || around.starts_with("override_"),
                    name => name == "expect_failures" && around == "run",
                };
                for element in argument.value.elements() {
                    let escape = self.shape(element).filter(|_| !is_address).map(|_| element.span);
                    self.escape = self.escape.or(escape);
                }
            }
        }
    }

    fn consume(&mut self, expr: &Expr) {
        if self.shape(expr).is_some() {
            self.escape.get_or_insert(expr.span);
        }
    }

    fn shape(&mut self, expr: &Expr) -> Option<Shape> {
        let text = self.text;
        match expr.kind {
            ExprKind::Variable => {
                self.holders.contains(&self.binders.get(&expr.span)?.as_ptr()).then_some(Shape::Outputs)
            }
            ExprKind::Traversal(base, steps) => {
                steps.iter().filter_map(Step::as_index).for_each(|key| self.consume(key));
                let first = &text[base.span];
                if !matches!(base.kind, ExprKind::Variable) || self.binders.contains_key(&base.span) {
                    return self.shape(base).and_then(|start| self.follow(start, steps));
                }
                let names = steps.iter().map_while(|step| Some(&text[self.name_in(step)?]));
                let (start, taken) = (self.source)(&[first].into_iter().chain(names).collect::<Vec<_>>())?;
                self.follow(start, &steps[taken - 1..])
            }
            ExprKind::Call { name, arguments, .. } if !arguments.is_empty() => {
                arguments[1..].iter().for_each(|argument| self.consume(argument));
                let key = arguments.get(1).and_then(|key| self.inside_quotes(key));
                match (self.shape(&arguments[0])?, name, key) {
                    (Shape::Instances, "values", _) => Some(Shape::Instances),
                    (Shape::Instances, "one" | "element", _) => Some(Shape::Outputs),
                    (Shape::Instances, "length" | "keys", _) => None,
                    (Shape::Outputs, "lookup", Some(name)) => {
                        self.names.push(name);
                        None
                    }
                    _ => self.escape.replace(arguments[0].span).and(None),
                }
            }
            ExprKind::For(each) => {
                let item = self.shape(&each.collection);
                self.escape = self.escape.or((item == Some(Shape::Outputs)).then_some(each.collection.span));
                self.holders.extend(item.and(each.variables.last()).map(|name| text[*name].as_ptr()));
                each.scoped().for_each(|inner| self.consume(inner));
                None
            }
            _ if !std::ptr::eq(expr.unwrapped(text), expr) => self.shape(expr.unwrapped(text)),
            _ => {
                expr.children().into_iter().for_each(|child| self.consume(child));
                None
            }
        }
    }

    fn inside_quotes(&self, key: &Expr) -> Option<Span> {
        key.as_string(self.text).map(|_| Span::new(key.span.start + 1, key.span.end - 1))
    }

    /// Of `.name` or `["name"]`.
    fn name_in(&self, step: &Step) -> Option<Span> {
        step.as_attribute().or_else(|| self.inside_quotes(step.as_index()?))
    }

    fn follow(&mut self, mut shape: Shape, steps: &[Step]) -> Option<Shape> {
        let mut is_splat = false;
        for step in steps {
            match (shape, self.name_in(step)) {
                _ if step.is_splat() => (shape, is_splat) = (Shape::Outputs, true),
                (Shape::Instances, _) => shape = Shape::Outputs,
                (Shape::Outputs, Some(name)) => {
                    self.names.push(name);
                    return None;
                }
                (Shape::Outputs, None) => return self.escape.replace(step.span()).and(None),
            }
        }
        Some(if is_splat { Shape::Instances } else { shape })
    }
}
