//! Keeps two runs from writing in one place at once.
//!
//! The locks are the system's advisory ones, on folders. They leave no file behind and end with
//! their process, so a lock that is held always belongs to a run that is alive.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use crate::workspace::Failure;

const PAUSE: Duration = Duration::from_millis(20);
/// Enough for another run to write a module, and short if that run is suspended.
const PAUSES: usize = 250;

/// Held until it is dropped.
#[must_use]
pub(super) struct Lock {
    _handles: Vec<File>,
}

/// Takes locks, and waits for all of them together no longer than a few seconds.
pub(super) struct Locker {
    pauses_left: usize,
}

impl Locker {
    pub fn patient() -> Self {
        Locker { pauses_left: PAUSES }
    }

    pub fn impatient() -> Self {
        Locker { pauses_left: 0 }
    }

    /// Locks the innermost folder that holds all the files. Each folder above it gets a shared
    /// lock, so that two runs clash just when one's folder lies within the other's.
    pub fn files(&mut self, files: &[&Path]) -> Result<Lock, Failure> {
        let holds_all = |folder: &&Path| files.iter().all(|file| file.starts_with(folder)) && folder.is_dir();
        let folder = files.first().and_then(|first| first.ancestors().skip(1).find(holds_all));
        let Some(folder) = folder else { return Ok(Lock { _handles: Vec::new() }) };
        self.take(folder, folder.ancestors().skip(1)).ok_or_else(|| busy(folder))
    }

    /// Locks a checkout's HEAD and index. Its files stay free, since a hook may run tf-mod.
    pub fn checkout(&mut self, root: &Path) -> Result<Lock, Failure> {
        self.take(&root.join(".git"), [].into_iter()).ok_or_else(|| busy(root))
    }

    fn take<'p>(&mut self, own: &Path, shared: impl Iterator<Item = &'p Path> + Clone) -> Option<Lock> {
        loop {
            let others = shared.clone().map(|path| try_lock(path, File::try_lock_shared));
            if let Ok(handles) = others.chain([try_lock(own, File::try_lock)]).collect::<Result<Vec<_>, _>>() {
                return Some(Lock { _handles: handles.into_iter().flatten().collect() });
            }
            self.pauses_left = self.pauses_left.checked_sub(1)?;
            thread::sleep(PAUSE);
        }
    }
}

/// Where folders cannot be locked, as on some network drives, the run goes on without.
fn try_lock(path: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<Option<File>, TryLockError> {
    let Ok(handle) = File::open(path) else { return Ok(None) };
    match lock(&handle) {
        Err(TryLockError::Error(_)) => Ok(None),
        locked => locked.map(|()| Some(handle)),
    }
}

fn busy(folder: &Path) -> Failure {
    Failure::new(folder, "another tf-mod is writing here")
        .help("nothing was written here; let that run finish, resuming it if it is suspended, and run again")
}
