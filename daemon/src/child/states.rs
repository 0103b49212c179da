//! The saved states of our Prolog programs.
//!
//! The build puts them in this binary. They fit only the SWI-Prolog of the build, so for any other
//! they are compiled again, from sources that are in this binary too, and kept in the user's cache.

use std::borrow::Cow;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;
use std::path::Path;

use plkb_common::locate::create_private_dir;

use super::installation::Installation;
use crate::os::process::own_binary;
use crate::protocol::startup::Program;

/// Each file below `prolog/`, by its path there.
const SOURCES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// A state of the program that runs on this installation. Compiling one takes a few seconds.
pub fn load(program: Program, swipl: &Installation, cache: &Path) -> io::Result<Cow<'static, [u8]>> {
    if *swipl == Installation::of_build() {
        return Ok(program.built_state().into());
    }
    // A folder for each installation and program, so that an upgrade replaces what it outdates.
    let folder = cache.join(format!("{program:?}-{:016x}", hash(&swipl.home)).to_lowercase());
    let state = cached(program, swipl, &folder).map_err(|cause| {
        io::Error::other(format!(
            "cannot compile plkb's Prolog for SWI-Prolog {} in {}: {cause}. \
             Make that folder writable, set XDG_CACHE_HOME to another, or build plkb again with `make install`",
            swipl.version,
            folder.display()
        ))
    })?;
    Ok(state.into())
}

/// The file is a state and then its checksum, which covers all that the state was made from. So a
/// file that is outdated, damaged or half written is compiled again.
fn cached(program: Program, swipl: &Installation, folder: &Path) -> io::Result<Vec<u8>> {
    let checksum = |state: &[u8]| hash(&(swipl, env!("PLKB_SOURCES_HASH"), state)).to_le_bytes();
    let file = folder.join("state");
    let read = || {
        let content = fs::read(&file).ok()?;
        let (state, sum) = content.split_last_chunk()?;
        (*sum == checksum(state)).then(|| state.to_vec())
    };
    if let Some(state) = read() {
        return Ok(state);
    }
    create_private_dir(folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    // Another daemon may have compiled it while this one waited.
    if let Some(state) = read() {
        return Ok(state);
    }
    let work = folder.join("work");
    let _ = fs::remove_dir_all(&work);
    let state = compile(program, &work, lock.try_clone()?)?;
    fs::write(work.join("state"), [&state[..], &checksum(&state)].concat())?;
    fs::rename(work.join("state"), file)?;
    fs::remove_dir_all(work)?;
    Ok(state)
}

/// Does in `work` what the build does in `prolog/`. The compiler shares the lock, since it may outlive us.
fn compile(program: Program, work: &Path, lock: File) -> io::Result<Vec<u8>> {
    for (name, text) in SOURCES {
        let file = work.join(name);
        fs::create_dir_all(file.parent().unwrap_or(work))?;
        fs::write(file, text)?;
    }
    let mut compiler = own_binary("compiler");
    compiler.args([program.main_file(), "compiled"]).current_dir(work);
    compiler.env("LC_ALL", "C.UTF-8").envs(std::env::vars_os().filter(|(name, _)| name == "LD_LIBRARY_PATH"));
    let output = compiler.stdin(lock).output()?;
    if !output.status.success() {
        let said = crate::error::excerpt(String::from_utf8_lossy(&output.stderr).trim());
        return Err(io::Error::other(format!("the compiler ended with {} ({said})", output.status)));
    }
    fs::read(work.join("compiled"))
}

fn hash(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
