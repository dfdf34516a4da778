//! The inputs that hcl-edit misreads, rejects or wrongly accepts when it is given them unmasked.

use super::*;
use crate::text::{Edit, Span};

fn parse(text: &str) -> Result<File, SyntaxError> {
    check_agreement(text);
    File::parse(FileName::new("main.tf"), text.into())
}

fn names(text: &str) -> Vec<String> {
    parse(text).unwrap().body().attributes().map(|attribute| attribute.name.to_string()).collect()
}

/// The traversals in the value of `a`, as written.
fn paths(text: &str) -> Vec<String> {
    let (file, mut found) = (parse(text).unwrap_or_else(|error| panic!("{text:?}: {error:?}")), Vec::new());
    file.body().value("a").unwrap().visit(text, &mut Vec::new(), &mut |place| {
        let is_path = matches!(place.expr.kind, ExprKind::Traversal(..));
        found.extend(is_path.then(|| text[place.expr.span].to_owned()));
        !is_path
    });
    found
}

fn are_same(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|code| File::of_expression(code).unwrap());
    left.expression().unwrap().fingerprint(left.text()) == right.expression().unwrap().fingerprint(right.text())
}

#[test]
fn an_empty_heredoc_swallows_nothing() {
    assert_eq!(names("a = <<E\nE\nb = var.x\nc = <<E\nhi\nE\n"), ["a", "b", "c"]);
}

#[test]
fn only_a_whole_line_ends_a_heredoc() {
    assert_eq!(paths("a = <<E\nx\nE is ${var.here}\nE\n"), ["var.here"]);
}

#[test]
fn the_collection_of_a_for_directive_is_visited() {
    assert_eq!(paths("a = \"%{ for x in var.l }${x.y}%{ endfor }\""), ["var.l", "x.y"]);
}

#[test]
fn template_text_is_kept_as_written() {
    let texts = |text: &str| {
        let file = parse(text).unwrap();
        let ExprKind::Template(parts) = &file.body().value("a").unwrap().kind else { panic!() };
        let parts = parts
            .iter()
            .flat_map(|part| if let Part::Directive(it) = part { it.branches[0].iter().collect() } else { vec![part] });
        parts
            .filter_map(|part| if let Part::Text(span) = part { Some(text[*span].to_owned()) } else { None })
            .collect::<Vec<_>>()
    };
    assert_eq!(texts("a = <<-E\r\nname: ${x}\r\n  y\r\n \r\nE\r\n"), ["name: ", "\r\n  y\r\n \r\n"]);
    assert_eq!(texts(r#"a = "%{ if c }\n%{ endif }""#), [r"\n"]);
    assert_eq!(unescape(r#"\n\u00e9\"$${x}%%{y}"#), "\né\"${x}%{y}");
}

#[test]
fn both_parsers_read_a_legacy_index_alike() {
    for quick in ["a = t.n.0.id\n", "a = [t.n.0, t.n.1]\n", "a = \"${t.n.0}\"\n", "a = f(t.n.*.id.0)\n"] {
        assert!(check_agreement(quick), "{quick}");
    }
    for rare in ["a = t.n.10.id\n", "a = t.n.0.1\n", "a = t.n.0.e1\n", "a = t.n.0e1\n", "a = t.n. 0\n"] {
        assert!(!check_agreement(rare), "{rare}");
    }
}

#[test]
fn numbers_are_single_literals() {
    for number in ["1.e3", "-1", "1.5e-3", "007"] {
        let file = parse(&format!("a = {number}\n")).unwrap();
        assert!(matches!(file.body().value("a").unwrap().kind, ExprKind::Literal), "{number}");
    }
}

#[test]
fn valid_code_is_read_with_its_references() {
    let cases = [
        "a = { k = 1, k = var.x }",
        "a = { for k, v in m : k => v\n ? 1 : var.x }",
        "a = { for k, v in m : k => v &&\n var.x }",
        "a = \"%{ if a &&\n var.x }x%{ endif }\"",
        "a = (!\nvar.x)",
        "a = {\n k = f(x) ? 1 : null\n (var.x) = 2\n}",
        "a = [for\r\nx in var.x : x]",
        "\u{feff}a = var.x",
        "a = provider::ns::fn(var.x)",
        "größe = 1\n\ta /* c */ = /* c */ var.x # c",
        "a = \"$${var.y} %%{ z } ${~ var.x ~}\"",
        "a = { k = var.x, \"j\" : 1 }",
    ];
    for text in cases {
        assert_eq!(paths(text), ["var.x"], "{text:?}");
    }
    assert_eq!(paths("a = [for x in p\n.q : x]"), ["p\n.q"]);
}

#[test]
fn invalid_code_and_oddities_are_errors() {
    let cases = [
        "a = \"x\ny\"",
        "a = \"x\ry\"",
        "a = x.\ny",
        "a = x.0.1",
        "a = 1\rb = 2",
        "a = <<E\nx\ry\nE\n",
        "a = f(x)\n ? 1 : 2",
        "a = [1]\n[0]",
        "a = (<<E\nx\nE)\n",
        "a = <<E\nx\nE # c\n",
        "a = <<E\nx\nE",
        "a = 1\na = 2",
        "a = 1e999",
        "a = x.01",
        "# x\ry\n",
        "a = { k }",
        "a = { k = 1 j = 2 }",
        "<<<<<<< HEAD\n",
    ];
    for text in cases {
        assert!(parse(text).is_err(), "{text:?}");
    }
}

#[test]
fn an_error_points_at_its_cause() {
    let offset = |text: &str| parse(text).unwrap_err().offset;
    assert_eq!(offset("a = \"abc\n"), 4);
    assert_eq!(offset("b {\n  a = 1\n"), 2);
}

#[test]
fn input_past_the_limits_is_an_error() {
    let exponential = "x + y + {k=".repeat(60);
    let cases = [
        "[".repeat(100_000),
        exponential.clone(),
        exponential.clone() + &"}".repeat(60),
        exponential + "1 +" + &"}".repeat(60),
        "c ? 1 : ".repeat(5_000) + "0",
        "1 + ".repeat(5_000) + "1",
        "!".repeat(100_000) + "x",
        "x.".repeat(100_000) + "y",
        format!("[{}]", "1,".repeat(600_000)),
    ];
    for value in cases {
        assert!(parse(&format!("a = {value}\n")).is_err(), "{}", &value[..20]);
    }
}

#[test]
fn large_objects_and_many_heredocs_are_read() {
    let keys: String = (0..10_000).map(|key| format!("k{key} = 1\n")).collect();
    assert_eq!(parse(&format!("a = {{\n{keys}}}\n")).unwrap().body().value("a").unwrap().children().len(), 20_000);
    assert_eq!(names(&(0..1_000).map(|name| format!("a{name} = <<E\nE\n")).collect::<String>()).len(), 1_000);
}

#[test]
fn layout_makes_no_difference_and_spelling_does() {
    for (left, right) in [
        ("[]", "[ ]"),
        ("f(1)", "f(1,)"),
        ("{a=1}", "{\n\"a\" : 1 # c\n}"),
        ("\"%{if a}x%{endif}\"", "\"%{ if a }x%{ endif }\""),
    ] {
        assert!(are_same(left, right), "{left} {right}");
    }
    for (left, right) in [
        ("0.1", "0.1000000000000000000001"),
        ("18446744073709551616", "18446744073709551617"),
        ("x.*.y[0]", "x[*].y[0]"),
        ("{k = 1}", "{(k) = 1}"),
        ("[a, -1]", "[a -1]"),
    ] {
        assert!(!are_same(left, right), "{left} {right}");
    }
}

#[test]
fn a_block_knows_its_inside_and_its_comments() {
    let text = "b x { a = 1 }\n\n# loose\n\n# own\nb \"y\" {} # after\n";
    let file = parse(text).unwrap();
    let insides: Vec<_> = file.body().blocks().map(|block| &text[block.inside]).collect();
    let paragraphs: Vec<Vec<_>> = file
        .gap_before(1)
        .paragraphs()
        .iter()
        .map(|paragraph| paragraph.iter().map(Comment::words).collect())
        .collect();
    assert_eq!((insides, paragraphs), (vec![" a = 1 ", ""], vec![vec!["loose"], vec!["own"]]));
    assert_eq!(file.gap_before(2).trailing[0].text, "# after");
}

#[test]
fn an_edit_of_json_lands_inside_its_string_with_its_escapes() {
    let source = r#"{"output": {"o": {"value": "\u00e9\ud83d\ude00\n${x.name}"}}}"#;
    let file = File::parse(FileName::new("main.tf.json"), source.into()).unwrap();
    let start = file.text().find("name").unwrap();
    let edit = file.stored_edit(Edit::new(Span::new(start, start + 4), "this[\"a\"]")).unwrap();
    assert_eq!((&source[edit.span], edit.text.as_str()), ("name", r#"this[\"a\"]"#));
    assert_eq!(file.stored_edit(Edit::new(Span::new(0, 6), "x")), None);
}

#[test]
fn the_quick_parser_reads_everyday_code_as_hcl_edit_does() {
    let code = r#"
        resource "t" "a" { # note
          numbers = [1, -2, 0.5, 1 + 2 * 3 - 4 / 5 % 6, !a.b && c || d == e, f <= g ? h : i ? j : k]
          paths   = [a.b[0].c, a[*].b, a.*.b, f(x).y, (a).b, f(x, y...), g(), "s"[0]]
          texts   = ["", "a\n\"b", "${x}", "a${x}b$${c}", "${"${x}"}"]
          objects = { a = 1, "b" : 2, (c) = {}, null = [
            1,
          ]
            d = <<-EOT
              one ${x}
              two
            EOT
          }
          loops = [{ for k, v in m : k => v... if k != "" }, [for x in y : x]]
          inner { a = true }
          empty {}
        }
    "#;
    assert!(check_agreement(code) && check_agreement(&code.replace('\n', "\r\n")));
}
