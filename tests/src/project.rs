//! Where the checkout, the built binaries and the tools installed for tests are.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent").to_owned()
}

/// The target directory of the profile that this program was built in, such as `target/debug`.
pub fn binaries() -> PathBuf {
    let program = std::env::current_exe().expect("the path of this program");
    let folder = program.ancestors().skip(1).take(2).find(|folder| folder.join("plkbd").is_file());
    folder.expect("plkbd is not built in this profile: run `cargo build --workspace` first").to_owned()
}

/// The `bin` folder of a Python environment under `target/` with the packages of a requirements file.
pub fn python_environment(name: &str, requirements: &str) -> PathBuf {
    let folder = root().join("target").join(name);
    run(Command::new(root().join("scripts/python-env")).arg(&folder).arg(root().join(requirements)));
    folder.join("bin")
}

/// The `bin` folder of the Python tools that the benchmarks compare plkb with.
pub fn python_peers() -> PathBuf {
    python_environment("peers", "tests/bench/requirements.txt")
}

/// The `node_modules` folder under `target/` that holds an npm package, given as `name@version`.
pub fn npm_package(package: &str) -> PathBuf {
    let folder = root().join("target/npm").join(package.replace('/', "-"));
    let installed = folder.join("installed");
    if !installed.exists() {
        fs::create_dir_all(&folder).expect("a folder under target/");
        run(Command::new("npm").args(["install", "--silent", "--no-audit", "--prefix"]).arg(&folder).arg(package));
        File::create(installed).expect("a file under target/");
    }
    folder.join("node_modules")
}

/// The files of a folder that have an ending, in order of name.
pub fn files_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == ending));
    files.sort();
    files
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?}: {status}");
}
