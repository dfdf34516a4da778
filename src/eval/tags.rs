//! Values that are known to be maps of strings, since a provider takes them as tags.

use std::collections::BTreeSet;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{BLOCKS, Frame, Op, Type, Value};
use crate::model::providers::{self, Takes};
use crate::model::{Address, Kind};

type Keys = BTreeSet<CompactString>;

/// What every plan converts to tags.
#[derive(Default)]
pub(super) struct TagMaps {
    whole: HashSet<Value>,
    /// Those whose entries are converted, but for these keys, which are overridden first.
    merged: HashMap<Value, Keys>,
}

impl<'a> Frame<'a> {
    /// Whether every plan of this module fails unless the value converts to a map of strings.
    pub fn takes_as_tags(&'a self, value: &Value) -> bool {
        let lineage = std::iter::successors(Some(self), |frame| Some(frame.call?.frame));
        let known = lineage.map(|frame| frame.tag_maps.get_or_init(|| frame.find_tag_maps()));
        let converts = |(map, overridden): (&Value, Keys)| match map.kind() {
            kind @ (Type::Map(_) | Type::Object(_)) if kind.parts().iter().all(|entry| entry.is_primitive()) => true,
            _ => known.clone().any(|all| all.merged.get(map).is_some_and(|unchecked| unchecked.is_subset(&overridden))),
        };
        // A map, even an empty one, may be refused for the type of its elements. An object has only its entries.
        known.clone().any(|all| all.whole.contains(value)) || (value.is_object() && layers(value).all(converts))
    }

    /// The old and the new arguments of a resource. The provider converts merged tags as a whole, so to convert
    /// one of the maps first changes nothing, except that it may fail on an entry that is overridden.
    pub fn without_tag_conversions(&'a self, resource_type: &str, [old, new]: [&Value; 2]) -> [Value; 2] {
        if old == new {
            return [old.clone(), new.clone()];
        }
        let passed = std::cell::RefCell::new(Vec::new());
        let old = with_plain_tags(resource_type, "", old, &|map| {
            passed.borrow_mut().push(map.clone());
            true
        });
        [old, with_plain_tags(resource_type, "", new, &|map| passed.borrow().contains(map) || self.takes_as_tags(map))]
    }

    fn find_tag_maps(&'a self) -> TagMaps {
        let of_aws = |address: &Address| address.kind != Kind::Provider && address.type_name.starts_with("aws_");
        let blocks = self.declarations().map(|declared| declared.address);
        let blocks = blocks.filter(|address| has_tags(*address) || of_aws(address));
        let instances = blocks.flat_map(|address| self.instances(address));
        let certain: Vec<_> =
            instances.filter(|instance| instance.when.is_true() && instance.collection.is_none()).collect();
        // A provider configuration is evaluated only if something uses it.
        let used = certain.iter().flat_map(|instance| self.index.providers_of(&instance.declaration));
        let used = BTreeSet::from_iter(used.map(|(_, provider)| provider));
        let is_evaluated = |provider: &Address<'a>| {
            provider.type_name == "aws"
                && self.declaration(*provider).is_some_and(|block| block.value("for_each").is_none())
        };
        let defaults = used.into_iter().filter(is_evaluated).filter_map(|provider| {
            self.body(provider).get(&format!("default_tags{BLOCKS}"))?.as_sequence()?.first()?.get("tags").cloned()
        });
        let tagged = certain.iter().filter(|instance| has_tags(instance.address()));
        let mut known = TagMaps::default();
        for tags in tagged.filter_map(|instance| instance.written_argument("tags")).chain(defaults) {
            let tags = unconverted(&tags).unwrap_or(&tags);
            // Any entry may be overridden by a later map whose keys are not known.
            if let Some((map, overridden)) = layers(tags).find(|(map, _)| map.names().is_none()) {
                let unchecked = known.merged.entry(map.clone()).or_insert_with(|| overridden.clone());
                unchecked.retain(|key| overridden.contains(key));
            }
            known.whole.insert(tags.clone());
        }
        known
    }
}

/// The maps that are merged, from the last to the first, each with the keys that later ones are sure to have.
fn layers(merged: &Value) -> impl Iterator<Item = (&Value, Keys)> {
    let maps = merged.as_call("merge").unwrap_or(std::slice::from_ref(merged));
    maps.iter().rev().scan(Keys::new(), |later, map| {
        let overridden = later.clone();
        later.extend(map.names().unwrap_or_default().iter().cloned());
        Some((map, overridden))
    })
}

/// `outer` is the path of the block, with a dot after it unless it is empty.
fn with_plain_tags(resource_type: &str, outer: &str, body: &Value, converts: &dyn Fn(&Value) -> bool) -> Value {
    let are_tags = |name| providers::takes(resource_type, &format!("{outer}{name}")) == Some(Takes::Tags);
    let parts = body.fields().map(|(name, value)| {
        let tags = unconverted(value).unwrap_or(value);
        match name.strip_suffix(BLOCKS) {
            Some(kind) if *value.op() == Op::Tuple => {
                let outer = format!("{outer}{kind}.");
                with_each_part(value, |block| with_plain_tags(resource_type, &outer, block, converts))
            }
            None if tags.as_call("merge").is_some() && are_tags(name) => merged_plainly(tags, converts),
            _ => value.clone(),
        }
    });
    let parts = Vec::from_iter(parts);
    if !matches!(body.op(), Op::Body(_)) || parts == body.parts() { body.clone() } else { body.with_parts(parts) }
}

/// A `merge` without the conversions of those of its maps that pass `converts`. Any other value stays as it is.
pub(super) fn merged_plainly(value: &Value, converts: &dyn Fn(&Value) -> bool) -> Value {
    let plain = |map: &Value| match unconverted(map).filter(|inner| converts(inner)) {
        Some(inner) => merged_plainly(inner, converts),
        None => map.clone(),
    };
    if value.as_call("merge").is_some() { with_each_part(value, plain) } else { value.clone() }
}

fn with_each_part(value: &Value, change: impl Fn(&Value) -> Value) -> Value {
    let parts = SmallVec::<[_; 8]>::from_iter(value.parts().iter().map(change));
    if *parts == *value.parts() { value.clone() } else { value.with_parts(parts.into_vec()) }
}

fn has_tags(block: Address) -> bool {
    block.kind == Kind::Resource && providers::takes(block.type_name, "tags") == Some(Takes::Tags)
}

fn unconverted(map: &Value) -> Option<&Value> {
    matches!(map.op(), Op::Convert(to) if *to == Type::taken(Takes::Tags)).then(|| &map.parts()[0])
}
