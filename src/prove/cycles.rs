//! Finds the dependency cycles of a configuration.

use std::collections::{BTreeSet, HashMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Callees;
use super::configuration::{Configuration, Entry};
use super::term::{Head, Term};
use crate::syntax::Readers;

/// The addresses of a cycle through one of the chosen blocks, if there is one. A module call
/// counts as a single node, unless only that makes the cycle.
pub(super) fn cycle_through(
    configuration: &Configuration,
    chosen: &BTreeSet<&str>,
    callees: Callees,
) -> Option<Vec<String>> {
    let is_chosen = |address: &str| chosen.contains(address);
    let edges = |wiring: &Wiring| edges(configuration, chosen.iter().copied(), wiring);
    find(edges(&Wiring::new()), is_chosen)?;
    let calls = configuration.entries.iter().filter(|it| it.is_block("module"));
    let wiring = calls.filter_map(|call| {
        let address = call.address.as_deref().filter(|it| !is_chosen(it) && configuration.only(it).is_ok())?;
        let module = callees(address.strip_prefix("module.")?, call.written.argument("source")?.as_text()?)?;
        Some((address, inputs_by_output(&Configuration::new(&module, Readers::Both))))
    });
    find(edges(&wiring.collect()), is_chosen)
}

/// For each call, the variables that each of its outputs depends on.
type Wiring<'a> = HashMap<&'a str, HashMap<String, HashSet<String>>>;

fn inputs_by_output(module: &Configuration) -> HashMap<String, HashSet<String>> {
    let (graph, nodes) =
        graph(edges(module, module.entries.iter().filter_map(|it| it.address.as_deref()), &Wiring::new()));
    let outputs = module
        .entries
        .iter()
        .filter_map(|it| it.address.as_deref())
        .filter_map(|it| Some((it, it.strip_prefix("output.")?)));
    let inputs = |address| {
        let Some(&start) = nodes.get(address) else { return HashSet::new() };
        let mut search = petgraph::visit::Dfs::new(&graph, start);
        std::iter::from_fn(|| search.next(&graph))
            .filter_map(|node| graph[node].strip_prefix("var."))
            .map(str::to_owned)
            .collect()
    };
    outputs.map(|(address, name)| (name.to_owned(), inputs(address))).collect()
}

fn graph(edges: Vec<(String, String)>) -> (DiGraph<String, ()>, HashMap<String, petgraph::graph::NodeIndex>) {
    let (mut graph, mut nodes) = (DiGraph::new(), HashMap::new());
    for (from, to) in edges {
        let [from, to] = [from, to].map(|it| *nodes.entry(it.clone()).or_insert_with(|| graph.add_node(it)));
        graph.add_edge(from, to, ());
    }
    (graph, nodes)
}

fn find(edges: Vec<(String, String)>, is_chosen: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let (graph, _) = graph(edges);
    let mut cycles = kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1 || graph.contains_edge(it[0], it[0]));
    let cycle = cycles.find(|cycle| cycle.iter().any(|&node| is_chosen(&graph[node])))?;
    Some(cycle.into_iter().map(|node| graph[node].clone()).collect())
}

/// The edges among all that the starting addresses depend on.
fn edges<'c>(
    configuration: &'c Configuration,
    starts: impl Iterator<Item = &'c str>,
    wiring: &Wiring,
) -> Vec<(String, String)> {
    let declared = || configuration.entries.iter().filter_map(|entry| Some((entry.address.as_deref()?, entry)));
    let defaults: Vec<_> =
        declared().map(|(it, _)| it).filter(|it| it.starts_with("provider ") && !it.contains('.')).collect();
    let mut edges = Vec::new();
    // `argument` is `None` for what a whole module call waits for.
    let mut add = |address: &str, argument: Option<&str>, dependencies: Vec<String>| {
        let outputs = wiring.get(address).into_iter().flatten();
        let ports = outputs
            .filter(|(_, inputs)| argument.is_none_or(|it| inputs.contains(it)))
            .map(|(output, _)| port(address, output));
        for node in ports.chain([address.to_owned()]) {
            edges.extend(dependencies.iter().map(|dependency| (node.clone(), dependency.clone())));
        }
    };
    // Any provider or import may be upstream, though no reference leads there.
    let imports = || configuration.entries.iter().filter(|it| it.is_block("import"));
    let providers_declared = declared().map(|(it, _)| it).filter(|it| it.starts_with("provider "));
    let mut pending: Vec<_> = starts
        .chain(providers_declared)
        .chain(imports().flat_map(|it| it.references.iter().map(String::as_str)))
        .collect();
    let (mut seen, mut upstream) = (HashSet::new(), Vec::new());
    while let Some(address) = pending.pop() {
        for entry in
            Some(address).filter(|it| seen.insert(*it)).into_iter().flat_map(|it| configuration.declarations(it))
        {
            pending.extend(entry.references.iter().map(String::as_str));
            upstream.push((address, entry));
        }
    }
    for (address, entry) in upstream {
        add(address, None, providers(entry, &defaults));
        for part in &entry.written.parts {
            let is_input = !["count", "for_each", "depends_on", "providers"].contains(&part.name());
            add(address, is_input.then_some(part.name()), dependencies(part, wiring));
        }
    }
    for import in imports().map(|it| &it.written) {
        // The walk reaches the start of a traversal last.
        let Some(target) = import.argument("to").and_then(|to| to.references().last()) else { continue };
        add(
            target,
            None,
            import.parts.iter().filter(|part| part.name() != "to").flat_map(|it| dependencies(it, wiring)).collect(),
        );
    }
    edges
}

fn port(call: &str, output: &str) -> String {
    format!("{call}.{output}")
}

fn dependencies(term: &Term, wiring: &Wiring) -> Vec<String> {
    if let (Head::Form(step), [base]) = (&term.head, term.parts.as_slice())
        && let Some(call) = if base.is_instance() { &base.parts[0] } else { base }.as_reference()
        && let Some(output) =
            step.strip_prefix('.').filter(|it| wiring.get(call).is_some_and(|outputs| outputs.contains_key(*it)))
    {
        return vec![port(call, output)];
    }
    let whole = Wiring::new();
    let wiring = if term.name() == "depends_on" { &whole } else { wiring };
    term.as_reference()
        .map(str::to_owned)
        .into_iter()
        .chain(term.parts.iter().flat_map(|part| dependencies(part, wiring)))
        .collect()
}

fn providers(entry: &Entry, defaults: &[&str]) -> Vec<String> {
    let term = &entry.written;
    match (&term.head, term.argument("provider"), term.argument("providers")) {
        (_, _, Some(map)) if entry.is_block("module") => map.parts.iter().skip(1).step_by(2).map(provider).collect(),
        _ if entry.is_block("module") => defaults.iter().map(|&it| it.to_owned()).collect(),
        (Head::Block(header), named, _) if header.len() == 3 => {
            let default = || format!("provider {}", header[1].split('_').next().unwrap_or_default());
            vec![named.map_or_else(default, provider)]
        }
        _ => Vec::new(),
    }
}

fn provider(name: &Term) -> String {
    match (&name.head, name.parts.first()) {
        (Head::Bound(name), _) => format!("provider {name}"),
        (Head::Form(alias), Some(base)) => provider(base) + alias,
        (_, base) => base.map(provider).unwrap_or_default(),
    }
}
