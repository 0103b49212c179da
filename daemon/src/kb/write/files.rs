//! Whole layer files: writing one, reading one again, and deleting those of a layer.

use std::slice;

use plkb_proto::WriteFileRequest;

use super::copied_from::FileCopy;
use super::transaction::begin;
use crate::error::{Code, Error, Result};
use crate::kb::caller::read_only;
use crate::kb::parse::file::read_document;
use crate::kb::sync::reconcile::reconcile;
use crate::kb::{Caller, Kb, Receipt};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};

pub async fn write_file(kb: &Kb, caller: &Caller, request: WriteFileRequest) -> Result<Receipt> {
    let file = LayerFile::parse(&request.path)?;
    caller.may_write(&file.layer())?;
    let (size, max) = (request.content.len() as u64, request.max_bytes);
    if max > 0 && size > max {
        let mut error = Error::new(
            Code::FileTooLarge,
            format!("the content is {size} bytes; the limit is {max} (maxFileSizeBytes)"),
        );
        error.max = Some(max);
        return Err(error.hint("Split it into several files, or load it with `plkb load`."));
    }
    let namespace = kb.namespace(&caller.namespace).await;
    namespace.directory.refuse_links(&file)?;
    let (document, warnings) = read_document(&namespace, &file, request.content, true).await?;
    if let Some(fault) = document.faults.first() {
        return Err(fault.error.clone().argument("content"));
    }
    let transaction = begin(&namespace, caller, slice::from_ref(&file)).await?;
    let copy = FileCopy::new(&namespace, &file, &document, request.copied_from);
    let mut plan = Plan::default();
    plan.replace(&file, Some(document));
    let mut receipt = transaction.commit(plan, Receipt::with_warnings(warnings)).await?;
    let replaced_another = copy.filter(|_| !caller.dry_run).and_then(FileCopy::record);
    receipt.warnings.extend(replaced_another.filter(|_| receipt.removed > 0));
    Ok(receipt)
}

pub async fn load_file(kb: &Kb, caller: &Caller, path: &str) -> Result<Receipt> {
    let file = LayerFile::parse(path)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let was_known = namespace.with_state(|state| state.files.contains_key(&file));
    let mut transaction = begin(&namespace, caller, &[]).await?;
    reconcile(&namespace, &mut transaction.writer, &file).await?;
    let revision = namespace.revision();
    let found = namespace.state().files.get(&file).map(|document| document.faults.first().cloned());
    match found {
        Some(Some(fault)) => {
            let mut error = fault.error;
            error.detail = format!("{file} line {}: {}. Its other clauses are loaded", error.line, error.detail);
            Err(error)
        }
        None if !was_known && !namespace.history(|it| it.knows(&file))? => {
            Err(Error::new(Code::NotFound, format!("there is no file {file}"))
                .hint("Create it with <<prolog_write_file>>."))
        }
        _ => {
            let warnings = namespace.query_warnings(transaction.worker().await?).await?;
            Ok(Receipt { revision, warnings, ..Receipt::default() })
        }
    }
}

pub async fn reset_layer(kb: &Kb, caller: &Caller, layer: &str) -> Result<Receipt> {
    let layer = Layer::parse(layer)?;
    if matches!(layer, Layer::Core | Layer::Source(_) | Layer::Agent(_)) {
        return Err(read_only(format!("{layer} cannot be reset"))
            .hint("Only scratch and session:ID can. Use <<prolog_retract>> for an agent's clauses."));
    }
    let namespace = kb.namespace(&caller.namespace).await;
    let mut files = namespace.directory.layer_files();
    files.extend(namespace.state().files.keys().cloned());
    files.retain(|file| file.layer() == layer);
    let transaction = begin(&namespace, caller, &Vec::from_iter(files)).await?;
    let mut plan = Plan::default();
    namespace.state().files.keys().filter(|file| file.layer() == layer).for_each(|file| plan.replace(file, None));
    transaction.commit(plan, Receipt::default()).await
}
