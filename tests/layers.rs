//! Imports point one way, and the prover shares nothing with the codemods but the parser.

mod harness;

/// Each layer, and those that it may import.
const LAYERS: [(&str, &str); 11] = [
    ("src/text", ""),
    ("src/intent", "text syntax"),
    ("src/syntax", "text"),
    ("src/prove", "text syntax intent"),
    ("src/index", "text syntax"),
    ("src/rewrite", "text syntax intent index"),
    ("codemods", "text syntax intent index rewrite"),
    ("src/engine", "text syntax intent index rewrite prove"),
    ("src/batch", "text syntax index rewrite engine"),
    ("src/report", "text syntax rewrite engine batch"),
    ("src/cli", "text syntax index rewrite codemods engine batch report"),
];

#[test]
fn each_layer_imports_only_those_below_it() {
    let sources = ["src", "codemods"].into_iter().flat_map(|root| {
        harness::tree(&harness::project().join(root))
            .into_iter()
            .map(move |(path, text)| (format!("{root}/{path}"), text))
    });
    for (path, text) in sources.filter(|(path, _)| {
        path.ends_with(".rs") && !["src/lib.rs", "src/main.rs", "src/fuzzing.rs"].contains(&path.as_str())
    }) {
        let (layer, allowed) =
            LAYERS.iter().find(|(layer, _)| path.starts_with(layer)).unwrap_or_else(|| panic!("{path} is in no layer"));
        let text = String::from_utf8(text).unwrap();
        for import in text.split("crate::").skip(1) {
            let names = import
                .strip_prefix('{')
                .map_or_else(|| import.split(|c: char| !c.is_alphanumeric()).next(), |list| list.split('}').next());
            for name in names.unwrap_or_default().split(',').filter_map(|name| name.trim().split("::").next()) {
                assert!(layer.ends_with(name) || allowed.split(' ').any(|it| it == name), "{path} imports {name}");
            }
        }
        let is_pure = !["src/batch", "src/report", "src/cli"].contains(layer);
        assert!(
            !is_pure || ["std::fs", "std::env", "std::process", "println!"].iter().all(|it| !text.contains(it)),
            "{path} touches the world"
        );
    }
}
