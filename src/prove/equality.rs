//! Whether a new value equals the old one for every input that the old one took.

use std::cell::Cell;

use super::conditions::{assuming, condition_in, guarded, odd_outcomes, replaced};
use super::{Cause, policies};
use crate::eval::{BLOCKS, Gathering, Op, Type, Value, decode};
use crate::model::providers::{self, Takes};

/// How many cases one comparison may tell apart, and how many terms it may visit.
const MAX_CASES: usize = 256;
const MAX_STEPS: usize = 1 << 20;

/// Where strings may be compared by what they mean as JSON.
#[derive(Clone, Copy)]
pub(super) enum Json<'j> {
    /// In the arguments with these paths.
    At(&'j [&'j str]),
    Anywhere,
}

pub(super) struct Comparison<'j> {
    json: Json<'j>,
    /// That of the resource whose schema converts the values, if they are its arguments.
    pub resource_type: &'j str,
    cases: Cell<usize>,
    steps: Cell<usize>,
    /// Set once the answer rests on what is written into JSON text being no JSON itself.
    pub has_filled_json: Cell<bool>,
}

/// The innermost parts that differ.
pub(super) struct Mismatch {
    /// The way there through blocks, objects and lists, last step first.
    steps: Vec<String>,
    old: Value,
    new: Value,
    /// Whether they are the values themselves, rather than operands or one case of several.
    is_direct: bool,
}

#[derive(Clone, Copy)]
struct Place<'n> {
    /// That of the resource or the data source whose arguments these are.
    resource_type: &'n str,
    /// Whether that is the compared block itself, and no data source that it reads.
    is_own: bool,
    /// The argument's name, after those of the blocks around it.
    path: &'n str,
    /// Whether the value is the nested blocks at that path, or what `dynamic` blocks make them of.
    are_blocks: bool,
    /// Whether a failure here is a failure of the plan, rather than something that `try` catches.
    is_strict: bool,
    /// Whether a `try` or a `can` on either side would catch the failure of a condition here.
    is_tried: bool,
    is_json: bool,
    /// Whether nothing but a provider's schema sees the type of the value.
    is_converted: bool,
}

type Compared = Result<(), Mismatch>;

impl<'j> Comparison<'j> {
    pub fn new(json: Json<'j>) -> Self {
        Comparison {
            json,
            resource_type: "",
            cases: Cell::new(0),
            steps: Cell::new(0),
            has_filled_json: Cell::new(false),
        }
    }

    pub fn exact() -> Self {
        Comparison::new(Json::At(&[]))
    }

    /// The values matter only where `when` holds.
    pub fn equal(&self, old: &Value, new: &Value, when: &Value) -> Compared {
        if old == new {
            return Ok(());
        }
        let place = Place {
            resource_type: self.resource_type,
            is_own: true,
            path: "",
            are_blocks: false,
            is_strict: true,
            is_tried: false,
            is_converted: providers::has_fixed_types(self.resource_type),
            is_json: matches!(self.json, Json::Anywhere),
        };
        let given =
            |value: &Value| when.conjuncts().iter().fold(value.clone(), |value, fact| assuming(&value, fact, true));
        let (old, new) = (given(old), given(new));
        self.compare(&old, &new, place).or_else(|mismatch| {
            let [ours, theirs] = [&old, &new].map(Value::without_idle_conversions);
            if ours == old && theirs == new {
                Err(mismatch)
            } else {
                self.compare(&ours, &theirs, place).or(Err(mismatch))
            }
        })
    }

    fn compare(&self, old: &Value, new: &Value, place: Place) -> Compared {
        if old == new {
            return Ok(());
        }
        let mismatch = || Mismatch { steps: Vec::new(), old: old.clone(), new: new.clone(), is_direct: true };
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            return Err(Mismatch { is_direct: false, ..mismatch() });
        }
        match (old.op(), new.op()) {
            (Op::Body(_), Op::Body(_)) => return self.bodies(old, new, place),
            (ours, theirs) if old.is_listed() && ours == theirs && old.parts().len() == new.parts().len() => {
                return self.elements(old, new, place);
            }
            // Their elements have their type, of which one side may know more than the other.
            (Op::List(_), Op::List(_)) if old.parts().len() == new.parts().len() && !old.parts().is_empty() => {
                return self.elements(old, new, place);
            }
            (Op::Null(_), Op::Null(_)) if place.is_converted => return Ok(()),
            (Op::List(_), Op::List(_)) | (Op::Map(..), Op::Map(..))
                if place.is_converted && old.parts().is_empty() && new.parts().is_empty() =>
            {
                return Ok(());
            }
            (Op::Unify, _) | (_, Op::Unify) if place.is_converted && are_alike_nothings(old, new) => return Ok(()),
            (Op::Text(_), Op::Number(_) | Op::Bool(_)) | (Op::Number(_) | Op::Bool(_), Op::Text(_))
                if place.is_converted && old.convert(&Type::String) == new.convert(&Type::String) =>
            {
                return Ok(());
            }
            (Op::Tuple, Op::List(_))
            | (Op::List(_), Op::Tuple)
            | (Op::Object(_), Op::Map(..))
            | (Op::Map(..), Op::Object(_))
                if place.is_converted && old.names() == new.names() && old.parts().len() == new.parts().len() =>
            {
                return self.elements(old, new, place);
            }
            _ => {}
        }
        // The old value did not fail, so neither does the same one under `try`.
        let is_wrapped = || {
            place.is_strict
                && first_tried(new)
                    .is_some_and(|tried| self.compare(old, &tried, Place { is_tried: true, ..place }).is_ok())
        };
        if is_wrapped()
            || (place.is_json && self.same_json(old, new, place))
            || self.operands(old, new, place)
            || self.cases(old, new, place)
        {
            return Ok(());
        }
        Err(mismatch())
    }

    fn bodies(&self, old: &Value, new: &Value, place: Place) -> Compared {
        let added = new.fields().filter(|(name, _)| old.get(name).is_none());
        old.fields().chain(added).try_for_each(|(key, _)| {
            let (name, nothing) =
                key.strip_suffix(BLOCKS).map_or((key, Value::null()), |name| (name, Value::tuple([])));
            let path = if place.path.is_empty() { name.to_owned() } else { format!("{}.{name}", place.path) };
            let is_json = match self.json {
                Json::At(paths) => place.is_own && paths.contains(&path.as_str()),
                Json::Anywhere => true,
            };
            let side = |body: &Value| match body.get(key) {
                Some(value) if providers::keeps_type_of_null(place.resource_type) => value.clone(),
                value => value.map_or(nothing.clone(), without_null_type),
            };
            let (ours, theirs, place) =
                (side(old), side(new), Place { path: &path, are_blocks: name != key, is_json, ..place });
            let takes =
                || providers::takes(place.resource_type, &path).filter(|_| !path.starts_with('(') && name == key);
            self.compare(&ours, &theirs, place)
                .or_else(|mismatch| match takes() {
                    Some(takes) => self.compare(&taken(&ours, takes), &taken(&theirs, takes), place).or(Err(mismatch)),
                    None => Err(mismatch),
                })
                .map_err(|mismatch| mismatch.under(format!(".{name}")))
        })
    }

    fn elements(&self, old: &Value, new: &Value, place: Place) -> Compared {
        old.parts().iter().zip(new.parts()).enumerate().try_for_each(|(at, (ours, theirs))| {
            let step = || old.names().map_or_else(|| format!("[{at}]"), |names| format!(".{}", names[at]));
            self.compare(ours, theirs, place).map_err(|mismatch| mismatch.under(step()))
        })
    }

    /// Whether they are one operation on equal operands.
    fn operands(&self, old: &Value, new: &Value, place: Place) -> bool {
        let is_strict = place.is_strict && old.as_call("try").or(old.as_call("can")).is_none();
        let is_json =
            place.is_json && (matches!(self.json, Json::Anywhere) || matches!(old.op(), Op::Pick | Op::Sensitive));
        let is_converted = place.is_converted;
        let place = Place {
            is_strict,
            is_json,
            is_converted: place.is_converted && matches!(old.op(), Op::Sensitive),
            path: if place.are_blocks { place.path } else { "(an operand)" },
            ..place
        };
        // A data source's provider converts its arguments, which are its second part. No reader can catch their failure.
        let place_of = |at| match old.op() {
            Op::Read(resource_type) if at == 1 && !is_json => {
                Place { resource_type, is_own: false, path: "", is_strict: true, is_tried: false, ..place }
            }
            Op::Read(_) => Place { path: "(an operand)", are_blocks: false, ..place },
            _ if at < guarded(old).len() => Place { is_tried: true, ..place },
            // A branch that is not taken may fail, and lends its type only if it does not.
            Op::Unify | Op::Operator("?") if at > 0 => Place { is_strict: false, ..place },
            Op::Pick if at > 0 => Place { is_converted, ..place },
            _ => place,
        };
        let are_equal = |theirs: &mut dyn Iterator<Item = &Value>| {
            old.parts()
                .iter()
                .zip(theirs)
                .enumerate()
                .all(|(at, (old, new))| self.compare(old, new, place_of(at)).is_ok())
        };
        if let (Op::Unify, Op::Unify, [own, other]) = (old.op(), new.op(), new.parts())
            && let Some([lookup, fallback]) = other.as_call("try")
            // A bare `null` lends no more of a type than a lookup that fails.
            && (*lookup.op() == Op::Index && *fallback == Value::null())
            && are_equal(&mut [own, lookup].into_iter())
        {
            return true;
        }
        old.op() == new.op()
            && *old.op() != Op::Digest
            && old.parts().len() == new.parts().len()
            && (are_equal(&mut new.parts().iter())
                || (matches!(old.op(), Op::Operator("+" | "*")) && are_equal(&mut new.parts().iter().rev())))
    }

    /// Whether they are equal for each outcome of some condition in them.
    fn cases(&self, old: &Value, new: &Value, place: Place) -> bool {
        let Some(condition) = condition_in(old).or_else(|| condition_in(new)) else { return false };
        let with = |outcome: Value| [old, new].map(|side| replaced(side, &condition, &outcome));
        let agree = |[ours, theirs]: [Value; 2]| {
            let is_refused = place.is_strict && ours.fails() && !old.fails();
            is_refused || self.compare(&ours, &theirs, place).is_ok()
        };
        // A new failure for an odd outcome is sought only at the defaults.
        let fails_anew = |theirs: &Value| theirs.fails() && !new.fails() && !place.is_tried;
        self.cases.replace(self.cases.get() + 1) < MAX_CASES
            && [true, false].into_iter().all(|truth| agree(with(Value::bool(truth))))
            && odd_outcomes(&condition, [old, new], place.is_tried)
                .map(with)
                .all(|sides| fails_anew(&sides[1]) || agree(sides))
    }

    fn same_json(&self, old: &Value, new: &Value, place: Place) -> bool {
        let (Some(ours), Some(theirs)) = (meaning(&old.revealed()), meaning(&new.revealed())) else { return false };
        let are_encoded = [old, new].iter().all(|text| text.unmarked().as_call("jsonencode").is_some());
        if are_encoded && place.is_own && providers::checks_policy_resources(place.resource_type, place.path) {
            let [ours, theirs] = policies::with_text_resources([&ours, &theirs]);
            if ours == theirs && old.is_sensitive() == new.is_sensitive() {
                return true;
            }
        }
        let place = Place {
            resource_type: "",
            is_own: false,
            path: "(JSON)",
            are_blocks: false,
            is_converted: false,
            is_strict: true,
            is_tried: false,
            is_json: false,
        };
        let is_same = old.is_sensitive() == new.is_sensitive() && self.compare(&ours, &theirs, place).is_ok();
        self.has_filled_json.set(self.has_filled_json.get() || (is_same && !ours.is_known()));
        is_same
    }
}

impl Mismatch {
    fn under(mut self, step: String) -> Self {
        self.steps.push(step);
        self
    }

    /// The way to the parts that differ, unless they are the whole.
    pub fn argument(&self) -> Option<String> {
        let way: String = self.steps.iter().rev().map(String::as_str).collect();
        Some(way.trim_start_matches('.').to_owned()).filter(|way| !way.is_empty())
    }

    pub fn cause(&self) -> Cause {
        let mut changed_file = None;
        self.new.walk(&mut |part| {
            changed_file = changed_file.take().or_else(|| part.as_changed_file().map(str::to_owned));
            changed_file.is_none()
        });
        if let Some(file) = changed_file {
            return Cause::ChangedFile(file);
        }
        let (old, new) = (self.old.revealed(), self.new.revealed());
        let is_settled = |value: &Value| {
            let base = if *value.op() == Op::Index && value.parts()[1].is_known() { &value.parts()[0] } else { value };
            value.is_known() || value.is_listed() || matches!(base.op(), Op::Managed(..))
        };
        // An attribute may well hold what its resource was given.
        let are_alike = matches!(old.op(), Op::Index) == matches!(new.op(), Op::Index);
        let is_hidden = self.old.is_sensitive() || self.new.is_sensitive();
        let shown =
            || if is_hidden { [&old, &new].map(|value| value.sensitive().to_string()) } else { old.contrasted(&new) };
        match () {
            () if is_hidden && Comparison::exact().equal(&old, &new, &Value::bool(true)).is_ok() => Cause::Sensitivity,
            () if self.is_direct && are_alike && is_settled(&old) && is_settled(&new) => {
                let [old, new] = shown();
                Cause::Value { old, new }
            }
            () => {
                let hinges_on_null =
                    old.is_any_null() != new.is_any_null() || old.connects_null() != new.connects_null();
                let [old, new] = shown();
                Cause::Expression { old, new, hinges_on_null }
            }
        }
    }
}

/// What a `try` gives if its first argument does not fail, also through a conversion to that one's own type.
fn first_tried(value: &Value) -> Option<Value> {
    match (value.op(), value.parts()) {
        (Op::Convert(kind), [inner]) => {
            first_tried(inner).filter(|tried| tried.kind_of_outcomes().as_ref() == Some(kind))
        }
        _ => Some(value.as_call("try")?[0].clone()),
    }
}

/// An argument's value as its provider gets it.
fn taken(value: &Value, takes: Takes) -> Value {
    let kind = Type::taken(takes);
    // The provider cannot see which type a conditional has given its `null`.
    let is_null = |side: &Value| are_alike_nothings(side, &Value::null());
    if let (Op::Pick, [condition, yes, no]) = (value.op(), value.parts())
        && (is_null(yes) || is_null(no))
    {
        let [yes, no] = [yes, no].map(|side| if is_null(side) { Value::null() } else { taken(side, takes) });
        return Value::pick(condition, &yes, &no);
    }
    // The provider converts the whole again, so an earlier conversion of the whole adds nothing.
    let value = if *value.op() == Op::Convert(kind.clone()) { &value.parts()[0] } else { value };
    if let (Takes::Texts, Op::Loop(Gathering::Tuple), [head @ .., element]) = (takes, value.op(), value.parts()) {
        return value.with_parts([head, &[element.convert(&Type::String)]].concat()).convert(&kind);
    }
    let Some(merged @ [.., last]) = value.as_call("merge").filter(|_| takes == Takes::Tags) else {
        return value.convert(&kind);
    };
    // Only the last map is sure to have all its entries converted. Of the others, some may be overridden.
    let entries = |map: &Value| match map.op() {
        Op::Map(..) => map.to_object(),
        _ => map.clone(),
    };
    let earlier = merged[..merged.len() - 1].iter().map(entries);
    value.with_parts(earlier.chain([last.convert(&kind)]).collect()).convert(&kind)
}

/// Whether both are null or both are empty, whichever type a conditional has given them.
fn are_alike_nothings(old: &Value, new: &Value) -> bool {
    let [ours, theirs] = [old, new].map(|value| if *value.op() == Op::Unify { &value.parts()[0] } else { value });
    let is_empty = |value: &Value| value.is_listed() && value.parts().is_empty();
    !(old.is_sensitive() || new.is_sensitive())
        && ((ours.is_null() && theirs.is_null())
            || (is_empty(ours) && is_empty(theirs) && ours.names() == theirs.names()))
}

/// A `null` argument is left out, whatever its type.
fn without_null_type(value: &Value) -> Value {
    match (value.op(), value.parts()) {
        (Op::Null(_), _) => Value::null(),
        (Op::Pick, [condition, yes, no]) => Value::pick(condition, &without_null_type(yes), &without_null_type(no)),
        _ => value.clone(),
    }
}

/// The value that a string holds as JSON.
fn meaning(string: &Value) -> Option<Value> {
    let value = string
        .as_call("jsonencode")
        .map(|arguments| arguments[0].clone())
        .or_else(|| decode(string).filter(|_| string.is_known() || *string.op() == Op::Join))?;
    let plain = value.rewritten(&|part, _| match part.as_call("jsondecode") {
        Some([text]) if text != string => meaning(text).filter(|inner| inner != part),
        _ => None,
    });
    Some(plain.as_json())
}
