//! Which sources the layers declare, and the root of each.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plkb_common::locate::expand_home;
use plkb_common::project;
use plkb_readers::{Fault, FaultKind};

use super::update::commit_documents;
use crate::clause::{Clause, Predicate};
use crate::engine::{OWN_CLIENT, Worker};
use crate::error::Result;
use crate::kb::namespace::Namespace;
use crate::kb::namespace::sources::{FollowedSource, Following, may_declare_source};
use crate::kb::parse::file::empty_worker;
use crate::protocol::Request;
use crate::protocol::reply::{Declarations, Declared};
use crate::store::layer::{LayerFile, SourceId};
use crate::store::state::State;

/// For each clause, the source that it declares, if any.
pub async fn declarations(worker: &mut Worker, clauses: &[Clause]) -> Result<Vec<Option<Declared>>> {
    let is_likely = |clause: &Clause| may_declare_source(clause.kind, &clause.text);
    let texts = &Vec::from_iter(clauses.iter().filter(|it| is_likely(it)).map(|clause| clause.text.as_str()));
    let found = if texts.is_empty() {
        Vec::new()
    } else {
        worker.ask::<Declarations>(&Request::Declarations { texts }).await?.sources
    };
    let mut found = found.into_iter();
    Ok(clauses.iter().map(|clause| is_likely(clause).then(|| found.next().flatten()).flatten()).collect())
}

/// The folder that a source reads below, with no link in its path. A project's sources cannot leave the project.
pub fn root_of(namespace: &Namespace, project: Option<&Path>, declared: &Declared) -> Result<PathBuf, Fault> {
    let named = named_root(namespace, project, declared);
    let missing = || Fault::new(FaultKind::Missing, format!("its root, {}, is no folder", named.display()));
    let root = named.canonicalize().ok().filter(|root| root.is_dir() && root.to_str().is_some()).ok_or_else(missing)?;
    if project.is_some_and(|project| !root.starts_with(project)) {
        let detail = format!("its root, {}, is outside the project", root.display());
        return Err(Fault::new(FaultKind::OutsideRoot, detail).hint("In a project, leave root/1 out."));
    }
    Ok(root)
}

fn named_root(namespace: &Namespace, project: Option<&Path>, declared: &Declared) -> PathBuf {
    project
        .unwrap_or(&namespace.shared.kb_dir)
        .join(expand_home(Path::new(declared.root.as_deref().unwrap_or_default())))
}

/// Makes `following` hold the sources that are declared now, and removes the facts of all others.
pub(super) async fn find_declared(namespace: &Arc<Namespace>, following: &mut Following) -> Result<()> {
    let mut directives = namespace.with_state(likely_directives);
    let stored: HashSet<_> = directives.iter().map(|clause| clause.id).collect();
    following.directives.retain(|id, _| stored.contains(id));
    directives.retain(|clause| !following.directives.contains_key(&clause.id));
    if !directives.is_empty() {
        let found = declarations(&mut empty_worker(namespace, OWN_CLIENT).await?, &directives).await?;
        following
            .directives
            .extend(directives.iter().map(|it| it.id).zip(found.into_iter().map(|it| it.map(Arc::new))));
    }
    let project = following.directives.values().any(Option::is_some).then(|| namespace.project()).flatten();
    let has_moved = std::mem::replace(&mut following.project, project) != following.project;
    let mut before = std::mem::take(&mut following.sources);
    for (&directive, declared) in following.directives.iter().filter_map(|(id, it)| Some((id, it.clone()?))) {
        let id = SourceId::new(&declared.name, directive);
        let new = FollowedSource { directive, declared, reader: None, is_unwatched: true, is_watch_refused: false };
        following.sources.insert(id.clone(), before.remove(&id).filter(|_| !has_moved).unwrap_or(new));
    }
    let named = following.sources.values().filter(|source| source.declared.root.is_some());
    let roots = named.map(|source| named_root(namespace, following.project.as_deref(), &source.declared));
    let project_file =
        project::find(&namespace.shared.kb_dir, &mut Vec::new()).filter(|_| !following.sources.is_empty());
    namespace.sources.set_unwatched(roots.chain(project_file));
    for gone in before.keys() {
        let _ = namespace.shared.watcher.watch_source(namespace, gone, Path::new(""), &[]);
    }
    let is_orphan = |file: &&LayerFile| file.is_of_source() && !following.sources.keys().any(|id| id.has(file));
    let orphans: BTreeMap<_, _> =
        namespace.state().files.keys().filter(is_orphan).map(|file| (file.clone(), None)).collect();
    commit_documents(namespace, orphans).await;
    namespace.edit_sources(|sources| sources.retain(|id, _| following.sources.contains_key(id)));
    Ok(())
}

fn likely_directives(state: &State) -> Vec<Clause> {
    let directives = state.entries_of(&Predicate::directives());
    let likely = directives.filter(|(_, document, entry)| may_declare_source(entry.kind, &document.text_of(entry)));
    likely.map(|(_, document, entry)| document.clause(entry)).collect()
}
