//! Makes up expressions from `grammar.txt`.

use std::collections::BTreeMap;

use fastrand::Rng;

/// One hole in this many gets a value of any sort, so that conversions and failures come up.
const STRAY_ODDS: u8 = 14;

pub(super) struct Grammar {
    forms: BTreeMap<char, Vec<String>>,
    random: Rng,
}

impl Grammar {
    pub fn new(seed: u64) -> Self {
        let text = std::fs::read_to_string(crate::harness::project().join("src/eval/tests/grammar.txt")).unwrap();
        let (mut forms, mut sort) = (BTreeMap::<_, Vec<_>>::new(), ' ');
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.as_bytes() {
                [b'[', letter @ b'A'..=b'Z', b']'] => sort = char::from(*letter),
                _ => forms.entry(sort).or_default().push(line.replace('⏎', "\n")),
            }
        }
        Grammar { forms, random: Rng::with_seed(seed) }
    }

    pub fn expression(&mut self) -> String {
        let depth = self.random.u8(1..=3);
        self.expand('E', depth, false)
    }

    fn expand(&mut self, sort: char, depth: u8, is_in_loop: bool) -> String {
        if is_in_loop && "SAK".contains(sort) && self.random.bool() {
            return if self.random.bool() { "k" } else { "v" }.to_owned();
        }
        let is_alias = |form: &str| form.len() == 3 && first_hole(form).is_some();
        let fits = |form: &&String| is_alias(form) || first_hole(form).is_some() == (depth > 0);
        let all = &self.forms[&sort];
        let fitting: Vec<_> = all.iter().filter(fits).collect();
        let form = self.random.choice(fitting).unwrap_or_else(|| &all[self.random.usize(..all.len())]).clone();
        let (mut code, mut rest) = (String::new(), form.as_str());
        while let Some((before, hole, after)) = first_hole(rest) {
            let (sort, depth) = match is_alias(&form) {
                true => (hole, depth),
                false if self.random.u8(..STRAY_ODDS) == 0 => ('A', 0),
                false => (hole.to_ascii_uppercase(), self.random.u8(..depth.max(1))),
            };
            code += before;
            code += &self.expand(sort, depth, is_in_loop || hole.is_lowercase());
            // A number would take the dots of `...` for its own.
            code += if after.starts_with('.') { " " } else { "" };
            rest = after;
        }
        code + rest
    }
}

/// With the text on either side of it.
fn first_hole(form: &str) -> Option<(&str, char, &str)> {
    let at = form.as_bytes().windows(3).position(|three| matches!(three, [b'<', b'A'..=b'z', b'>']))?;
    Some((&form[..at], char::from(form.as_bytes()[at + 1]), &form[at + 3..]))
}
