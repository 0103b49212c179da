//! The state that a question is asked in: the present, the past, or a what-if.

use std::collections::HashSet;
use std::sync::Arc;

use plkb_proto::View;
use serde::Serialize;
use serde_json::json;

use super::writes::Match;
use super::{CHORE_TIME, Caller, Clauses, Namespace, ReadOptions};
use crate::clause::Clause;
use crate::engine::{Step, Worker};
use crate::error::{Error, Result, excerpt};
use crate::store::align::fresh;
use crate::store::layer::LayerFile;
use crate::store::order;
use crate::store::state::{Change, Row, State};

/// A worker that is ready for one question.
pub struct Reading {
    pub worker: Worker,
    /// To be sent with the request: they lead from the worker's revision to the view.
    pub steps: Vec<Step>,
    /// The revision that the view is, or starts from.
    pub revision: u64,
    /// What every answer should tell.
    pub warnings: Vec<String>,
}

impl Reading {
    /// Adds `ns` and `steps` to a request.
    pub fn request<'a, T: Serialize>(
        namespace: &'a Namespace,
        steps: &'a [Step],
        request: T,
    ) -> impl Serialize + use<'a, T> {
        #[derive(Serialize)]
        struct InView<'a, T> {
            ns: &'a str,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            steps: &'a [Step],
            #[serde(flatten)]
            request: T,
        }
        InView { ns: &namespace.name, steps, request }
    }
}

impl Namespace {
    /// Waits for the caller's turn, and prepares the view.
    pub async fn reading(self: &Arc<Self>, caller: &Caller, view: Option<&View>) -> Result<Reading> {
        let is_given =
            |view: &&View| [&view.assume, &view.without, &view.as_of].iter().any(|text| !text.trim().is_empty());
        let turn = self.pool.reads.enter(&caller.client).await?;
        // Steps fit one revision only, so writes wait while they are worked out, but not while they are used.
        let view = view.filter(is_given);
        let _gate = if view.is_some() { Some(self.gate.lock().await) } else { None };
        let mut worker = self.pool.lease(&**self, Some(turn)).await?;
        let warnings = self.query_warnings(&mut worker).await?;
        let mut reading = Reading { revision: worker.revision, worker, steps: Vec::new(), warnings };
        if let Some(view) = view {
            self.shift(caller, view, &mut reading).await?;
        }
        Ok(reading)
    }

    async fn shift(&self, caller: &Caller, view: &View, reading: &mut Reading) -> Result<()> {
        let mut overlay = Overlay { change: Change::default(), next_position: self.state.read().next_position };
        let file = caller.own_layer().file().ok_or_else(|| Error::invalid_argument("agent", "it names no layer"))?;
        if !view.as_of.trim().is_empty() {
            let now = reading.revision;
            reading.revision = self.resolve(view.as_of.trim(), now)?;
            let since = self.history(|journal| journal.difference(reading.revision, now))?;
            overlay.change = Change { added: since.removed, removed: since.added };
        }
        if !view.without.trim().is_empty() {
            super::read::check_size(&self.limits, view.without.len())?;
            let steps = order::steps(&self.state.read(), &overlay.change);
            let find = Reading::request(self, &steps, json!({"op": "find", "pattern": view.without, "bind": {}}));
            let found: Match =
                reading.worker.call(&find, CHORE_TIME).await.map_err(|error| error.argument("without"))?;
            if found.ids.is_empty() {
                reading.warnings.push(format!("`without` matches no clause: {}", excerpt(&view.without)));
            }
            overlay.remove(&self.state.read(), found, &file);
        }
        let mut assumed = Clauses::default();
        if !view.assume.trim().is_empty() {
            self.read_clauses(
                &mut reading.worker,
                &file,
                ("assume", &view.assume),
                &ReadOptions { strings_as_atoms: view.strings_as_atoms, ..ReadOptions::default() },
                &mut assumed,
            )
            .await?;
        }
        let first_assumed = overlay.change.added.len();
        assumed.clauses.into_iter().for_each(|clause| overlay.add(&file, clause));
        reading.steps = tokio::task::block_in_place(|| order::steps(&self.state.read(), &overlay.change));
        reading.warnings.extend(assumed.warnings);
        if let Some(novelty) =
            self.novelty(&Change { added: overlay.change.added.split_off(first_assumed), removed: Vec::new() })
        {
            self.vet(&mut reading.worker, &novelty, &reading.steps).await.map_err(|error| error.argument("assume"))?;
        }
        Ok(())
    }

    /// The revision that an `as_of` means.
    fn resolve(&self, as_of: &str, newest: u64) -> Result<u64> {
        let refuse = |why: String, hint: &str| Err(Error::invalid_argument("as_of", why).hint(hint));
        let (horizon, found) = match (as_of.parse::<u64>(), as_of.parse::<jiff::Timestamp>()) {
            (Ok(number), _) => (self.history(|journal| journal.horizon())?, Some(number)),
            (_, Ok(time)) => {
                let (horizon, found) =
                    self.history(|it| Ok((it.horizon()?, it.revision_at(time.as_microsecond())?)))?;
                let after_all = time >= jiff::Timestamp::now();
                (
                    horizon,
                    found
                        .map(|number| number.min(newest))
                        .or(after_all.then_some(newest))
                        .or((horizon == 0).then_some(0)),
                )
            }
            _ => {
                let hint = "Send a revision number such as 12, or a time with its zone such as 2026-03-01T09:00:00Z.";
                return refuse(format!("{:?} is neither a revision nor an RFC 3339 time", excerpt(as_of)), hint);
            }
        };
        match found {
            Some(number) if number > newest => refuse(
                format!("there is no revision {number}: the newest is {newest}"),
                "prolog_history lists the revisions.",
            ),
            Some(number) if number >= horizon.min(newest) => Ok(number),
            _ => refuse(
                format!("history before revision {} was pruned or lost", horizon.min(newest)),
                "Ask for that revision or a later one.",
            ),
        }
    }
}

/// A change that is never committed.
struct Overlay {
    change: Change,
    next_position: i64,
}

impl Overlay {
    fn add(&mut self, file: &LayerFile, clause: Clause) {
        let position = fresh(&mut self.next_position);
        self.change.added.push(Row { file: file.clone(), position, clause, line: 0, revision: 0 });
    }

    /// As a retract from every layer, which leaves its predicate defined.
    fn remove(&mut self, state: &State, found: Match, file: &LayerFile) {
        let ids: HashSet<_> = found.ids.into_iter().collect();
        self.change.added.retain(|row| !ids.contains(&row.clause.id));
        self.change.removed.retain(|row| !ids.contains(&row.clause.id));
        for (file, entry) in ids.iter().flat_map(|&id| state.copies(&found.predicate, id)) {
            self.change.removed.push(Row::of(file, state.document(file), entry, 0));
        }
        if let Some(declaration) = found.declaration.filter(|_| !ids.is_empty()) {
            self.add(file, declaration.into_implied());
        }
    }
}
