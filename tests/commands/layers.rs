//! Imports point one way, and the prover knows nothing of codemods.

use crate::harness;
/// Each layer, and those that it may import.
const LAYERS: [(&str, &str); 15] = [
    ("src/text", ""),
    ("src/syntax", "text"),
    ("src/workspace", "text syntax"),
    ("src/model", "text syntax workspace"),
    ("src/eval", "text syntax workspace model"),
    ("src/prove", "text syntax workspace model eval"),
    ("src/offer", "text syntax model"),
    ("src/edit", "text syntax workspace model offer eval"),
    ("codemods", "text syntax workspace model offer eval edit"),
    ("src/engine", "text syntax workspace model eval prove edit"),
    ("src/deliver", "text syntax workspace edit engine"),
    ("src/plan_file", "text"),
    ("src/report", "text syntax workspace model prove edit engine deliver plan_file"),
    ("src/lsp", "text syntax workspace model offer edit engine report"),
    ("src/cli", "text syntax workspace model prove edit engine deliver plan_file report lsp"),
];

#[test]
fn each_layer_imports_only_those_below_it() {
    let sources = ["src", "codemods"].into_iter().flat_map(|root| {
        harness::tree(&harness::project().join(root))
            .into_iter()
            .map(move |(path, text)| (format!("{root}/{path}"), text))
    });
    for (path, text) in sources.filter(|(path, _)| {
        let is_test = path.contains("/tests/");
        path.ends_with(".rs") && !is_test && !["src/lib.rs", "src/main.rs", "src/fuzzing.rs"].contains(&path.as_str())
    }) {
        let (layer, allowed) =
            LAYERS.iter().find(|(layer, _)| path.starts_with(layer)).unwrap_or_else(|| panic!("{path} is in no layer"));
        let text = String::from_utf8(text).unwrap();
        for import in text.split("crate::").skip(1) {
            let names = import.strip_prefix('{').map_or_else(
                || import.split(|c: char| !c.is_alphanumeric() && c != '_').next(),
                |list| list.split('}').next(),
            );
            for name in names.unwrap_or_default().split(',').filter_map(|name| name.trim().split("::").next()) {
                assert!(
                    layer.ends_with(name) || allowed.split(' ').any(|known| known == name),
                    "{path} imports {name}"
                );
            }
        }
        let is_pure = !["src/workspace", "src/deliver", "src/plan_file", "src/report", "src/cli"].contains(layer);
        assert!(
            !is_pure || ["std::fs", "std::env", "std::process", "println!"].iter().all(|word| !text.contains(word)),
            "{path} touches the world"
        );
    }
}
