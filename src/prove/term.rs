//! A normal form for code: two terms are equal only if the code means the same.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub head: Head,
    pub parts: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Head {
    /// A number, `true`, `false` or `null`, as spelled: parsed numbers lose digits.
    Literal(String),
    /// A string's value.
    Text(String),
    /// The address of something that the module declares.
    Reference(String),
    /// A name that the engine provides, such as `self` or `path`.
    Builtin(String),
    /// A name that a loop binds.
    Bound(String),
    Tuple,
    /// Keys and values in turn.
    Object,
    Call(String),
    Index,
    /// A condition, and a collection that is empty unless it holds.
    Guard,
    /// Any other construct, described well enough to tell it from the rest.
    Form(String),
    Argument(String),
    /// A block's keyword and labels.
    Block(Vec<String>),
}

impl Term {
    pub fn new(head: Head, parts: Vec<Term>) -> Self {
        Term { head, parts }
    }

    pub fn leaf(head: Head) -> Self {
        Term::new(head, Vec::new())
    }

    pub fn text(value: &str) -> Self {
        Term::leaf(Head::Text(value.to_owned()))
    }

    pub fn form(description: impl Into<String>, parts: Vec<Term>) -> Self {
        Term::new(Head::Form(description.into()), parts)
    }

    pub fn literal(spelling: impl ToString) -> Self {
        Term::leaf(Head::Literal(spelling.to_string()))
    }

    pub fn guarded(guard: Option<Term>, collection: Term) -> Self {
        match guard {
            Some(guard) => Term::new(Head::Guard, vec![guard, collection]),
            None => collection,
        }
    }

    pub fn unguarded(&self) -> (Option<&Term>, &Term) {
        match (&self.head, self.parts.as_slice()) {
            (Head::Guard, [guard, collection]) => (Some(guard), collection),
            _ => (None, self),
        }
    }

    /// Order matters only where keys are computed or repeat.
    pub fn object(mut entries: Vec<[Term; 2]>) -> Self {
        if entries.iter().all(|[key, _]| key.as_text().is_some()) {
            entries.sort_by(|left, right| left[0].cmp(&right[0]));
        }
        Term::new(Head::Object, entries.into_iter().flatten().collect())
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.head {
            Head::Text(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_reference(&self) -> Option<&str> {
        match &self.head {
            Head::Reference(address) => Some(address),
            _ => None,
        }
    }

    /// A whole number in its plainest spelling.
    pub fn as_number(&self) -> Option<usize> {
        let Head::Literal(spelling) = &self.head else { return None };
        spelling.parse().ok().filter(|number: &usize| number.to_string() == *spelling)
    }

    /// A string, or the string that a whole number converts to.
    pub fn as_plain_text(&self) -> Option<String> {
        self.as_text().map(str::to_owned).or(self.as_number().map(|number| number.to_string()))
    }

    /// Whether this is `address[key]`, with the key spelled out.
    pub fn is_instance(&self) -> bool {
        matches!((&self.head, self.parts.as_slice()), (Head::Index, [block, key]) if block.as_reference().is_some() && key.as_plain_text().is_some())
    }

    pub fn is_constant(&self) -> bool {
        self.walk().all(|term| matches!(term.head, Head::Literal(_) | Head::Text(_) | Head::Tuple | Head::Object))
    }

    pub fn is_form(&self, description: &str) -> bool {
        matches!(&self.head, Head::Form(it) if it == description)
    }

    /// As [`Term::entries`], if no key repeats.
    pub fn distinct_entries(&self) -> Option<Vec<(&str, &Term)>> {
        self.entries().filter(|entries| entries.windows(2).all(|pair| pair[0].0 != pair[1].0))
    }

    /// The entries of an object whose keys are all spelled out.
    pub fn entries(&self) -> Option<Vec<(&str, &Term)>> {
        let pairs = (self.head == Head::Object).then(|| self.parts.chunks_exact(2))?;
        pairs.map(|pair| Some((pair[0].as_text()?, &pair[1]))).collect()
    }

    pub fn is_literal(&self, spelling: &str) -> bool {
        matches!(&self.head, Head::Literal(it) if it == spelling)
    }

    /// The value of a block's argument.
    pub fn argument(&self, name: &str) -> Option<&Term> {
        let is_it = |part: &&Term| matches!(&part.head, Head::Argument(it) if it == name);
        self.parts.iter().find(is_it)?.parts.first()
    }

    /// An argument's name, or a block's keyword.
    pub fn name(&self) -> &str {
        match &self.head {
            Head::Argument(name) => name,
            Head::Block(header) => &header[0],
            _ => "",
        }
    }

    /// This term and every term inside it.
    pub fn walk(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|term| pending.extend(&term.parts)))
    }

    pub fn references(&self) -> impl Iterator<Item = &str> {
        self.walk().filter_map(Term::as_reference)
    }

    /// The path of arguments and blocks to the first place where two unequal terms differ.
    pub fn difference(&self, other: &Term) -> String {
        let pairs = (0..self.parts.len().max(other.parts.len())).map(|at| (self.parts.get(at), other.parts.get(at)));
        match pairs.into_iter().find(|(mine, theirs)| mine != theirs) {
            Some((Some(mine), Some(theirs))) if mine.head == theirs.head && matches!(mine.head, Head::Block(_)) => {
                format!("{}.{}", mine.name(), mine.difference(theirs))
            }
            Some((mine, theirs)) => mine.into_iter().chain(theirs).map(Term::name).min().unwrap_or_default().to_owned(),
            None => "its header".to_owned(),
        }
    }
}
