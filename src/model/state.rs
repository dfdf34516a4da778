//! Which instances a state holds. A state is full of secrets, so only addresses are ever read, and
//! no error quotes the file.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Address, Call, Key, Kind, Target};
use crate::syntax::{File, normalized};
use crate::text::BOM;
use crate::workspace;

/// The output of `terraform state pull`, or of `terraform show -json`.
#[derive(Clone, Debug)]
pub(crate) struct State {
    /// The path as the user gave it, for messages.
    pub name: String,
    instances: BTreeSet<Target<'static>>,
}

const NOT_A_STATE: &str = "this is not a state as `terraform state pull` or `terraform show -json` prints it";

impl State {
    /// For a `--state` argument, of which clap reports the error.
    pub fn read(path: &str) -> Result<State, String> {
        let bytes = workspace::read_argument(Path::new(path)).map_err(|error| error.to_string())?;
        Ok(State { name: path.to_owned(), instances: parse(&bytes)? })
    }

    /// Each instance of a resource or a data source, with its address from the root, in order.
    pub fn instances(&self) -> impl Iterator<Item = Target<'_>> {
        self.instances.iter().cloned()
    }
}

/// What either form has besides values.
#[derive(Deserialize)]
struct Document {
    version: Option<u64>,
    resources: Option<Vec<Resource>>,
    format_version: Option<IgnoredAny>,
    values: Option<Values>,
    planned_values: Option<IgnoredAny>,
    encrypted_data: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Values {
    #[serde(default)]
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    address: Option<String>,
    resources: Vec<Resource>,
    child_modules: Vec<Module>,
}

/// `state pull` lists a block's `instances`, and `show -json` repeats the block for each `index`.
#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: Mode,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    index: Option<StoredKey>,
    instances: Option<Vec<Instance>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Deserialize)]
struct Instance {
    index_key: Option<StoredKey>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredKey {
    Number(usize),
    Text(String),
}

/// A state is read once and serves the whole run, so its names are never freed.
fn parse(json: &[u8]) -> Result<BTreeSet<Target<'static>>, &'static str> {
    if json.starts_with(&[0xff, 0xfe]) {
        return Err("this is UTF-16 text; save the file as UTF-8");
    }
    let json = json.strip_prefix(BOM.as_bytes()).unwrap_or(json);
    // The parser's own message may quote a value.
    let root = match serde_json::from_slice(json).map_err(|_| NOT_A_STATE)? {
        Document { encrypted_data: Some(_), .. } => {
            return Err("this state is encrypted; pass the output of `tofu show -json` instead");
        }
        Document { planned_values: Some(_), .. } => {
            return Err("this is a plan, not a state; run `terraform show -json` with no plan file");
        }
        Document { version: Some(4), resources: Some(resources), .. } => Module { resources, ..Module::default() },
        Document { format_version: Some(_), values, .. } => values.map(|all| all.root_module).unwrap_or_default(),
        _ => return Err(NOT_A_STATE),
    };
    let (mut pending, mut found) = (vec![root], BTreeSet::new());
    while let Some(Module { address, resources, child_modules }) = pending.pop() {
        pending.extend(child_modules);
        let around = calls(address.as_deref())?;
        for Resource { module, mode, type_name, name, index, instances } in resources {
            let calls = if module.is_some() { calls(module.as_deref())? } else { around.clone() };
            let kind = match mode {
                Mode::Managed => Kind::Resource,
                Mode::Data => Kind::Data,
                Mode::Ephemeral => continue,
            };
            let address = Address { kind, type_name: type_name.leak(), name: name.leak() };
            for Instance { index_key } in instances.unwrap_or_else(|| vec![Instance { index_key: index }]) {
                let key = index_key.map(|key| match key {
                    StoredKey::Number(number) => Key::Number(number),
                    StoredKey::Text(text) => Key::Text(normalized(text)),
                });
                found.insert(Target { calls: calls.clone(), address, key });
            }
        }
    }
    Ok(found)
}

/// The steps of a module's address, such as `module.net["a"].module.subnet`.
fn calls(address: Option<&str>) -> Result<Vec<Call<'static>>, &'static str> {
    let Some(address) = address.filter(|address| !address.is_empty()) else { return Ok(Vec::new()) };
    let code = File::of_expression(address).ok_or(NOT_A_STATE)?;
    let target = code.expression().and_then(|expr| Target::parse(expr, code.text()));
    let call = target.filter(|target| target.address.kind == Kind::Module).ok_or(NOT_A_STATE)?;
    Ok(call.inside().into_iter().map(|Call { name, key }| Call { name: name.to_owned().leak(), key }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(json: &str) -> Result<Vec<String>, &'static str> {
        let state = State { name: String::new(), instances: parse(json.as_bytes())? };
        Ok(state.instances().map(|target| target.to_string()).collect())
    }

    #[test]
    fn both_forms_give_the_same_addresses() {
        let pulled = r#"{"version": 4, "resources": [
            {"mode": "managed", "type": "a_b", "name": "c", "instances": [{"index_key": 0}, {"index_key": 0, "deposed": "1"}]},
            {"mode": "managed", "type": "a_b", "name": "gone", "instances": []},
            {"module": "module.m[\"x.y\"].module.n", "mode": "data", "type": "a_b", "name": "d", "instances": [{}]}]}"#;
        let shown = r#"{"format_version": "1.0", "values": {"root_module": {
            "resources": [{"mode": "managed", "type": "a_b", "name": "c", "index": 0, "values": {"index": []}}],
            "child_modules": [{"address": "module.m[\"x.y\"]", "child_modules": [{"address": "module.m[\"x.y\"].module.n",
                "resources": [{"mode": "data", "type": "a_b", "name": "d"}]}]}]}}}"#;
        for json in [pulled, shown] {
            assert_eq!(addresses(json).unwrap(), ["a_b.c[0]", "module.m[\"x.y\"].module.n.data.a_b.d"]);
        }
        assert_eq!(addresses(r#"{"format_version": "1.0"}"#), Ok(Vec::new()));
    }

    #[test]
    fn other_files_do_not_pass_for_an_empty_state() {
        for json in ["", "{}", "[]", r#"{"version": 3, "modules": []}"#, r#"{"version": "hunter2"}"#] {
            assert_eq!(addresses(json), Err(NOT_A_STATE), "{json}");
        }
        assert!(addresses(r#"{"format_version": "1.2", "planned_values": {}}"#).unwrap_err().contains("a plan"));
        assert!(addresses(r#"{"encrypted_data": "x"}"#).unwrap_err().contains("encrypted"));
    }
}
