//! Which file each layer file was copied from, to warn when a file of the same name from elsewhere replaces it.
//!
//! The record is a file under `.plkb/copied-from/`. It has a line for each of the last two copies, since an undo
//! brings the earlier one back: a hash of its clauses, then its path. Losing the record only loses a warning.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use plkb_common::locate::{STATE_FOLDER, create_private_dir};

use crate::kb::namespace::Namespace;
use crate::store::document::Document;
use crate::store::layer::LayerFile;

/// A copy that is about to replace a layer file.
pub struct FileCopy {
    file: LayerFile,
    record: PathBuf,
    from: String,
    old_hash: String,
    new_hash: String,
}

impl FileCopy {
    /// Nothing if the caller names no file that the content is `from`.
    pub fn new(namespace: &Namespace, file: &LayerFile, content: &Document, from: String) -> Option<Self> {
        (!from.is_empty()).then(|| Self {
            file: file.clone(),
            record: namespace.directory.root.join(STATE_FOLDER).join("copied-from").join(file.to_string()),
            from: from.replace('\n', " "),
            old_hash: namespace.with_state(|state| hash(state.document(file))),
            new_hash: hash(content),
        })
    }

    /// Notes that the copy was made, and gives a warning if it replaced a copy of another file.
    pub fn record(self) -> Option<String> {
        let Self { file, record, from, old_hash, new_hash } = self;
        let text = fs::read_to_string(&record).unwrap_or_default();
        let mut copies = text.lines().filter_map(|line| line.split_once(' '));
        // After a hand edit neither hash fits, and the newer copy counts.
        let earlier = copies.clone().find(|(hash, _)| *hash == old_hash).or(copies.next()).map(|(_, path)| path);
        let older_line = earlier.map(|path| format!("{old_hash} {path}\n")).unwrap_or_default();
        let _ = create_private_dir(record.parent()?)
            .and_then(|()| fs::write(&record, format!("{new_hash} {from}\n{older_line}")));
        let earlier = earlier.filter(|path| *path != from)?;
        Some(format!(
            "{file} held a copy of {earlier}, and {from} has replaced it. To keep both, run `plkb undo`, then load \
             this one with --as scratch/ANOTHER_NAME.pl."
        ))
    }
}

fn hash(document: &Document) -> String {
    let mut hasher = DefaultHasher::new();
    document.entries().for_each(|entry| entry.id.hash(&mut hasher));
    format!("{:x}", hasher.finish())
}
