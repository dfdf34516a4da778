//! `template-file`.

pub(crate) const NAME: &str = "template-file";

crate::rewrite::codes! {}

/// The template files that [`problems`] reads.
pub(crate) fn files(_module: &crate::syntax::Module) -> Vec<String> {
    Vec::new()
}

/// The mistakes that this codemod mends, for `diagnose`.
pub(crate) fn problems(_context: &crate::rewrite::Context) -> Vec<crate::rewrite::Finding> {
    Vec::new()
}
