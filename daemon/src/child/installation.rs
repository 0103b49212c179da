//! The SWI-Prolog that the dynamic loader gave this process, which may not be the one of the build.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, io, mem};

use super::fli::{
    FIRST_WITH_BOOL, PL_FLI_VERSION, PL_VERSION_FLI, PL_VERSION_SYSTEM, PL_VERSION_VM, PL_version_info, PLVERSION,
};

/// The version, machine signature and home of the build's SWI-Prolog.
const BUILT: (u32, u32, &str) = include!(concat!(env!("OUT_DIR"), "/swipl.rs"));

/// A saved state holds instructions of one virtual machine, and the paths of the libraries in it.
/// So it runs only on an installation that equals the one that made it.
#[derive(Debug, Hash, PartialEq)]
pub struct Installation {
    pub version: Version,
    machine_signature: u32,
    /// SWI-Prolog's own directory, which holds its library.
    pub home: PathBuf,
}

const _: () = assert!(
    (BUILT.0 >= FIRST_WITH_BOOL) == (PLVERSION >= FIRST_WITH_BOOL),
    "the bindings were made for another SWI-Prolog: run `cargo clean --package swipl-fli`, with --release if you use it"
);

/// 90209 is 9.2.9.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Version(u32);

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}.{}", self.0 / 10_000, self.0 / 100 % 100, self.0 % 100)
    }
}

impl Installation {
    /// The one that made the saved states in this binary.
    pub fn of_build() -> Self {
        let (version, machine_signature, home) = BUILT;
        Self { version: Version(version), machine_signature, home: home.into() }
    }

    /// The one in this process, or what to do if this binary cannot work with it.
    pub fn loaded() -> io::Result<Self> {
        let (built, version) = (Self::of_build(), Version(version_info(PL_VERSION_SYSTEM)));
        if version_info(PL_VERSION_FLI) != PL_FLI_VERSION || !built.version.has_interface_of(version) {
            return Err(io::Error::other(format!(
                "plkbd was built for SWI-Prolog {} but found {version}, whose C interface differs. \
                 Build plkb again with `make install`, or put SWI-Prolog {0} back",
                built.version
            )));
        }
        let library = library_file()?;
        let home = find_home(&library, &built.home).ok_or_else(|| {
            io::Error::other(format!(
                "found SWI-Prolog's {}, but not its home folder, which holds boot.prc. \
                 Install SWI-Prolog again (Debian and Ubuntu: swi-prolog-nox)",
                library.display()
            ))
        })?;
        Ok(Self { version, machine_signature: version_info(PL_VERSION_VM), home })
    }
}

impl Version {
    fn has_interface_of(self, other: Self) -> bool {
        (self.0 >= FIRST_WITH_BOOL) == (other.0 >= FIRST_WITH_BOOL)
    }
}

fn version_info(which: u32) -> u32 {
    // SAFETY: returns a constant, and needs no engine.
    unsafe { PL_version_info(which as c_int) }
}

/// `libswipl.so`, with every link resolved.
fn library_file() -> io::Result<PathBuf> {
    // SAFETY: on success `dladdr` gives the name of a file, which lives as long as the file is loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        if libc::dladdr(PL_version_info as *const c_void, &mut found) == 0 {
            return Err(io::Error::other("the loader does not know where libswipl is"));
        }
        CStr::from_ptr(found.dli_fname)
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize()
}

/// SWI-Prolog's own layout, which `make dist` keeps, has the library inside the home. Distributions
/// move it to a system folder near the home.
fn find_home(library: &Path, built_home: &Path) -> Option<PathBuf> {
    let near = library.ancestors().flat_map(|folder| ["", "swi-prolog", "swipl"].map(|name| folder.join(name)));
    let home = near.chain([built_home.to_owned()]).find(|home| home.join("boot.prc").is_file())?.canonicalize().ok()?;
    // The states in this binary know their home by the build's name for it.
    Some(if built_home.canonicalize().is_ok_and(|built| built == home) { built_home.to_owned() } else { home })
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn the_interface_changes_at_9_3_11() {
        assert!(Version(90_004).has_interface_of(Version(90_209)));
        assert!(Version(100_000).has_interface_of(Version(100_002)));
        assert!(!Version(90_209).has_interface_of(Version(90_311)));
        assert!(!Version(90_311).has_interface_of(Version(90_310)));
    }
}
