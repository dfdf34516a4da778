//! Takes a group of members through every check to its rewrite.

use foldhash::HashSet;

use super::batch::Batch;
use super::collection::Piece;
use super::draft::{Group, Parent, Request};
use super::layout::Layout;
use super::member::{Member, Row};
use super::merge::Merge;
use super::planner::Planner;
use super::render;
use super::table::Table;
use super::{hazards, names, settings, tidy};
use crate::edit::{Code, Finding, Route, check_movable};
use crate::model::{Address, Declaration, Kind};

impl<'a> Planner<'_, 'a> {
    /// What holds for the group that starts with `blocks[0]`, whether or not it was named.
    pub fn request(&self, blocks: &[Declaration<'a>]) -> Request<'a> {
        let namings = &self.context.environment.namings;
        let edited = (!namings.is_empty()).then(|| namings.get(&blocks[0].address.to_string())).flatten();
        Request {
            name: edited.map(|naming| naming.name.clone()),
            keys: edited.map(|naming| naming.keys.clone()),
            is_edited: edited.is_some(),
            is_tidy: self.options.tidy,
            takes_parents_keys: self.options.tidy || self.options.with_followers || !namings.is_empty(),
            ..Request::default()
        }
    }

    /// `blocks` are in source order. `None` if they must wait until the batch is written, or
    /// if the merge must be shorter and is not.
    pub fn draft(
        &self,
        blocks: &[Declaration<'a>],
        batch: &Batch<'a>,
        request: &Request<'a>,
    ) -> Option<Result<Merge<'a>, Finding>> {
        let drafted = batch.members(self.context, blocks, &request.files)?.and_then(|mut members| {
            for member in &mut members {
                member.asked_key = request.member_keys.get(&member.declaration.address).cloned();
            }
            let members = Vec::from_iter(&members);
            self.with_group(&members, batch, request, |group| {
                let layout = Some(Layout::new(self.context, &group, batch));
                let layout = layout.filter(|layout| !request.must_be_shorter || layout.is_shorter());
                layout.map(|layout| render::render(self, group, layout, request)).transpose()
            })
        });
        drafted.transpose()
    }

    /// `members` are in source order.
    pub fn merge(
        &self,
        members: &[&Member<'a>],
        batch: &Batch<'a>,
        request: &Request<'a>,
    ) -> Result<Merge<'a>, Finding> {
        self.with_group(members, batch, request, |group| {
            let layout = Layout::new(self.context, &group, batch);
            render::render(self, group, layout, request)
        })
    }

    fn with_group<T>(
        &self,
        members: &[&Member<'a>],
        batch: &Batch<'a>,
        request: &Request<'a>,
        finish: impl FnOnce(Group<'_, 'a>) -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        let (context, first) = (self.context, &members[0].declaration);
        let addresses: Vec<_> = members.iter().map(|member| member.declaration.address).collect();
        let is_stranger =
            |member: &&&Member| Address { name: first.address.name, ..member.declaration.address } != first.address;
        if let Some(stranger) = members.iter().find(is_stranger).map(|member| &member.declaration) {
            let message = format!("{} and {} are not of one type", first.address, stranger.address);
            return Err(Finding::at(Code::NOT_SIBLINGS, stranger.file, stranger.span, message)
                .help("give each type its own --members"));
        }
        let caveats = Vec::from_iter(check_movable(context, first.address)?);
        // `module.m[each.key].out` waits for the whole module, and `module.m["a"].out` for one output.
        let may_key_modules = match self.cycles.route(&addresses) {
            Route::Through(route) => return Err(hazards::cycle(context, &route)),
            Route::NoneByOutput => false,
            Route::None => !context.inheritance().may_affect(first.address),
        };
        members[1..].iter().try_for_each(|other| settings::compare(members[0], other, !request.files.is_empty()))?;

        let callee = (first.address.kind == Kind::Module).then(|| context.model.callee(first).unwrap_or_default());
        let style = context.style(first.file).of_block(first.file, first.block);
        let lay = |keys: &[String]| {
            Table::new(&rows(members, keys), style, callee.as_ref().map(|callee| &callee.defaults), may_key_modules)
        };
        let (mut keys, is_open) = self.keys(members, batch, request)?;
        let mut table = lay(&keys)?;
        if is_open {
            for other in tidy::from_values(&keys, &table.columns) {
                if let Some(simpler) = lay(&other).ok().filter(|simpler| simpler.columns.len() < table.columns.len()) {
                    (keys, table) = (other, simpler);
                }
            }
            let better = tidy::instead_of_counting(&keys, &table.columns)
                .or_else(|| tidy::polished(&keys, first.address.type_name));
            if let Some(better) = better
                && let Some(same) = lay(&better).ok().filter(|same| same.columns.len() <= table.columns.len())
            {
                (keys, table) = (better, same);
            }
        }
        if let Some(callee) = &callee {
            hazards::check_inputs(context, members, callee, &table.varying)?;
        }
        let parents = self.parents(first, batch, &table, &keys);
        let name = self.name(members, batch, request, &keys, &parents)?;
        let group = Group {
            members,
            name,
            keys: &keys,
            rows: rows(members, &keys),
            table,
            parents,
            caveats,
            is_tidy: request.is_tidy,
        };
        finish(group)
    }

    /// Also says whether they may give way to a better spelling.
    fn keys(
        &self,
        members: &[&Member<'a>],
        batch: &Batch<'a>,
        request: &Request,
    ) -> Result<(Vec<String>, bool), Finding> {
        let instances: usize = members.iter().map(|member| member.instances.len()).sum();
        if let Some(keys) = request.keys.as_ref().filter(|keys| keys.len() == instances) {
            return Ok((keys.clone(), false));
        }
        let old: Vec<_> = members.iter().map(|member| member.declaration.address.name).collect();
        let is_open = request.member_keys.is_empty() && !members.iter().any(|member| member.is_keyed());
        let inherited =
            (request.takes_parents_keys && is_open).then(|| self.parents_keys(members, batch, request.is_tidy));
        Ok(match inherited.flatten() {
            Some(keys) => (keys, false),
            None if request.is_tidy => {
                let bodies: Vec<_> = members.iter().map(|member| member.body()).collect();
                let own = tidy::from_names(&old, &bodies, members[0].declaration.address.type_name);
                (names::keys(members, &own)?, is_open)
            }
            None if self.options.short_keys => (names::keys(members, &names::shortened(&old))?, false),
            None => (names::keys(members, &old)?, false),
        })
    }

    /// The keys by which each member reads another instance of one block: one of the batch, or any.
    fn parents_keys(&self, members: &[&Member<'a>], batch: &Batch<'a>, may_be_any: bool) -> Option<Vec<String>> {
        let read = |member: &Member<'a>| {
            let references = self.context.index.references_from(member.declaration.address).iter();
            references
                .filter(move |reference| may_be_any || batch.has(reference.target))
                .filter_map(|reference| batch.instance(reference))
        };
        read(members[0]).find_map(|(parent, _)| {
            let only_key = |member: &&Member<'a>| {
                let mut keys = read(member).filter(|(other, _)| *other == parent).map(|(_, key)| key);
                keys.next().filter(|first| keys.all(|key| key == *first))
            };
            let keys: Vec<_> = members.iter().map(only_key).collect::<Option<_>>()?;
            // `nic1` is a key for a network card, and none for the machine that has it.
            let noun = keys[0].trim_end_matches(|c: char| !c.is_alphabetic());
            let is_numbered =
                |key: &String| key.strip_prefix(noun).is_some_and(|rest| !rest.contains(char::is_alphabetic));
            let names_parent = keys.iter().all(is_numbered)
                && !members.iter().all(|member| member.declaration.address.name.contains(noun));
            (keys.iter().collect::<HashSet<_>>().len() == keys.len() && !(may_be_any && names_parent)).then_some(keys)
        })
    }

    fn parents(&self, first: &Declaration<'a>, batch: &Batch<'a>, table: &Table, keys: &[String]) -> Vec<Parent> {
        let named =
            table.body.iter().filter_map(|piece| if let Piece::Parent(address) = piece { Some(address) } else { None });
        let mut named: HashSet<_> = named.collect();
        if named.is_empty() {
            return Vec::new();
        }
        let keys: HashSet<_> = keys.iter().collect();
        let read = self.context.index.references_from(first.address).iter();
        let parents = read.filter_map(|reference| batch.parent(self.context, reference.target));
        parents.filter(|parent| named.remove(&parent.address) && keys == parent.keys.iter().collect()).collect()
    }

    fn name(
        &self,
        members: &[&Member<'a>],
        batch: &Batch<'a>,
        request: &Request,
        keys: &[String],
        parents: &[Parent],
    ) -> Result<String, Finding> {
        let mut candidates = Vec::from_iter(request.name.clone());
        // A name typed at the prompt may be taken, and the rewrite is then offered again.
        if request.name.is_none() || request.is_edited {
            let old: Vec<_> = members.iter().map(|member| member.declaration.address.name).collect();
            candidates.extend(names::host(members));
            candidates.extend(if request.is_tidy {
                let habits = self.habits.get_or_init(|| tidy::Habits::new(self.context.index));
                tidy::candidates(self.context.index, habits, members, keys, parents.first().map(Parent::name))
            } else {
                let parent = parents.iter().find(|parent| parent.kind() != Some(Kind::Data));
                names::usual(&old, members[0].declaration.address.type_name, parent.map(Parent::name))
            });
        }
        names::block(self.context, batch, members, keys, &candidates)
    }
}

fn rows<'g>(members: &[&'g Member], keys: &'g [String]) -> Vec<Row<'g>> {
    let instances = members.iter().flat_map(|member| member.instances.iter().map(move |instance| (member, instance)));
    instances.zip(keys).map(|((member, instance), key)| member.row(instance, key)).collect()
}
