//! Where a module has container definitions.

use crate::model::{Declaration, Index, Kind};

pub(super) const RESOURCE_TYPE: &str = "aws_ecs_task_definition";

pub(super) const ARGUMENT: &str = "container_definitions";

pub(super) fn task_definitions<'a, 'i>(index: &'i Index<'a>) -> impl Iterator<Item = &'i Declaration<'a>> {
    index.declared(Kind::Resource).filter(|declared| declared.address.type_name == RESOURCE_TYPE)
}
