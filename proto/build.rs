//! Generates the messages and services from every `.proto` file, with no `protoc`.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

const FOLDER: &str = "plkb/v1";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut files = fs::read_dir(FOLDER)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<PathBuf>>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "proto"));
    files.sort();
    tonic_prost_build::configure().btree_map(".").compile_fds(protox::compile(files, ["."])?)?;
    Ok(())
}
