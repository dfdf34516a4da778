//! What a module's code expects of each variable, followed through locals.

use foldhash::{HashMap, HashSet};

use crate::eval::Type;
use crate::model::{Address, Kind, Model};
use crate::syntax::{Block, Expr, ExprKind, File, FileName, Item, Module, Part, Step, binders};
use crate::text::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Demand {
    /// `any` where the use shows nothing.
    Type(Type),
    /// A list or a map.
    Collection,
    /// An operand of `==` or `!=`, which tell a list from a tuple and 5 from "5".
    Compared,
    /// One part is read, by its name if that is spelled out. `whole` is what that takes of the value.
    Part { name: Option<String>, whole: Box<Demand>, part: Box<Demand> },
}

const NOTHING: Demand = Demand::Type(Type::Any);
const STRING: Demand = Demand::Type(Type::String);

pub(crate) struct Use<'a> {
    pub file: &'a File,
    pub span: Span,
    pub demand: Demand,
}

pub(crate) struct Uses<'a> {
    by_variable: HashMap<&'a str, Vec<Use<'a>>>,
    /// A local is taken out while it is followed, so that a loop of them ends.
    locals: HashMap<&'a str, (&'a File, &'a Expr<'a>)>,
    followed: HashSet<(&'a str, Demand)>,
    /// The names that a loop binds.
    bound: HashSet<(&'a FileName, Span)>,
}

impl Demand {
    pub fn kind(&self) -> &Type {
        match self {
            Demand::Type(kind) => kind,
            Demand::Part { whole, .. } => whole.kind(),
            _ => &Type::Any,
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Demand::Collection | Demand::Part { .. }) || self.kind().is_collection()
    }

    pub fn noun(&self) -> &'static str {
        if self.is_collection() && *self.kind() == Type::Any { "a list or a map" } else { self.kind().noun() }
    }

    /// Whether the use takes any keys at a place where the type has an object, which drops them.
    pub fn loses_keys_to(&self, kind: &Type) -> bool {
        match (self, kind) {
            (Demand::Part { name: Some(name), part, .. }, Type::Object(fields)) => {
                fields.iter().any(|field| field.name == *name && part.loses_keys_to(&field.kind))
            }
            (_, Type::Object(_)) => self.is_collection(),
            (Demand::Part { part, .. }, _) => part.loses_keys_to(kind.element()),
            // An open element type may only stand for an attribute that is read.
            (Demand::Type(wanted), _) if !wanted.element().has_any() => {
                Demand::Type(wanted.element().clone()).loses_keys_to(kind.element())
            }
            _ => false,
        }
    }
}

impl<'a> Uses<'a> {
    pub fn new(module: &'a Module) -> Self {
        let blocks = module.blocks().filter(|(_, block)| block.kind == "locals");
        let locals = blocks.flat_map(|(file, block)| {
            block.body.attributes().map(move |argument| (argument.name, (file, &argument.value)))
        });
        let bound = module
            .files()
            .flat_map(|file| binders(file.text(), file.body().items).into_keys().map(|name| (&file.name, name)));
        let (by_variable, followed) = Default::default();
        let mut uses = Uses { by_variable, locals: locals.collect(), followed, bound: bound.collect() };
        for (file, block) in module.blocks() {
            let is_provided = matches!(block.kind, "resource" | "data" | "provider");
            uses.block(file, block, block.label(0).filter(|_| is_provided).unwrap_or_default());
        }
        uses
    }

    /// Adds the arguments of the home module's calls, by the types that the called modules declare today.
    pub fn with_callees(mut self, model: &'a Model<'a>) -> Self {
        for call in model.home().declared(Kind::Module) {
            let Some(callee) = model.called(call) else { continue };
            for input in call.inputs() {
                let declared = Type::declared(callee, Address::untyped(Kind::Variable, input.name));
                // The attributes that an object needs say nothing of what else the caller reads.
                if let Some(kind) = declared.filter(|kind| kind.is_collection() && !kind.has_object()) {
                    self.expr(call.file, &input.value, &Demand::Type(kind));
                }
            }
        }
        self
    }

    pub fn of(&self, name: &str) -> &[Use<'a>] {
        self.by_variable.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn as_collection(&self, name: &str) -> Option<&Use<'a>> {
        self.of(name).iter().find(|other| other.demand.is_collection())
    }

    fn block(&mut self, file: &'a File, block: &'a Block<'a>, type_name: &str) {
        for item in block.body.items {
            match item {
                Item::Attribute(it) => self.expr(file, &it.value, &of_argument(type_name, block.kind, it.name)),
                Item::Block(nested) => self.block(file, nested, type_name),
            }
        }
    }

    fn expr(&mut self, file: &'a File, expr: &'a Expr<'a>, demand: &Demand) {
        let text = file.text();
        let expr = expr.unwrapped(text);
        // A part of a compared value is compared too.
        let inner = if *demand == Demand::Compared { demand } else { &NOTHING };
        match expr.kind {
            ExprKind::Traversal(base, steps) => {
                steps.iter().filter_map(Step::as_index).for_each(|key| self.expr(file, key, &NOTHING));
                let through = |steps: &[Step]| steps.iter().rfold(demand.clone(), |it, step| before(step, it, text));
                match (&text[base.span], steps) {
                    (root @ ("var" | "local"), [Step::Attribute(name), rest @ ..])
                        if !self.bound.contains(&(&file.name, base.span)) =>
                    {
                        let place = Use { file, span: Span::new(base.span.start, name.end), demand: through(rest) };
                        self.reference(root, &text[*name], place);
                    }
                    _ => self.expr(file, base, &through(steps)),
                }
            }
            // A JSON string is seen as a heredoc, though it may stand for a value of any type.
            ExprKind::Template(parts) => self.parts(file, parts, if file.is_native() { &STRING } else { &NOTHING }),
            // What these try may well fail.
            _ if expr.catches_failures() => {}
            ExprKind::Call { name, arguments, expands_last: false } => {
                for (position, argument) in arguments.iter().enumerate() {
                    self.expr(file, argument, &of_parameter(name, position, arguments, demand, text));
                }
            }
            ExprKind::Operation { operator, operands } => {
                let has_null = operands.iter().any(|expr| &text[expr.span] == "null");
                for (position, operand) in operands.iter().enumerate() {
                    let demand = match (operator, position) {
                        ("?", 0) | ("&&" | "||" | "!", _) => &Demand::Type(Type::Bool),
                        ("?", _) => demand,
                        ("==" | "!=", _) if has_null => &NOTHING,
                        ("==" | "!=", _) => &Demand::Compared,
                        _ => &Demand::Type(Type::Number),
                    };
                    self.expr(file, operand, demand);
                }
            }
            ExprKind::For(each) => {
                self.expr(file, &each.collection, &Demand::Collection);
                each.scoped().for_each(|part| self.expr(file, part, &NOTHING));
            }
            _ => expr.children().into_iter().for_each(|child| self.expr(file, child, inner)),
        }
    }

    fn parts(&mut self, file: &'a File, parts: &'a [Part<'a>], demand: &Demand) {
        for part in parts {
            match part {
                Part::Text(_) => {}
                Part::Interpolation(expr, _) => self.expr(file, expr, demand),
                Part::Directive(directive) => {
                    let subject =
                        if directive.variables.is_empty() { Demand::Type(Type::Bool) } else { Demand::Collection };
                    self.expr(file, &directive.subject, &subject);
                    directive.branches.iter().for_each(|branch| self.parts(file, branch, demand));
                }
            }
        }
    }

    fn reference(&mut self, root: &str, name: &'a str, place: Use<'a>) {
        if place.demand == NOTHING {
            return;
        }
        if root == "var" {
            self.by_variable.entry(name).or_default().push(place);
        } else if self.followed.insert((name, place.demand.clone()))
            && let Some((file, value)) = self.locals.remove(name)
        {
            self.expr(file, value, &place.demand);
            self.locals.insert(name, (file, value));
        }
    }
}

/// What a value must be, for the step to lead from it to what is demanded.
fn before(step: &Step, demand: Demand, text: &str) -> Demand {
    let is_position = |key: &Expr| matches!(key.kind, ExprKind::Literal) || key.is_path(text, "count", "index");
    let whole = match step {
        // A splat takes a single value too.
        _ if step.is_splat() => return NOTHING,
        _ if demand == Demand::Compared => Demand::Collection,
        Step::Attribute(_) => Demand::Type(Type::map(Type::Any)),
        Step::Index(key, _) if key.as_string(text).is_some() => Demand::Type(Type::map(Type::Any)),
        Step::Index(key, _) if !is_position(key) => Demand::Collection,
        Step::Index(..) | Step::Other(..) => Demand::Type(Type::list(demand.kind().clone())),
    };
    let name = step.as_attribute().map(|span| text[span].to_owned()).or_else(|| step.as_index()?.as_string(text));
    Demand::Part { name, whole: Box::new(whole), part: Box::new(demand) }
}

/// `type_name` is that of the resource, or the provider's name. In some providers `tags` is a list.
fn of_argument(type_name: &str, block_kind: &str, name: &str) -> Demand {
    let provider = type_name.split('_').next().unwrap_or_default();
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    Demand::Type(match (block_kind, provider, name) {
        ("resource" | "data" | "module", _, "count") => Type::Number,
        ("resource" | "data" | "module" | "dynamic", _, "for_each") => return Demand::Collection,
        (_, "aws", "tags") if type_name == "aws_autoscaling_group" => Type::Any,
        ("resource" | "data" | "default_tags" | "tag_specifications", "aws" | "azurerm" | "azapi", "tags")
        | ("resource", "google", "labels") => Type::map(Type::String),
        ("resource", "aws" | "azurerm", _) if ends(&["_ids", "_arns", "cidr_blocks"]) => Type::list(Type::String),
        ("resource", "aws" | "azurerm" | "google" | "local", _)
            if ends(&["policy", "_json", "user_data", "content"]) =>
        {
            Type::String
        }
        _ => Type::Any,
    })
}

fn of_parameter(function: &str, position: usize, arguments: &[Expr], result: &Demand, text: &str) -> Demand {
    const OF_STRINGS: &[&str] = &[
        "base64decode",
        "base64encode",
        "chomp",
        "endswith",
        "file",
        "jsondecode",
        "lower",
        "regex",
        "regexall",
        "replace",
        "split",
        "startswith",
        "title",
        "trim",
        "trimprefix",
        "trimspace",
        "trimsuffix",
        "upper",
        "yamldecode",
    ];
    let is_string = |expr: &Expr| matches!(expr.unwrapped(text).kind, ExprKind::Template(_));
    let literal_elements = arguments.iter().flat_map(|argument| match argument.kind {
        ExprKind::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
        ExprKind::Tuple(items) => items.iter().collect(),
        _ => Vec::new(),
    });
    // What is joined to literal strings is taken to hold strings too.
    let joined = || match (result.kind().element(), literal_elements.collect::<Vec<_>>()) {
        (Type::Any, elements) if !elements.is_empty() && elements.iter().all(|expr| is_string(expr)) => Type::String,
        (element, _) => element.clone(),
    };
    let like = |other: usize| if arguments.get(other).is_some_and(is_string) { Type::String } else { Type::Any };
    Demand::Type(match (function, position) {
        ("merge", _) => Type::map(joined()),
        ("concat", _) => Type::list(joined()),
        ("lookup", 0) => Type::map(like(2)),
        ("keys" | "values", 0) => Type::map(Type::Any),
        ("contains", 0) => Type::list(like(1)),
        ("element", 0) => Type::list(result.kind().clone()),
        ("toset", 0) if *result == Demand::Collection => Type::list(Type::String),
        ("toset" | "tolist" | "distinct" | "slice", 0) => Type::list(result.kind().element().clone()),
        ("join", 1) | ("compact" | "sort" | "zipmap", 0) => Type::list(Type::String),
        ("cidrsubnet" | "cidrhost" | "substr" | "templatefile" | "join", 0) => Type::String,
        _ if OF_STRINGS.contains(&function) => Type::String,
        _ => Type::Any,
    })
}
