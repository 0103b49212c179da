//! A model's weights, from its safetensors file.
//!
//! Tensors are read as they are needed. `SafeTensors` would want the whole file in memory, or mapped, and either
//! counts toward the memory limit.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use plkb_common::sentence_model::{Outcome, WEIGHTS_FILE};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

const MAX_HEADER_BYTES: u64 = 16 << 20;
const VALUE_BYTES: usize = size_of::<f32>();

pub struct Weights {
    file: File,
    header: Metadata,
    /// Where the header's offsets count from.
    data_start: u64,
}

/// Where a matrix of a checked shape lies.
pub struct Table {
    start: u64,
    rows: usize,
    columns: usize,
}

impl Weights {
    pub fn open(folder: &Path) -> Outcome<Self> {
        let mut file = File::open(folder.join(WEIGHTS_FILE)).map_err(fault)?;
        let mut prefix = [0; size_of::<u64>()];
        file.read_exact(&mut prefix).map_err(fault)?;
        let length = u64::from_le_bytes(prefix);
        if length > MAX_HEADER_BYTES {
            return Err(format!("{WEIGHTS_FILE} is not a safetensors file; if it came by git, run `git lfs pull`"));
        }
        let header = serde_json::from_reader(BufReader::new((&file).take(length)));
        let header: Metadata = header.map_err(|cause| fault(cause.into()))?;
        let data_start = prefix.len() as u64 + length;
        if header.data_len() as u64 > file.metadata().map_err(fault)?.len().saturating_sub(data_start) {
            return Err(fault(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(Self { file, header, data_start })
    }

    pub fn has(&self, name: &str) -> bool {
        self.info(name).is_some()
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

    /// A model with a head of its own keeps the encoder under a prefix.
    fn info(&self, name: &str) -> Option<&TensorInfo> {
        self.header.info(name).or_else(|| self.header.info(&format!("bert.{name}")))
    }

    fn start_of(&self, name: &str, shape: &[usize]) -> Outcome<u64> {
        let info = self.info(name).ok_or_else(|| format!("{WEIGHTS_FILE} lacks {name}"))?;
        if info.dtype != Dtype::F32 {
            return Err(format!("{WEIGHTS_FILE} has {} weights, and plkb reads only F32", info.dtype));
        }
        if info.shape != shape {
            return Err(format!("in {WEIGHTS_FILE}, {name} does not have the shape {shape:?}"));
        }
        Ok(self.data_start + info.data_offsets.0 as u64)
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
