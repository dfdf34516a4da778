//! Values that are known to be maps of strings, since a provider takes them as tags.

use foldhash::HashSet;

use super::{BLOCKS, Frame, Op, Type, Value};
use crate::model::providers::{self, Takes};
use crate::model::{Address, Kind};

impl<'a> Frame<'a> {
    /// Whether every plan of this module fails unless the value converts to a map of strings.
    pub fn takes_as_tags(&'a self, value: &Value) -> bool {
        let mut lineage = std::iter::successors(Some(self), |frame| Some(frame.call?.frame));
        lineage.any(|frame| frame.tag_maps.get_or_init(|| frame.find_tag_maps()).contains(value))
    }

    /// The provider converts merged tags as a whole. To convert one of the maps first then changes
    /// nothing, except that it may fail on an entry that is overridden. One that is taken as tags cannot.
    pub fn without_tag_conversions(&'a self, resource_type: &str, arguments: &Value) -> Value {
        let tags = arguments.get("tags").filter(|tags| tags.as_call("merge").is_some() && has_tags(resource_type));
        let Some(tags) = tags else { return arguments.clone() };
        let plain = |map: &Value| unconverted(map).filter(|inner| self.takes_as_tags(inner)).unwrap_or(map).clone();
        let tags = tags.with_parts(tags.parts().iter().map(plain).collect());
        Value::body(arguments.fields().map(|(name, value)| (name, if name == "tags" { &tags } else { value }.clone())))
    }

    fn find_tag_maps(&'a self) -> HashSet<Value> {
        let resources = self.declarations().map(|declared| declared.address);
        let resources = resources.filter(|address| address.kind == Kind::Resource && has_tags(address.type_name));
        let instances = resources.flat_map(|address| self.instances(address));
        let certain: Vec<_> =
            instances.filter(|instance| instance.when.is_true() && instance.collection.is_none()).collect();
        // A provider configuration is evaluated only if something uses it.
        let aws = Address::provider("aws");
        let uses_aws =
            |address: Address<'a>| address.default_provider() == aws && self.argument(address, "provider").is_none();
        let is_configured =
            self.declaration(aws).is_some() && certain.iter().any(|instance| uses_aws(instance.address()));
        let defaults = || {
            let body = is_configured.then(|| self.body(aws))?;
            body.get(&format!("default_tags{BLOCKS}"))?.as_sequence()?.first()?.get("tags").cloned()
        };
        let all = certain.iter().filter_map(|instance| instance.written_argument("tags")).chain(defaults());
        all.map(|tags| unconverted(&tags).unwrap_or(&tags).clone()).collect()
    }
}

fn has_tags(resource_type: &str) -> bool {
    providers::takes(resource_type, "tags") == Some(Takes::Tags)
}

fn unconverted(map: &Value) -> Option<&Value> {
    (*map.op() == Op::Convert(Type::taken(Takes::Tags))).then(|| &map.parts()[0])
}
