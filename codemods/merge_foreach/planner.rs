//! What every stage of one round has at hand.

use std::cell::OnceCell;

use super::options::MergeForeach;
use super::tidy;
use crate::edit::{Context, Cycles};

pub(super) struct Planner<'p, 'a> {
    pub options: &'p MergeForeach,
    pub context: &'p Context<'a>,
    pub cycles: &'p Cycles<'p, 'a>,
    pub habits: OnceCell<tidy::Habits<'a>>,
}
