//! Takes `count` and `count.index` out of one block.

use foldhash::HashSet;

use super::group::Member;
use super::items::Form;
use super::keys::{List, clause};
use super::positions::Positions;
use super::shape::condition;
use crate::edit::{self, Code, Context, Finding, Pick};
use crate::model::{Address, Declaration, Usage};
use crate::syntax::{File, Item, Slot, Visit};
use crate::text::{Edit, Span};

pub(super) struct Body {
    pub edits: Vec<Edit>,
    /// The references to converted blocks that these edits take care of.
    pub settled: HashSet<Span>,
}

pub(super) struct Converter<'c, 'a> {
    pub context: &'c Context<'a>,
    pub list: &'c List<'a>,
    /// The blocks that get the same keys.
    pub together: &'c HashSet<Address<'a>>,
    pub positions: &'c Positions<'c, 'a>,
}

/// One block, and what `each.value` will be in it.
struct Each<'e, 'a> {
    block: &'e Declaration<'a>,
    /// Set for `for_each = parent`.
    parent: Option<Address<'a>>,
}

impl<'a> Converter<'_, 'a> {
    pub fn body(&self, member: &Member<'a>) -> Result<Body, Finding> {
        let (block, text) = (&member.block, member.block.file.text());
        let references = self.context.index.references_from(block.address);
        let (mut edits, mut settled) = (edit::own_names(self.context, block)?, HashSet::default());
        check_strays(block)?;
        let each = Each { block, parent: member.parent.filter(|parent| self.may_follow(block, *parent)) };
        let mut stuck = None;
        for item in block.block.body.items {
            if let Item::Attribute(count) = item
                && count.name == "count"
            {
                let code = match (each.parent, condition(&member.count.switches)) {
                    (Some(parent), None) => parent.to_string(),
                    (Some(parent), Some(own)) => {
                        format!("{{ for key, instance in {parent} : key => instance{} }}", clause(&own))
                    }
                    (None, _) => self.list.for_each(member.condition.as_deref()),
                };
                edits.extend([Edit::new(count.name_span(), "for_each"), Edit::new(count.value.span, code)]);
                settled.extend(references.iter().filter(|read| read.argument == "count").map(|read| read.span));
                continue;
            }
            let (is_late, mut picks) = (edit::runs_at_destroy(block, item), Vec::new());
            item.visit(text, &mut |place| {
                let span = place.expr.span;
                if place.bound.contains(&"count") {
                    return true;
                }
                let is_in_trigger =
                    references.iter().any(|read| read.usage == Usage::Trigger && read.whole().contains(span));
                let pick =
                    Pick::by_count_index(place.expr, text).filter(|pick| block.file.comments_in(pick.span).is_empty());
                let sibling = pick.as_ref().and_then(|pick| {
                    references.iter().find(|read| {
                        read.span == pick.list && self.together.contains(&read.target) && !read.is_own_name()
                    })
                });
                let edit = match (&pick, sibling) {
                    (Some(pick), Some(sibling)) => {
                        settled.insert(sibling.span);
                        let is_each = each.parent == Some(sibling.target) && !is_in_trigger;
                        let instance =
                            if is_each { "each.value".to_owned() } else { format!("{}[each.key]", &text[pick.list]) };
                        Some(Edit::new(pick.span, instance + &pick.attributes))
                    }
                    (Some(pick), None) => {
                        self.item(&each, &text[pick.list]).map(|item| Edit::new(pick.span, item + &pick.attributes))
                    }
                    (None, _) if place.expr.is_path(text, "count", "index") && edits.has_room_for(span) => {
                        let indexed = picks.iter().find(|pick: &&Pick| pick.position.span.contains(span));
                        Some(Edit::new(span, self.number(&each, place, indexed)))
                    }
                    (None, _) => None,
                };
                picks.extend(pick);
                if let Some(edit) = edit {
                    let reads_only_key = matches!(edit.text.as_str(), "each.key" | "tonumber(each.key)");
                    let is_blocked = place.bound.contains(&"each")
                        || (is_late && !reads_only_key)
                        || (is_in_trigger && sibling.is_none());
                    let span = edit.span;
                    settled.extend(references.iter().map(|read| read.span).filter(|read| span.contains(*read)));
                    stuck = stuck.or((edits.add(edit) && is_blocked).then_some(span));
                }
                true
            });
        }
        match stuck {
            Some(span) => {
                Err(Finding::at(Code::EACH_IN_USE, block.file, span, "nothing may stand in for `count.index` here")
                    .help("take the use of `count.index` out of this place first"))
            }
            None => Ok(Body { edits: edits.iter().cloned().collect(), settled }),
        }
    }

    /// With `for_each = parent`, the item is at hand only if the key gives it.
    fn may_follow(&self, block: &Declaration<'a>, parent: Address<'a>) -> bool {
        let reads_only_siblings = || {
            let (text, mut uses) = (block.file.text(), 0);
            block.visit(&mut |place| {
                uses += usize::from(place.expr.is_path(text, "count", "index"));
                true
            });
            let is_sibling =
                |pick: &&Pick| Address::parse(&text[pick.list]).is_some_and(|other| self.together.contains(&other));
            Pick::all_in(block).iter().filter(is_sibling).count() == uses
        };
        let has_item = self.list.is_plain() || matches!(self.list.items.form, Form::Map | Form::Numbers);
        self.together.contains(&parent) && (has_item || reads_only_siblings())
    }

    /// What stands for the item of `collection` at `count.index`, if that is the list in some guise.
    fn item(&self, each: &Each, collection: &str) -> Option<String> {
        let code = self.list.count.subject.code();
        let is = |function: &str| same_code(collection, &format!("{function}({code})"));
        match self.list.items.form {
            Form::List | Form::Objects(_) if same_code(collection, code) => Some(each.item().to_owned()),
            Form::Set if is("tolist") || is("sort") => Some(each.item().to_owned()),
            Form::Map if is("keys") => Some("each.key".to_owned()),
            Form::Map if is("values") && each.parent.is_some() => Some(format!("{}[each.key]", self.list.code)),
            Form::Map if is("values") => Some("each.value".to_owned()),
            _ => None,
        }
    }

    /// What stands for `count.index` itself. `pick` is the lookup that it is the position of.
    fn number(&self, each: &Each<'_, 'a>, place: Visit, pick: Option<&Pick>) -> String {
        let text = each.block.file.text();
        match (&self.list.items.form, place.slot) {
            (Form::Numbers, Slot::Interpolation(template)) if !std::ptr::eq(template.unwrapped(text), place.expr) => {
                "each.key".to_owned()
            }
            (Form::Numbers, _) => "tonumber(each.key)".to_owned(),
            _ => self
                .positions
                .pinned(each.block, place.expr.span, pick)
                .unwrap_or_else(|| self.list.position(each.item())),
        }
    }
}

impl Each<'_, '_> {
    fn item(&self) -> &'static str {
        if self.parent.is_some() { "each.key" } else { "each.value" }
    }
}

fn same_code(left: &str, right: &str) -> bool {
    let fingerprint = |code| {
        let file = File::of_expression(code)?;
        Some(file.expression()?.fingerprint(file.text()))
    };
    left == right || fingerprint(left).is_some_and(|left| Some(left) == fingerprint(right))
}

/// No engine accepts `each` or a misspelt `count.index` here, and `for_each` would change what they mean.
fn check_strays(block: &Declaration) -> Result<(), Finding> {
    let (text, mut stray) = (block.file.text(), None);
    block.block.visit(text, &mut Vec::new(), &mut |place| {
        if let Some("each" | "count") = place.free_name(text) {
            stray = stray.or(Some(place.expr.span));
        }
        !place.expr.is_path(text, "count", "index")
    });
    stray.map_or(Ok(()), |span| {
        Err(Finding::at(Code::EACH_IN_USE, block.file, span, "a block with `count` has only `count.index`")
            .help("correct this line first"))
    })
}
