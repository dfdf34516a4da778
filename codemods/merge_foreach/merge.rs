//! A merge that is ready to be made, or to be judged by its looks.

use super::collection::Column;
use super::draft::{Parent, Request};
use super::table::Shape;
use super::variation::Values;
use super::written::Written;
use crate::edit::Rewrite;
use crate::model::{Address, Declaration};

pub(super) struct Merge<'a> {
    /// In source order.
    pub members: Vec<Declaration<'a>>,
    pub request: Request<'a>,
    pub result: Parent,
    /// Its first edit waits for the text of `written`, which only a merge that is made needs.
    pub rewrite: Rewrite,
    pub written: Written<'a>,
    pub shape: Shape,
    pub values: Values,
    pub columns: Vec<Column>,
}

impl<'a> Merge<'a> {
    pub fn addresses(&self) -> Vec<Address<'a>> {
        self.members.iter().map(|block| block.address).collect()
    }

    /// The addresses that it declares.
    pub fn new_names(&self) -> impl Iterator<Item = String> {
        self.written.local.iter().map(|name| format!("local.{name}")).chain([self.result.address.clone()])
    }
}
