//! A value as a term: known, symbolic, or known in part.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::number::Number;
use super::types::{Field, Type};
use crate::syntax::normalized;

/// A deeper or larger value is known only by its digest, which bounds every walk of one.
const MAX_DEPTH: u16 = 256;
const MAX_SIZE: u32 = 1 << 20;

/// Cheap to clone and to compare. Equal values are the same for all inputs; unequal ones may be.
#[derive(Clone)]
pub(crate) struct Value(Rc<Node>);

struct Node {
    op: Op,
    parts: Vec<Value>,
    /// For a symbolic value, what is known of its type.
    kind: Type,
    digest: u128,
    traits: u8,
    /// How many loops around it this takes its variables from.
    loose: u16,
    depth: u16,
    /// The number of known collections and their elements, with each repeat counted.
    size: u32,
}

pub(crate) type Names = Rc<[CompactString]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Null(Type),
    Bool(bool),
    Number(Number),
    Text(CompactString),
    Tuple,
    /// With the type of its elements.
    List(Type),
    /// Its elements are known, and in the engines' order.
    Set(Type),
    /// The names are in order, one for each part.
    Object(Names),
    Map(Names, Type),
    /// A block's arguments, in which `null` is the same as nothing.
    Body(Names),
    Sensitive,
    /// Something that only has a name, such as an input.
    Symbol(CompactString),
    /// A resource or a module call by its address and type. The parts are the keys that are not known.
    Managed(CompactString, CompactString),
    /// A data source of this type. It has no state, so it is known by its provider and arguments.
    Read(CompactString),
    /// The key and value of any one element of its part, for the block this many calls deep.
    Element(usize),
    /// The key and value of the element of a loop around it; 0 is the innermost.
    Bound(u16),
    Call(CompactString),
    Operator(&'static str),
    Index,
    Convert(Type),
    /// Its first part, converted to the type that it has in common with the second.
    Unify,
    /// A condition and two values, neither of which is converted.
    Pick,
    /// Strings in a row.
    Join,
    /// A collection, then the condition, the key and the value for each of its elements.
    Loop(Gathering),
    /// A condition, a key and a value for each element that a collection may have.
    Gather(Gathering),
    /// What a lookup gives where there is no such element.
    Absent,
    /// Stands for a term that is too large to keep.
    Digest,
}

const SYMBOLIC: u8 = 1;
const SENSITIVE: u8 = 2;
const FAILS: u8 = 4;
const IMPURE: u8 = 8;
const BRANCHES: u8 = 16;
const HAS_ELEMENT: u8 = 32;
const HIDDEN_MARK: u8 = 64;
const FAILS_SOMETIMES: u8 = 128;
const MAY_BE_MARKED: u8 = SENSITIVE | HIDDEN_MARK | IMPURE;

impl Value {
    pub fn null() -> Value {
        Value::typed_null(Type::Any)
    }

    pub(super) fn typed_null(kind: Type) -> Value {
        Value::node(Op::Null(kind), Vec::new(), Type::Unknown)
    }

    pub fn bool(truth: bool) -> Value {
        thread_local! {
            static BOTH: [Value; 2] = [false, true].map(|truth| Value::node(Op::Bool(truth), Vec::new(), Type::Bool));
        }
        BOTH.with(|both| both[usize::from(truth)].clone())
    }

    pub fn number(number: impl Into<Number>) -> Value {
        Value::node(Op::Number(number.into()), Vec::new(), Type::Number)
    }

    pub fn position(position: usize) -> Value {
        Value::number(position as i64)
    }

    pub fn text(text: &str) -> Value {
        let text = if text.is_ascii() { text.into() } else { normalized(text.to_owned()).into() };
        Value::node(Op::Text(text), Vec::new(), Type::String)
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::node(Op::Tuple, items.into_iter().collect(), Type::Unknown)
    }

    /// The items have the type already.
    pub(super) fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        Value::node(Op::List(element), items.into_iter().collect(), Type::Unknown)
    }

    /// Of two entries with one name, the last counts.
    pub fn object<Name: Into<CompactString>>(entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::named(entries, Op::Object)
    }

    pub(super) fn named<Name: Into<CompactString>>(
        entries: impl IntoIterator<Item = (Name, Value)>,
        op: impl FnOnce(Names) -> Op,
    ) -> Value {
        let mut entries: SmallVec<[(CompactString, _); 16]> =
            entries.into_iter().map(|(name, value)| (name.into(), value)).collect();
        if !entries.is_sorted_by(|left, right| left.0 < right.0) {
            entries.reverse();
            entries.sort_by(|left, right| left.0.cmp(&right.0));
            entries.dedup_by(|later, earlier| later.0 == earlier.0);
        }
        let names = entries.iter_mut().map(|(name, _)| std::mem::take(name)).collect();
        Value::node(op(names), entries.drain(..).map(|(_, value)| value).collect(), Type::Unknown)
    }

    pub fn symbol(name: &str) -> Value {
        Value::node(Op::Symbol(name.into()), Vec::new(), Type::Unknown)
    }

    /// A variable's value, which `may_be_marked` in a way that no term shows: by a caller, or as ephemeral.
    pub(super) fn input(name: &str, may_be_marked: bool) -> Value {
        let traits = SYMBOLIC | if may_be_marked { HIDDEN_MARK } else { 0 };
        Value::with_traits(Op::Symbol(name.into()), Vec::new(), Type::Unknown, traits)
    }

    /// The element of a loop around it, which may have the marks of what it is `like`.
    pub(super) fn bound_like(like: &Value, outward: u16, kind: Type) -> Value {
        let traits = SYMBOLIC | if like.0.traits & MAY_BE_MARKED == 0 { 0 } else { HIDDEN_MARK };
        Value::with_traits(Op::Bound(outward), Vec::new(), kind, traits)
    }

    pub fn absent() -> Value {
        Value::failure(Op::Absent, Vec::new())
    }

    /// An operation that the engines reject. It stays a term, so that two failures are equal only
    /// if they are the same one.
    pub(super) fn failure(op: Op, parts: Vec<Value>) -> Value {
        Value::with_traits(op, parts, Type::Unknown, FAILS | SYMBOLIC)
    }

    /// The term as it stands, with nothing folded.
    pub(super) fn node(op: Op, parts: Vec<Value>, kind: Type) -> Value {
        let traits = match &op {
            Op::Null(_) | Op::Bool(_) | Op::Number(_) | Op::Text(_) | Op::Tuple | Op::List(_) | Op::Set(_) => 0,
            Op::Object(_) | Op::Map(..) | Op::Body(_) => 0,
            Op::Sensitive => SENSITIVE,
            Op::Pick if parts[1..].iter().any(Value::fails) => SYMBOLIC | BRANCHES | FAILS_SOMETIMES,
            Op::Pick | Op::Gather(_) => SYMBOLIC | BRANCHES,
            // An attribute keeps the mark of the argument that sets it, and its provider may add one.
            Op::Managed(..) | Op::Read(_) => SYMBOLIC | HIDDEN_MARK,
            Op::Element(_) => SYMBOLIC | HAS_ELEMENT,
            Op::Index if !parts[0].has_its_attributes() => SYMBOLIC | FAILS_SOMETIMES,
            Op::Call(name) if crate::model::IMPURE_FUNCTIONS.contains(&name.as_str()) => SYMBOLIC | IMPURE,
            Op::Call(name) if name != "try" && name != "can" => SYMBOLIC | FAILS_SOMETIMES,
            _ => SYMBOLIC,
        };
        Value::with_traits(op, parts, kind, traits)
    }

    fn with_traits(mut op: Op, mut parts: Vec<Value>, mut kind: Type, mut traits: u8) -> Value {
        let digest = digest(&op, &parts);
        let (mut loose, mut depth, mut size) = (if let Op::Bound(outward) = op { outward + 1 } else { 0 }, 0, 1_u32);
        let (is_known, strict) = (traits & SYMBOLIC == 0, op.strict_parts());
        let catches = matches!(op, Op::Call(_) | Op::Unify | Op::Read(_));
        for (at, part) in parts.iter().enumerate() {
            traits |=
                part.0.traits & if at < strict { !0 } else { !(FAILS | if catches { FAILS_SOMETIMES } else { 0 }) };
            loose = loose.max(part.0.loose.saturating_sub(op.binders(at)));
            depth = depth.max(part.0.depth.saturating_add(1));
            size = size.saturating_add(if is_known { part.0.size } else { 0 });
        }
        if let Op::Read(_) = op {
            // A provider takes the marks off what it is given.
            traits &= !SENSITIVE;
        }
        if (depth > MAX_DEPTH || size > MAX_SIZE) && loose == 0 {
            (op, parts, kind, depth, size, traits) = (Op::Digest, Vec::new(), Type::Unknown, 0, 1, traits | SYMBOLIC);
        }
        Value(Rc::new(Node { digest, op, parts, kind, traits, loose, depth, size }))
    }

    /// The same operation on other parts, folded anew.
    pub fn with_parts(&self, mut parts: Vec<Value>) -> Value {
        match (self.op(), parts.as_slice()) {
            (Op::Body(names), _) => Value::body(names.iter().cloned().zip(parts)),
            (Op::Sensitive, [inner]) => inner.sensitive(),
            (Op::Call(name), _) => Value::call(name, parts),
            (Op::Operator(operator), _) => Value::operate(operator, parts),
            (Op::Index, [base, key]) => base.index(key),
            (Op::Convert(kind), [inner]) => inner.convert(kind),
            (Op::Unify, [value, other]) => value.unified_with(other),
            (Op::Pick, [condition, yes, no]) => Value::pick(condition, yes, no),
            (Op::Join, _) => Value::join(parts),
            (Op::Loop(gathering), _) => Value::looped(*gathering, parts.remove(0), &parts),
            (Op::Gather(gathering), _) => Value::gather(*gathering, parts),
            (op, _) => Value::node(op.clone(), parts, self.0.kind.clone()),
        }
    }

    /// Rebuilds the term from its leaves up. `replace` gets each subterm and the number of loops
    /// around it, and answers `None` to go on into its parts.
    pub fn rewritten(&self, replace: &dyn Fn(&Value, u16) -> Option<Value>) -> Value {
        self.rewrite(0, replace, &mut HashMap::default())
    }

    fn rewrite(
        &self,
        loops: u16,
        replace: &dyn Fn(&Value, u16) -> Option<Value>,
        done: &mut HashMap<(u128, u8, u16), Value>,
    ) -> Value {
        // The elements of two loops have one digest, and may differ in their marks.
        let key = (self.0.digest, self.0.traits, loops);
        if let Some(new) = replace(self, loops).or_else(|| done.get(&key).cloned()) {
            return new;
        }
        let parts = self
            .parts()
            .iter()
            .enumerate()
            .map(|(at, part)| part.rewrite(loops + self.op().binders(at), replace, done));
        let parts: Vec<_> = parts.collect();
        let new = if parts == self.parts() { self.clone() } else { self.with_parts(parts) };
        done.insert(key, new.clone());
        new
    }

    /// Calls back once for each distinct subterm, from the top down. The answer says whether to go
    /// on into its parts.
    pub fn walk(&self, visit: &mut dyn FnMut(&Value) -> bool) {
        let (mut pending, mut seen) = (vec![self], HashSet::default());
        while let Some(value) = pending.pop() {
            if seen.insert(value.identity()) && visit(value) {
                pending.extend(value.parts().iter().rev());
            }
        }
    }

    /// Whether it or any subterm passes the test.
    pub fn any(&self, test: impl Fn(&Value) -> bool) -> bool {
        let mut is_found = false;
        self.walk(&mut |part| {
            is_found |= test(part);
            !is_found
        });
        is_found
    }

    /// Tells two evaluations apart that came to equal terms, such as two calls of `uuid()`.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub fn op(&self) -> &Op {
        &self.0.op
    }

    pub fn parts(&self) -> &[Value] {
        &self.0.parts
    }

    /// Its type, as far as that is known.
    pub fn kind(&self) -> Type {
        match self.op() {
            Op::Null(kind) => kind.clone(),
            Op::Tuple => Type::Tuple(self.parts().iter().map(Value::kind).collect()),
            Op::List(element) => Type::list(element.clone()),
            Op::Set(element) => Type::set(element.clone()),
            Op::Map(_, element) => Type::map(element.clone()),
            Op::Object(_) => Type::Object(
                self.fields()
                    .map(|(name, value)| Field { name: name.into(), kind: value.kind(), default: None })
                    .collect(),
            ),
            Op::Sensitive => self.parts()[0].kind(),
            _ => self.0.kind.clone(),
        }
    }

    /// Whether all of it is known. It may be sensitive.
    pub fn is_known(&self) -> bool {
        self.0.traits & SYMBOLIC == 0
    }

    /// Whether all of it is known, and may be shown.
    pub fn is_plain(&self) -> bool {
        self.0.traits & (SYMBOLIC | SENSITIVE) == 0
    }

    /// Whether the code marks any part of it as sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.0.traits & SENSITIVE != 0
    }

    /// Whether no part of it is sensitive or ephemeral, as far as the repository shows.
    pub(super) fn is_never_marked(&self) -> bool {
        let is_instance_key = |key: &Value| {
            matches!((key.op(), key.parts()), (Op::Index, [element, side])
                if matches!(element.op(), Op::Element(_)) && side.as_position() == Some(0))
        };
        let bare = if let Op::Convert(_) = self.op() { &self.parts()[0] } else { self };
        is_instance_key(bare) || self.0.traits & MAY_BE_MARKED == 0
    }

    /// Whether evaluating it is sure to be an error.
    pub fn fails(&self) -> bool {
        self.0.traits & FAILS != 0
    }

    /// Whether it may fail, as `[T.a[0].id]` does while there is no instance, and `lower(var.a)` for a null.
    pub(super) fn fails_sometimes(&self) -> bool {
        self.0.traits & FAILS_SOMETIMES != 0
    }

    /// Whether it is an object that is never null, and in which a lookup fails always or never.
    pub(super) fn has_its_attributes(&self) -> bool {
        matches!(self.op(), Op::Managed(..) | Op::Read(_) | Op::Element(_) | Op::Bound(_))
    }

    pub fn is_impure(&self) -> bool {
        self.0.traits & IMPURE != 0
    }

    /// Whether some part of it is one thing or another, by a condition that is not known.
    pub fn branches(&self) -> bool {
        self.0.traits & BRANCHES != 0
    }

    pub(super) fn has_element(&self) -> bool {
        self.0.traits & HAS_ELEMENT != 0
    }

    /// How many loops around it this takes its variables from.
    pub fn loose(&self) -> u16 {
        self.0.loose
    }

    pub fn is_null(&self) -> bool {
        matches!(self.op(), Op::Null(_))
    }

    /// As [`Value::is_null`], also for one whose type is kept as a conversion.
    pub fn is_any_null(&self) -> bool {
        self.is_null() || (matches!(self.op(), Op::Convert(_)) && self.parts()[0].is_null())
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Op::Bool(truth) = self.op() { Some(*truth) } else { None }
    }

    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    pub fn is_false(&self) -> bool {
        self.as_bool() == Some(false)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Op::Text(text) = self.op() { Some(text) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Op::Number(number) = self.op() { number.as_integer() } else { None }
    }

    pub fn as_position(&self) -> Option<usize> {
        self.as_integer()?.try_into().ok()
    }

    /// The elements of a tuple, a list or a set.
    pub fn as_sequence(&self) -> Option<&[Value]> {
        matches!(self.op(), Op::Tuple | Op::List(_) | Op::Set(_)).then(|| self.parts())
    }

    /// The keys of an object, a map or a body.
    pub fn names(&self) -> Option<&[CompactString]> {
        if let Op::Object(names) | Op::Map(names, _) | Op::Body(names) = self.op() { Some(names) } else { None }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names().unwrap_or_default().iter().map(CompactString::as_str).zip(self.parts())
    }

    /// A map's entries as an object.
    pub fn to_object(&self) -> Value {
        Value::object(self.fields().map(|(name, entry)| (name, entry.clone())))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        Some(&self.parts()[self.names()?.binary_search_by(|key| key.as_str().cmp(name)).ok()?])
    }

    /// Whether it is a collection whose elements are listed.
    pub fn is_listed(&self) -> bool {
        self.as_sequence().or(self.names().map(|_| self.parts())).is_some()
    }

    /// The arguments, if this is a call of the function that could not be folded.
    pub fn as_call(&self, function: &str) -> Option<&[Value]> {
        matches!(self.op(), Op::Call(name) if name == function).then(|| self.parts())
    }

    pub fn sensitive(&self) -> Value {
        if *self.op() == Op::Sensitive {
            self.clone()
        } else {
            Value::node(Op::Sensitive, vec![self.clone()], Type::Unknown)
        }
    }

    /// Without the mark on the whole of it.
    pub fn unmarked(&self) -> &Value {
        if *self.op() == Op::Sensitive { &self.parts()[0] } else { self }
    }

    /// Without any mark.
    pub fn revealed(&self) -> Value {
        self.rewritten(&|part, _| match part.op() {
            Op::Sensitive => Some(part.unmarked().revealed()),
            _ => (!part.is_sensitive()).then(|| part.clone()),
        })
    }

    /// An operation on marked values is that on the bare ones, and its result is marked.
    pub(super) fn lifted(operands: &[impl Borrow<Value>], operate: impl FnOnce(Vec<Value>) -> Value) -> Option<Value> {
        let operands = operands.iter().map(Borrow::<Value>::borrow);
        let is_marked = operands.clone().any(|operand| *operand.op() == Op::Sensitive);
        is_marked.then(|| operate(operands.map(|operand| operand.unmarked().clone()).collect()).sensitive())
    }
}

impl Op {
    /// How many of the first parts are evaluated whenever the whole is.
    pub fn strict_parts(&self) -> usize {
        match self {
            Op::Call(name) if name == "try" || name == "can" => 0,
            Op::Gather(Gathering::Literal) => usize::MAX,
            Op::Gather(_) | Op::Operator("&&" | "||") | Op::Read(_) => 0,
            Op::Pick | Op::Unify | Op::Loop(_) | Op::Operator("?") => 1,
            _ => usize::MAX,
        }
    }

    fn binders(&self, part: usize) -> u16 {
        u16::from(matches!(self, Op::Loop(_)) && part > 0)
    }
}

/// Two terms with one 128-bit digest are taken to be one term.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.0.digest);
    }
}

/// An order with no meaning, which puts the operands of `==` and the like into one spelling.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.digest.cmp(&other.0.digest)
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

fn digest(op: &Op, parts: &[Value]) -> u128 {
    thread_local! {
        static BYTES: RefCell<Bytes> = const { RefCell::new(Bytes(Vec::new())) };
    }
    BYTES.with_borrow_mut(|bytes| {
        bytes.0.clear();
        op.hash(bytes);
        parts.iter().for_each(|part| part.hash(bytes));
        xxhash_rust::xxh3::xxh3_128(&bytes.0)
    })
}

struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

/// What a loop makes of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gathering {
    Tuple,
    /// A key may not repeat.
    Object,
    /// An object of the values that share each key.
    Groups,
    /// An object in which the last of two keys counts.
    Literal,
    Splat,
}
