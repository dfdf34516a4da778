//! The data sources that an earlier round has turned into locals.

use crate::model::{Address, Index, Kind};

pub(super) const SUFFIX: &str = "_rendered";

/// The data sources that the module's locals would have been made from.
pub(super) fn former_sources<'a>(index: &Index<'a>) -> impl Iterator<Item = Address<'a>> {
    let names = index
        .declared(Kind::Local)
        .flat_map(|declared| [declared.address.name, declared.address.name.trim_end_matches(SUFFIX)]);
    names.map(|name| Address { kind: Kind::Data, type_name: "template_file", name })
}
