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
        self.with_plain_tags(resource_type, "", arguments)
    }

    /// `outer` is the path of the block, with a dot after it unless it is empty.
    fn with_plain_tags(&'a self, resource_type: &str, outer: &str, body: &Value) -> Value {
        let plain = |map: &Value| unconverted(map).filter(|inner| self.takes_as_tags(inner)).unwrap_or(map).clone();
        let are_tags = |name| providers::takes(resource_type, &format!("{outer}{name}")) == Some(Takes::Tags);
        let parts = body.fields().map(|(name, value)| {
            let parts = value.parts().iter();
            let parts: Vec<_> = match name.strip_suffix(BLOCKS) {
                Some(kind) if *value.op() == Op::Tuple => {
                    parts.map(|block| self.with_plain_tags(resource_type, &format!("{outer}{kind}."), block)).collect()
                }
                None if value.as_call("merge").is_some() && are_tags(name) => parts.map(plain).collect(),
                _ => return value.clone(),
            };
            if parts == value.parts() { value.clone() } else { value.with_parts(parts) }
        });
        let parts = Vec::from_iter(parts);
        if !matches!(body.op(), Op::Body(_)) || parts == body.parts() { body.clone() } else { body.with_parts(parts) }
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
