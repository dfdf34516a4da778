//! One repository's changes as a mail that `git am` accepts.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{diff, inert, message};
use crate::engine::{Change, Run};
use crate::workspace::git::Author;

/// The bytes that fill one line of base64 in a body, and in a header.
const BODY_CHUNK: usize = 57;
const HEADER_CHUNK: usize = 45;

/// There is no date, so that the same run gives the same file. `git am` supplies its own.
pub(crate) fn mail(run: &Run, root: &Path, changes: &[Change], author: Option<Author>) -> String {
    let message = message::commit_message(run, root);
    let (subject, description) = message.split_once("\n\n").unwrap_or((message.trim_end(), ""));
    let diffs: String = changes.iter().map(|change| diff::unified(change, root)).collect();
    let mut body = format!("{description}---\n{diffs}");
    // `git am` drops the CR of each CRLF, unless the body is encoded.
    let encoding = if body.contains('\r') { "base64" } else { "8bit" };
    if encoding == "base64" {
        body = body.as_bytes().chunks(BODY_CHUNK).map(|chunk| STANDARD.encode(chunk) + "\n").collect();
    }
    let Author { name, email } = author.unwrap_or(Author { name: "tf-mod".into(), email: "tf-mod@localhost".into() });
    let is_plain_name = name.chars().all(|c| c.is_ascii_alphanumeric() || " -_'".contains(c));
    let is_plain_subject = subject.is_ascii() && !subject.contains("=?");
    format!(
        "From {:040} Mon Sep 17 00:00:00 2001\nFrom: {} <{}>\nSubject: [PATCH] {}\nMIME-Version: 1.0\n\
         Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: {encoding}\n\n{body}",
        0,
        if is_plain_name { name } else { encoded(&name) },
        inert(&email),
        if is_plain_subject { subject.to_owned() } else { encoded(subject) },
    )
}

/// RFC 2047 encoded words, none of which may split a character.
fn encoded(text: &str) -> String {
    let mut chunks = vec![String::new()];
    for letter in text.chars() {
        match chunks.last_mut().filter(|chunk| chunk.len() + letter.len_utf8() <= HEADER_CHUNK) {
            Some(chunk) => chunk.push(letter),
            None => chunks.push(letter.into()),
        }
    }
    chunks.iter().map(|chunk| format!("=?UTF-8?B?{}?=", STANDARD.encode(chunk))).collect::<Vec<_>>().join("\n ")
}
