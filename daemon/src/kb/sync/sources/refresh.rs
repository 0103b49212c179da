//! Has one source's reader take in some changes, and keeps its folders watched.

use std::path::Path;
use std::sync::Arc;

use plkb_common::limits::MAX_SOURCES;
use plkb_readers::{Fault, FaultKind};

use super::declared::root_of;
use super::update::update;
use crate::engine::{Reader, SourceReading};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::sources::FollowedSource;
use crate::os::files::Identity;
use crate::protocol::reading::{Assignment, Order, Report};
use crate::store::layer::SourceId;
use crate::store::sources::SourceStatus;

/// While new folders keep appearing, the rest is left for the next call.
const MAX_ROUNDS: usize = 5;

/// `changed` is `None` if any path may have changed.
pub(super) async fn refresh(
    namespace: &Arc<Namespace>,
    id: &SourceId,
    source: &mut FollowedSource,
    project: Option<&Path>,
    changed: Option<Vec<String>>,
) {
    let root = root_of(namespace, project, &source.declared);
    let count = namespace.edit_sources(|sources| {
        let status =
            sources.entry(id.clone()).or_insert_with(|| SourceStatus::new(source.directive, source.declared.clone()));
        status.root = root.clone().unwrap_or_default();
        sources.len()
    });
    source.is_unwatched = true;
    let outcome = async {
        if count > MAX_SOURCES && source.reader.is_none() {
            return Err(Fault::new(FaultKind::TooLarge, format!("a namespace can have {MAX_SOURCES} sources")));
        }
        let reading = read(namespace, id, source, &root?, changed).await;
        namespace.shared.activity.lock().clear();
        update(namespace, id, &source.declared.name, reading?).await
    };
    if let Err(fault) = outcome.await {
        source.reader = None;
        let is_new = namespace.edit_sources(|sources| {
            sources.get_mut(id).is_some_and(|status| status.faults.insert(String::new(), fault.clone()) != Some(fault))
        });
        if is_new {
            namespace.subscribers.tell(None, &[]);
        }
    }
}

async fn read(
    namespace: &Arc<Namespace>,
    id: &SourceId,
    source: &mut FollowedSource,
    root: &Path,
    mut changed: Option<Vec<String>>,
) -> Result<SourceReading, Fault> {
    let (name, shared, folder) = (&source.declared.name, &namespace.shared, Identity::at(root).ok().flatten());
    source.reader.take_if(|(reader, confined_to)| *confined_to != folder || !reader.is_alive());
    let (reader, _) = match &mut source.reader {
        Some(started) => started,
        absent => {
            let (spec, limits) = (source.declared.spec.clone(), shared.limits.clone());
            let assignment = Assignment { name: name.clone(), root: root.into(), spec, limits };
            absent.insert((Reader::start(assignment).await?, folder))
        }
    };
    let mut reading = SourceReading::default();
    for _ in 0..MAX_ROUNDS {
        let mut has_new_folder = false;
        let on_progress = |report: &Report| match report {
            Report::Folders(folders) => {
                let watched = shared.watcher.watch_source(namespace, id, root, folders);
                has_new_folder |= watched.as_ref().is_ok_and(|has_new| *has_new);
                source.is_watch_refused =
                    watched.inspect_err(|cause| tracing::warn!("the source {name}: {cause}")).is_err();
                source.is_unwatched = source.is_watch_refused;
            }
            Report::Starting { number, total, .. } => {
                *shared.activity.lock() = format!("reading {name}: file {number} of {total}");
            }
            _ => {}
        };
        reader.ask(&Order::Refresh(changed.take()), &mut reading, on_progress).await?;
        // What changed in a folder before its watch began is found by looking again.
        source.is_unwatched = has_new_folder || source.is_watch_refused;
        if !has_new_folder {
            break;
        }
    }
    Ok(reading)
}
