//! A safetensors file: the length of a JSON header, the header, and then each tensor's bytes.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use plkb_common::sentence_model::{Outcome, WEIGHTS_FILE};
use serde::Deserialize;

const LENGTH_BYTES: u64 = 8;
const MAX_HEADER_BYTES: u64 = 16 << 20;
const VALUE_BYTES: usize = size_of::<f32>();

pub struct Weights {
    file: File,
    tensors: HashMap<String, Entry>,
    /// Where the entries' offsets count from.
    data_start: u64,
}

/// The header's `__metadata__` has none of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

/// Where a matrix of a checked shape lies.
pub struct Table {
    start: u64,
    rows: usize,
    columns: usize,
}

impl Weights {
    pub fn open(folder: &Path) -> Outcome<Self> {
        let file = File::open(folder.join(WEIGHTS_FILE)).map_err(fault)?;
        let size = file.metadata().map_err(fault)?.len();
        let mut length = [0; LENGTH_BYTES as usize];
        file.read_exact_at(&mut length, 0).map_err(fault)?;
        let length = u64::from_le_bytes(length);
        if length > MAX_HEADER_BYTES {
            return Err(format!("{WEIGHTS_FILE} is not a safetensors file; if it came by git, run `git lfs pull`"));
        }
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, LENGTH_BYTES).map_err(fault)?;
        let tensors: HashMap<String, Entry> = serde_json::from_slice(&header).map_err(|cause| fault(cause.into()))?;
        let data_start = LENGTH_BYTES + length;
        if tensors.values().any(|entry| entry.data_offsets[1] > size.saturating_sub(data_start)) {
            return Err(fault(io::ErrorKind::UnexpectedEof.into()));
        }
        // A model with a head of its own keeps the encoder under this prefix.
        let tensors = tensors.into_iter().map(|(name, entry)| (name.trim_start_matches("bert.").into(), entry));
        Ok(Self { file, tensors: tensors.collect(), data_start })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// A whole tensor, row by row.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Outcome<Vec<f32>> {
        self.read(self.start_of(name, shape)?, shape.iter().product())
    }

    /// A matrix that is left on disk, for [`Self::row`].
    pub fn table(&self, name: &str, rows: usize, columns: usize) -> Outcome<Table> {
        Ok(Table { start: self.start_of(name, &[rows, columns])?, rows, columns })
    }

    pub fn row(&self, table: &Table, row: usize) -> Outcome<Vec<f32>> {
        if row >= table.rows {
            return Err(format!("{WEIGHTS_FILE} does not fit the tokenizer"));
        }
        self.read(table.start + (row * table.columns * VALUE_BYTES) as u64, table.columns)
    }

    fn start_of(&self, name: &str, shape: &[usize]) -> Outcome<u64> {
        let entry = self.tensors.get(name).ok_or_else(|| format!("{WEIGHTS_FILE} lacks {name}"))?;
        if entry.dtype != "F32" {
            return Err(format!("{WEIGHTS_FILE} has {} weights, and plkb reads only F32", entry.dtype));
        }
        let [start, end] = entry.data_offsets;
        let bytes = shape.iter().try_fold(VALUE_BYTES as u64, |bytes, &size| bytes.checked_mul(size as u64));
        if entry.shape != shape || bytes.and_then(|bytes| start.checked_add(bytes)) != Some(end) {
            return Err(format!("in {WEIGHTS_FILE}, {name} does not have the shape {shape:?}"));
        }
        Ok(self.data_start + start)
    }

    fn read(&self, start: u64, count: usize) -> Outcome<Vec<f32>> {
        let mut bytes = vec![0; count * VALUE_BYTES];
        self.file.read_exact_at(&mut bytes, start).map_err(fault)?;
        Ok(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
    }
}

fn fault(cause: io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => format!("{WEIGHTS_FILE} is cut short"),
        _ => format!("{WEIGHTS_FILE}: {cause}"),
    }
}
