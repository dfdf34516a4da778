//! A place in container definitions.

use super::schema::Shape;
use crate::model::{Address, Declaration};

use crate::syntax::{Expr, File};

/// Where a value stands, and what it should be.
#[derive(Clone)]
pub(super) struct Spot<'a> {
    pub task: Address<'a>,
    /// The block or local that holds the value, or that reads the file which does.
    pub owner: Declaration<'a>,
    pub file: &'a File,
    pub holder: Holder,

    /// The keys that lead from the container to the value.
    pub path: String,
    pub shape: &'static Shape,
    /// The vars of the template, in the owner's file.
    pub vars: Option<&'a Expr<'a>>,
    /// A double quote, as this document writes it.
    pub quote: &'static str,
    /// Whether a conditional may turn the numbers here into strings, to match its other branch.
    pub is_unified: bool,
    pub hops: usize,
}

impl<'a> Spot<'a> {
    pub fn item(&self) -> Option<Self> {
        let Shape::List(shape) = self.shape else { return None };
        Some(Spot { shape, ..self.clone() })
    }

    pub fn entry(&self, key: Option<&str>) -> Option<Self> {
        let path = [self.path.as_str(), key.unwrap_or("*")].join(if self.path.is_empty() { "" } else { "." });
        Some(Spot { shape: self.shape.field(key)?, path, ..self.clone() })
    }
}

/// What a value is written in.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Holder {
    Address(String),
    /// A file that is rendered.
    Template(String),
    /// A file that is read as it is.
    File(String),
}
