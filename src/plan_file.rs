//! Gets a real plan from Terraform or OpenTofu, and reads what it would do. No value leaves this file.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use foldhash::HashSet;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::text::BOM;

/// What a plan would do.
pub(crate) struct Plan {
    pub moves: Vec<(String, String)>,
    pub others: Vec<Other>,
    /// How many changes are left out, since an earlier plan had them too.
    pub discounted: usize,
    /// Whether the engine says that it left part of the configuration out.
    pub is_partial: bool,
}

/// More than a move happens to an address.
pub(crate) struct Other {
    pub address: String,
    pub action: String,
    /// The names of the attributes that change.
    pub attributes: Vec<String>,
    /// Equal for the same change to the same object, wherever that is moved.
    identity: (String, u128),
}

impl Plan {
    /// Leaves out the changes that were pending before the rewrite, with the very same values.
    pub fn discount(&mut self, baseline: &Plan) {
        let pending: HashSet<_> = baseline.others.iter().map(|other| (&other.identity, &other.action)).collect();
        self.discounted =
            self.others.extract_if(.., |other| pending.contains(&(&other.identity, &other.action))).count();
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("neither terraform nor tofu is on PATH; install one, or name it with --engine")]
    NoEngine,
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
    #[error("`{command}` failed:\n{said}")]
    Engine { command: String, said: String },
    #[error("this is not a plan as `terraform show -json PLAN` prints it")]
    NotAPlan,
    #[error("the plan has format {0}, which this tf-mod does not know")]
    NewFormat(String),
    #[error("the plan ended with an error, so it does not show all that would change")]
    Errored,
    #[error(
        "the plan covers no resource of the state, as with -refresh-only, so it hides what the configuration would change"
    )]
    RefreshOnly,
}

/// The user's Terraform or OpenTofu, run in one folder.
pub(crate) struct Engine<'a> {
    pub folder: &'a Path,
    /// `None` to look on PATH.
    pub program: Option<&'a Path>,
}

impl Engine<'_> {
    pub fn plan(&self, arguments: &[OsString]) -> Result<Plan, Error> {
        // A plan holds secrets. This file is for its owner alone, and goes when it is dropped.
        let file = tempfile::Builder::new().prefix("tf-mod-").suffix(".tfplan").tempfile();
        let file = file.map_err(failed_to("make a temporary file".to_owned()))?.into_temp_path();
        let mut out = OsString::from("-out=");
        out.push(&file);
        let ours = [OsStr::new("-input=false"), &out];
        self.run("plan", ours.into_iter().chain(arguments.iter().map(OsString::as_os_str)))?;
        self.show(&file)
    }

    /// A plan that was saved with `-out`, or its JSON. `-` is JSON on stdin.
    pub fn read(&self, file: &Path) -> Result<Plan, Error> {
        let fail = || failed_to(format!("read {}", file.display()));
        if file == Path::new("-") {
            return parse(io::read_to_string(io::stdin()).map_err(fail())?.as_bytes());
        }
        let bytes = fs::read(file).map_err(fail())?;
        // A saved plan is a zip archive, unless OpenTofu has encrypted it.
        let is_encrypted =
            serde_json::from_slice::<Encrypted>(&bytes).is_ok_and(|encrypted| encrypted.encrypted_data.is_some());
        if bytes.starts_with(b"PK") || is_encrypted {
            return self.show(&std::path::absolute(file).map_err(fail())?);
        }
        parse(&bytes)
    }

    fn show(&self, file: &Path) -> Result<Plan, Error> {
        parse(&self.run("show", [OsStr::new("-json"), file.as_os_str()].into_iter())?)
    }

    fn run<'s>(&self, verb: &str, arguments: impl Iterator<Item = &'s OsStr> + Clone) -> Result<Vec<u8>, Error> {
        for program in self.candidates() {
            let mut command = Command::new(&program);
            command.current_dir(self.folder).args([verb, "-no-color"]).args(arguments.clone()).stdin(Stdio::null());
            let output = match command.output() {
                Err(error) if error.kind() == io::ErrorKind::NotFound && self.program.is_none() => continue,
                output => output.map_err(failed_to(format!("run {}", program.display())))?,
            };
            if output.status.success() {
                return Ok(output.stdout);
            }
            // Stdout may hold part of the plan, values and all.
            let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            return Err(Error::Engine { command: format!("{} {verb}", program.display()), said });
        }
        Err(Error::NoEngine)
    }

    fn candidates(&self) -> Vec<PathBuf> {
        match self.program {
            // The user means a path from their own folder, not from the module's.
            Some(path) if path.components().count() > 1 => vec![std::path::absolute(path).unwrap_or(path.to_owned())],
            Some(name) => vec![name.to_owned()],
            None if self.is_for_tofu() => vec!["tofu".into(), "terraform".into()],
            None => vec!["terraform".into(), "tofu".into()],
        }
    }

    fn is_for_tofu(&self) -> bool {
        let lock = fs::read_to_string(self.folder.join(".terraform.lock.hcl")).unwrap_or_default();
        let mut files = fs::read_dir(self.folder).into_iter().flatten().flatten();
        lock.contains("\"tofu init\"")
            || files.any(|file| file.path().extension().is_some_and(|os_str| os_str == "tofu"))
    }
}

fn failed_to(action: String) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Io { action, source }
}

#[derive(Deserialize)]
struct Encrypted {
    encrypted_data: Option<IgnoredAny>,
}

/// The part of the engines' JSON that says what happens, and to which address.
#[derive(Deserialize)]
struct Document {
    format_version: String,
    /// The JSON of a state lacks this, and would otherwise pass for an empty plan.
    planned_values: Option<IgnoredAny>,
    #[serde(default)]
    errored: bool,
    complete: Option<bool>,
    #[serde(default)]
    prior_state: State,
    #[serde(default)]
    resource_changes: Vec<Resource>,
    #[serde(default)]
    output_changes: BTreeMap<String, Effect>,
    #[serde(default)]
    deferred_changes: Vec<Deferred>,
    #[serde(default)]
    action_invocations: Vec<Invocation>,
}

/// A state, its `values` or one of its modules, which nest in that order.
#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    #[serde(alias = "root_module")]
    values: Option<Box<State>>,
    child_modules: Vec<State>,
    resources: Vec<Stored>,
}

#[derive(Deserialize)]
struct Stored {
    mode: Option<String>,
}

#[derive(Deserialize)]
struct Resource {
    address: String,
    previous_address: Option<String>,
    mode: Option<String>,
    action_reason: Option<String>,
    change: Effect,
}

#[derive(Deserialize)]
struct Effect {
    actions: Vec<String>,
    importing: Option<Value>,
    #[serde(flatten)]
    values: Values,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Values {
    before: Value,
    after: Value,
    after_unknown: Value,
    before_sensitive: Value,
    after_sensitive: Value,
    replace_paths: Value,
}

#[derive(Deserialize)]
struct Deferred {
    resource_change: Resource,
}

#[derive(Deserialize)]
struct Invocation {
    address: String,
}

fn parse(json: &[u8]) -> Result<Plan, Error> {
    // The parser's own message may quote a value.
    let json = json.strip_prefix(BOM.as_bytes()).unwrap_or(json);
    let document: Document = serde_json::from_slice(json).map_err(|_| Error::NotAPlan)?;
    match () {
        () if document.errored => return Err(Error::Errored),
        () if !matches!(document.format_version.split('.').next(), Some("0" | "1")) => {
            return Err(Error::NewFormat(document.format_version));
        }
        () if document.planned_values.is_none() => return Err(Error::NotAPlan),
        // The JSON does not name the plan's mode, but a normal plan lists even what stays as it is.
        () if document.resource_changes.is_empty()
            && document.deferred_changes.is_empty()
            && document.prior_state.has_resources() =>
        {
            return Err(Error::RefreshOnly);
        }
        () => {}
    }
    let resources = || document.resource_changes.iter().filter(|resource| !resource.is_in_every_plan());
    let moves = resources().filter_map(|resource| Some((resource.previous_address.clone()?, resource.address.clone())));
    let changed = resources().filter_map(|resource| {
        let other =
            resource.change.other(&resource.address, resource.previous_address.as_ref(), resource.change.action()?);
        Some(Other { attributes: resource.change.values.attributes(), ..other })
    });
    let outputs = document.output_changes.iter();
    let outputs =
        outputs.filter_map(|(name, change)| Some(change.other(&format!("output.{name}"), None, change.action()?)));
    let deferred = document.deferred_changes.iter().map(|Deferred { resource_change: resource }| {
        resource.change.other(&resource.address, resource.previous_address.as_ref(), "defer".to_owned())
    });
    let invoked = document.action_invocations.iter().map(|Invocation { address }| Other {
        address: address.clone(),
        action: "invoke".to_owned(),
        attributes: Vec::new(),
        identity: (address.clone(), 0),
    });
    Ok(Plan {
        moves: moves.filter(|(from, to)| from != to).collect(),
        others: changed.chain(outputs).chain(deferred).chain(invoked).collect(),
        discounted: 0,
        is_partial: document.complete == Some(false),
    })
}

impl State {
    fn has_resources(&self) -> bool {
        self.resources.iter().any(|stored| stored.mode.as_deref() == Some("managed"))
            || self.values.as_deref().into_iter().chain(&self.child_modules).any(State::has_resources)
    }
}

impl Resource {
    /// An ephemeral resource is opened, and a `check` block's data is read, even when nothing changes.
    fn is_in_every_plan(&self) -> bool {
        self.mode.as_deref() == Some("ephemeral")
            || self.action_reason.as_deref() == Some("read_because_check_nested_block")
    }
}

impl Values {
    /// Only those at the top, since the keys of a map are values too.
    fn attributes(&self) -> Vec<String> {
        let (Some(before), Some(after)) = (self.before.as_object(), self.after.as_object()) else { return Vec::new() };
        let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let forces = |name: &str| self.replace_paths.as_array().into_iter().flatten().any(|path| path[0] == name);
        let differs = |name: &str| {
            self.before[name] != self.after[name]
                || (self.before_sensitive[name] == true) != (self.after_sensitive[name] == true)
        };
        let changed = names.into_iter().filter(|name| differs(name) || forces(name));
        // What the provider will compute anew is seldom the cause.
        let (computed, given): (Vec<_>, Vec<_>) =
            changed.partition(|name| self.after_unknown[name] == true && !forces(name));
        if given.is_empty() { computed } else { given }.into_iter().cloned().collect()
    }
}

impl Effect {
    fn other(&self, address: &str, previous: Option<&String>, action: String) -> Other {
        let Values { before, after, after_unknown, after_sensitive, .. } = &self.values;
        let values = serde_json::json!([before, after, after_unknown, after_sensitive, self.importing]).to_string();
        let identity =
            (previous.map_or(address, String::as_str).to_owned(), xxhash_rust::xxh3::xxh3_128(values.as_bytes()));
        Other { address: address.to_owned(), action, attributes: Vec::new(), identity }
    }

    fn action(&self) -> Option<String> {
        let import = self.importing.is_some().then_some("import");
        let words = self.actions.iter().map(String::as_str).filter(|action| *action != "no-op");
        match import.into_iter().chain(words).collect::<Vec<_>>()[..] {
            [] => None,
            ["delete"] => Some("destroy".to_owned()),
            ["delete", "create"] | ["create", "delete"] => Some("replace".to_owned()),
            ref words => Some(words.join(" and ")),
        }
    }
}
