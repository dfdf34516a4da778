//! A module as one engine reads it.

use std::rc::Rc;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::blocks::{argument, count_guard};
use super::expressions::Scope;
use super::places::{Instances, Key, Places};
use super::term::{Head, Term};
use crate::syntax::{Attribute, Block, Expr, File, Item, Module, Readers};

pub(super) struct Configuration<'a> {
    /// The top-level items, in source order, with each local as one of its own.
    pub entries: Vec<Entry<'a>>,
    /// For each address, the entries that declare it.
    declared: HashMap<String, Vec<usize>>,
}

#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub file: &'a File,
    pub node: Node<'a>,
    pub address: Option<String>,
    /// With every address standing for itself.
    pub written: Rc<Term>,
    /// The addresses that it reads.
    pub references: Rc<[String]>,
}

#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Block(&'a Block),
    Attribute(&'a Attribute),
}

impl<'a> Entry<'a> {
    pub fn read(&self, places: &Places) -> Term {
        read(self.file, self.node, places)
    }

    pub fn describe(&self) -> String {
        let span = match self.node {
            Node::Block(block) => block.header(),
            Node::Attribute(attribute) => attribute.name_span(),
        };
        format!("`{}` in {}", &self.file.text()[span], self.file.name)
    }

    pub fn is_block(&self, kind: &str) -> bool {
        matches!(self.node, Node::Block(block) if block.kind == kind)
    }
}

fn read(file: &File, node: Node, places: &Places) -> Term {
    let scope = Scope::new(file.text(), places);
    match node {
        Node::Block(block) => scope.declaration(block),
        Node::Attribute(attribute) => argument(&attribute.name, scope.term(&attribute.value)),
    }
}

impl<'a> Configuration<'a> {
    pub fn new(module: &'a Module, engine: Readers) -> Self {
        Configuration::beside(None, module, engine)
    }

    /// Takes the entries of the files that `other` has too from there.
    pub fn beside(other: Option<&Configuration<'a>>, module: &'a Module, engine: Readers) -> Self {
        let entries = other.map_or(&[][..], |other| &other.entries);
        let known: HashMap<_, _> = entries
            .chunk_by(|left, right| std::ptr::eq(left.file, right.file))
            .map(|it| (std::ptr::from_ref(it[0].file), it))
            .collect();
        let mut configuration = Configuration { entries: Vec::new(), declared: HashMap::new() };
        for file in module.files().filter(|file| module.readers(&file.name).overlaps(engine)) {
            if let Some(entries) = known.get(&std::ptr::from_ref(file)) {
                entries.iter().for_each(|entry| configuration.push(entry.clone()));
                continue;
            }
            for item in &file.body.items {
                match item {
                    Item::Block(block) if block.kind == "locals" && block.body.blocks().next().is_none() => {
                        for local in block.body.attributes() {
                            configuration.add(file, Node::Attribute(local), Some(format!("local.{}", local.name)));
                        }
                    }
                    Item::Block(block) => configuration.add(file, Node::Block(block), address(block, file.text())),
                    Item::Attribute(attribute) => configuration.add(file, Node::Attribute(attribute), None),
                }
            }
        }
        configuration
    }

    fn add(&mut self, file: &'a File, node: Node<'a>, address: Option<String>) {
        let written = read(file, node, &Places::default());
        let references = written.references().map(str::to_owned).collect();
        self.push(Entry { file, node, address, written: Rc::new(written), references });
    }

    fn push(&mut self, entry: Entry<'a>) {
        if let Some(address) = &entry.address {
            self.declared.entry(address.clone()).or_default().push(self.entries.len());
        }
        self.entries.push(entry);
    }

    pub fn declares(&self, address: &str) -> bool {
        self.declared.contains_key(address)
    }

    pub fn declarations(&self, address: &str) -> impl Iterator<Item = &Entry<'a>> {
        self.declared.get(address).into_iter().flatten().map(|&position| &self.entries[position])
    }

    /// The entry that declares the address, unless another declares or overrides it too.
    pub fn only(&self, address: &str) -> Result<&Entry<'a>, String> {
        match self.declared.get(address).map(Vec::as_slice) {
            Some(&[position]) if !self.entries[position].file.name.is_override() => Ok(&self.entries[position]),
            Some(_) => Err(format!("{address} is declared more than once, or in an override file")),
            None => Err(format!("{address} is not declared")),
        }
    }

    /// A block that may have instances.
    pub fn block(&self, address: &str) -> Result<(&'a File, &'a Block), String> {
        match self.only(address)? {
            Entry { file, node: Node::Block(block), .. }
                if ["resource", "data", "module"].contains(&block.kind.as_str()) =>
            {
                Ok((file, block))
            }
            _ => Err(format!("{address} cannot have instances")),
        }
    }

    pub fn referenced(&self) -> HashSet<&str> {
        self.entries.iter().flat_map(|entry| entry.references.iter()).map(String::as_str).collect()
    }

    /// A block's instances, each with its `each.value`.
    pub fn instances(&self, address: &str, places: &Places) -> Result<Instances<Term>, String> {
        self.instances_within(address, places, self.entries.len())
            .ok_or_else(|| format!("the keys of {address} cannot be read from the code"))
    }

    /// `steps` bounds a chain of locals and parents, which may be a loop.
    fn instances_within(&self, address: &str, places: &Places, steps: usize) -> Option<Instances<Term>> {
        let (file, block) = self.block(address).ok()?;
        let numbered = |count: usize, guard| Instances {
            by_key: (0..count).map(|at| (Key::Number(at), Term::literal(at))).collect(),
            guard,
        };
        match (block.body.value("count"), block.body.value("for_each")) {
            (None, None) => Some(Instances { by_key: [(Key::None, Term::literal("null"))].into(), guard: None }),
            (Some(count), None) => {
                let count = Scope::new(file.text(), places).term(count);
                let measured = count
                    .parts
                    .first()
                    .and_then(Term::as_reference)
                    .filter(|_| count.head == Head::Call("length".to_owned()));
                let parent = measured.and_then(|it| self.instances_within(it, places, steps.checked_sub(1)?));
                let parent = parent.filter(|it| it.guard.is_none() && !it.by_key.contains_key(&Key::None));
                count
                    .as_number()
                    .or(parent.map(|it| it.by_key.len()))
                    .map(|count| numbered(count, None))
                    .or_else(|| Some(numbered(1, Some(count_guard(&count)?))))
            }
            (None, Some(collection)) => self.collection(file, collection, places, steps),
            (Some(_), Some(_)) => None,
        }
    }

    fn collection(&self, file: &File, expr: &Expr, places: &Places, steps: usize) -> Option<Instances<Term>> {
        let scope = Scope::new(file.text(), places);
        let term = scope.term(expr);
        let local = |address: &str| match self.only(address).ok()? {
            Entry { file, node: Node::Attribute(local), .. } => Some((*file, &local.value)),
            _ => None,
        };
        let (guard, entries): (_, Vec<_>) = match (&term.head, term.parts.as_slice()) {
            (Head::Reference(address), _) => {
                if let Some((file, value)) = local(address) {
                    return self.collection(file, value, places, steps.checked_sub(1)?);
                }
                let Instances { by_key, guard } = self.instances_within(address, places, steps.checked_sub(1)?)?;
                let instance = |key: Key| {
                    Some((key.term().as_text()?.to_owned(), Term::new(Head::Index, vec![term.clone(), key.term()])))
                };
                (guard, by_key.into_keys().map(instance).collect::<Option<_>>()?)
            }
            (Head::Call(name), [keys]) if name == "toset" => {
                let defined =
                    keys.as_reference().and_then(local).map(|(file, value)| scope.reading(file.text()).term(value));
                let (guard, keys) = match (defined.as_ref().unwrap_or(keys), Term::leaf(Head::Tuple)) {
                    (choice, none) if choice.is_form("?") && choice.parts[2] == none => {
                        (Some(choice.parts[0].clone()), &choice.parts[1])
                    }
                    (keys, _) => (None, keys),
                };
                let keys = (keys.head == Head::Tuple).then_some(&keys.parts)?;
                (guard, keys.iter().map(|key| Some((key.as_text()?.to_owned(), key.clone()))).collect::<Option<_>>()?)
            }
            _ => {
                let (guard, object) = term.unguarded();
                (
                    guard.cloned(),
                    object.entries()?.into_iter().map(|(key, value)| (key.to_owned(), value.clone())).collect(),
                )
            }
        };
        Some(Instances { by_key: entries.into_iter().map(|(key, value)| (Key::Text(key), value)).collect(), guard })
    }
}

/// The address that a top-level block declares. A `check` declares the data block inside it.
fn address(block: &Block, text: &str) -> Option<String> {
    let labels: Vec<_> = block.labels.iter().map(|label| label.text.as_str()).collect();
    Some(match (block.kind.as_str(), labels.as_slice()) {
        ("check", _) => return address(block.body.blocks_of("data").next()?, text),
        ("resource", [kind, name]) => format!("{kind}.{name}"),
        ("variable", [name]) => format!("var.{name}"),
        ("provider", [name]) => match block.body.value("alias") {
            Some(alias) => format!("provider {name}.{}", alias.keyword(text)),
            None => format!("provider {name}"),
        },
        (kind @ ("data" | "ephemeral" | "action"), [_, _]) | (kind @ ("module" | "output"), [_]) => {
            format!("{kind}.{}", labels.join("."))
        }
        _ => return None,
    })
}
