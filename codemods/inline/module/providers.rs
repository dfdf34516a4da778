//! The providers of an inlined module, as its caller has them.

use std::collections::BTreeSet;

use super::inlining::Inlining;
use crate::edit::layout::aligned;
use crate::edit::{Code, Extension, Finding, starts_line};
use crate::model::{Address, RequiredProvider, pin_as_minimum};
use crate::syntax::{File, FileName, quote};
use crate::text::{Edit, Span, line_end, line_start};

type Edits = Vec<(FileName, Edit)>;

impl<'a> Inlining<'_, 'a> {
    /// From the module's name for a configuration to the caller's.
    pub(super) fn providers(&self) -> Vec<(Address<'a>, Address<'a>)> {
        let mut passed = self.context.index.providers_of(&self.call);
        // An inherited provider goes by its source, whatever each module calls it.
        for inner in self.callee.required_providers().map(|required| required.name()) {
            let outer =
                self.outer_name(inner).filter(|_| passed.iter().all(|(named, _)| *named != Address::provider(inner)));
            passed.extend(outer.map(|outer| (Address::provider(inner), Address::provider(outer))));
        }
        passed.into_vec()
    }

    fn outer_name(&self, inner: &'a str) -> Option<&'a str> {
        let (home, source) = (self.context.evaluator.home(), self.frame.provider_source(inner));
        let mut names =
            [inner].into_iter().chain(self.context.index.required_providers().map(|required| required.name()));
        names.find(|outer| home.provider_source(outer) == source)
    }

    /// Adds the module's `required_providers` to the caller's. Gives a `terraform` block if that has none.
    pub(super) fn merge_requirements(&self) -> Result<(Option<String>, Edits), Finding> {
        let (context, mut entries, mut edits) = (self.context, Vec::new(), Vec::new());
        let used =
            self.blocks().flat_map(|block| self.callee.providers_of(block)).map(|(_, provider)| provider.type_name);
        let names: BTreeSet<_> = used.chain(self.callee.required_providers().map(|required| required.name())).collect();
        for name in names {
            let inner = self.callee.required_providers().find(|required| required.name() == name);
            let (outer_name, version) = (self.outer_name(name), inner.and_then(|inner| inner.version()));
            let outer: Vec<_> = context
                .index
                .required_providers()
                .filter(|required| required.name() == outer_name.unwrap_or(name))
                .collect();
            let is_used = || {
                context
                    .index
                    .declarations
                    .iter()
                    .flat_map(|block| context.index.providers_of(block))
                    .any(|(_, provider)| provider.type_name == name)
            };
            if outer_name.is_none() && (!outer.is_empty() || is_used()) {
                let message = format!(
                    "the provider `{name}` is {} in {}, and another one here",
                    self.frame.provider_source(name),
                    self.call.address
                );
                return Err(self.decline(
                    Code::CANNOT_CROSS,
                    self.call.span,
                    message,
                    "give it the same `source` in both, or another name in one",
                ));
            } else if outer.is_empty() && (outer_name.is_none() || version.is_some()) {
                let source = inner.and_then(|inner| inner.source()).unwrap_or_else(|| self.frame.provider_source(name));
                let version = version.as_ref().map(|version| format!("version = {}\n", quote(version)));
                entries.push(format!("{name} = {{\nsource = {}\n{}}}", quote(&source), version.unwrap_or_default()));
            }
            for required in outer {
                edits.extend(self.constrain(required, version.as_deref().unwrap_or_default())?);
            }
        }
        let (lists, style) = (
            Vec::from_iter(context.index.provider_lists().filter(|(file, _)| !file.name.is_override())),
            context.style(self.call.file),
        );
        if lists.is_empty() && !entries.is_empty() {
            let settings = format!("terraform {{\nrequired_providers {{\n{}\n}}\n}}", entries.join("\n"));
            return Ok((Some(aligned(&style.indented(&settings, 0))), edits));
        }
        for (file, list) in lists.into_iter().filter(|_| !entries.is_empty()) {
            self.check_native(file, list.header())?;
            let added =
                Extension { last: entries.clone(), ..Extension::default() }.edits(context.style(file), file, list);
            edits.extend(added.into_iter().map(|edit| (file.name.clone(), edit)));
        }
        Ok((None, edits))
    }

    /// The engines pick a release that meets the constraints of every module.
    fn constrain(&self, required: RequiredProvider<'a>, more: &str) -> Result<Option<(FileName, Edit)>, Finding> {
        let (own, bare) = (required.version().unwrap_or_default(), |constraint: &str| constraint.replace(' ', ""));
        let known: Vec<_> =
            own.split(',').map(str::to_owned).chain(pin_as_minimum(&own)).map(|old| bare(&old)).collect();
        let is_new = |constraint: &&str| !constraint.is_empty() && !known.contains(&bare(constraint));
        let added: Vec<_> = more.split(',').map(str::trim).filter(is_new).collect();
        if added.is_empty() {
            return Ok(None);
        }
        let (file, entry) = (required.file, required.entry);
        self.check_native(file, entry.span)?;
        let all = quote(
            Some(own.as_str())
                .filter(|own| !own.is_empty())
                .into_iter()
                .chain(added)
                .collect::<Vec<_>>()
                .join(", ")
                .as_str(),
        );
        let edit = match (required.written_version(), entry.value.entry(0)) {
            (Some(version), _) => Edit::new(version.span, all),
            (None, Some(first)) if starts_line(file.text(), first.start) => {
                let margin = &file.text()[line_start(file.text(), first.start)..first.start];
                let end = Span::empty(line_end(file.text(), first.end));
                Edit::new(end, self.context.style(file).end_lines(&format!("\n{margin}version = {all}")))
            }
            (None, Some(first)) => Edit::new(Span::empty(first.end), format!(", version = {all}")),
            (None, None) => Edit::new(entry.value.span, format!("{{ version = {all} }}")),
        };
        Ok(Some((file.name.clone(), edit)))
    }

    fn check_native(&self, file: &File, span: Span) -> Result<(), Finding> {
        if !file.is_native() {
            let message =
                format!("this would have to take in what {} requires, and is written in JSON", self.call.address);
            return Err(Finding::at(Code::JSON_FILE, file, span, message).help("convert the file to native syntax"));
        }
        self.context.check_editable(file, span, &[&self.call.file.name])
    }
}
