//! Disputing another agent's clauses: a directive in the caller's own layer, which hides them.

use std::collections::{BTreeSet, HashMap};

use plkb_common::limits::MAX_NOTE_BYTES;

use crate::clause::{Clause, Kind, Mark, fact};
use crate::engine::Worker;
use crate::error::{Error, Result, excerpt};
use crate::kb::Namespace;
use crate::kb::caller::read_only;
use crate::kb::parse::text::{Clauses, ReadOptions, read_clauses};
use crate::protocol::reply::{Match, Survey};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};
use crate::store::marks::can_be_disputed;
use crate::store::state::{Change, Row, State};

const WHAT_CAN_BE_DISPUTED: &str = "Only another agent's facts and rules can be disputed. Tell the operator, or leave it out of a \
                        query with `<<without>>`.";

/// One agent's objection to what a pattern matches.
pub(super) struct Objection<'a> {
    /// The caller's own file.
    pub file: LayerFile,
    /// The one layer whose clauses are meant, if the caller named it.
    pub against: Option<LayerFile>,
    pub reason: &'a str,
}

impl<'a> Objection<'a> {
    pub fn new(file: LayerFile, layer: &str, reason: &'a str) -> Result<Self> {
        if reason.trim().is_empty() {
            return Err(Error::invalid_argument("dispute", "it gives no reason").hint("Say why the clause is wrong."));
        }
        if reason.len() > MAX_NOTE_BYTES {
            let error = Error::too_large("dispute", "bytes", MAX_NOTE_BYTES as u64);
            return Err(error.hint("Shorten it.").argument("dispute"));
        }
        let layer = Layer::parse_filter(layer)?.filter(|layer| *layer != file.layer());
        let against = layer.as_ref().and_then(Layer::file).filter(can_be_disputed);
        match layer {
            Some(layer @ (Layer::Session(_) | Layer::Scratch)) => {
                Err(Error::invalid_argument("dispute", format!("anyone may change {layer}, so it has no owner to ask"))
                    .hint("Leave out `<<dispute>>`, and remove the clause there."))
            }
            Some(layer) if against.is_none() => Err(not_disputable(&layer.to_string())),
            _ => Ok(Self { file, against, reason: reason.trim() }),
        }
    }

    /// Disputes each match that another agent holds, replacing the caller's earlier dispute of it. Returns how many.
    pub async fn plan(
        &self,
        namespace: &Namespace,
        worker: &mut Worker,
        found: &Match,
        plan: &mut Plan,
    ) -> Result<u64> {
        let targets = namespace.with_state(|state| self.targets(state, found))?;
        if targets.is_empty() {
            return Ok(0);
        }
        let reason = fact::quoted(self.reason);
        let text: String = targets.iter().map(|it| format!(":- dispute({}, {reason}).\n", it.as_argument())).collect();
        let mut read = Clauses::default();
        read_clauses(namespace, worker, &self.file, ("dispute", &text), &ReadOptions::default(), &mut read).await?;
        let state = namespace.state();
        for directive in read.clauses {
            let earlier = directive.disputes().into_iter().flat_map(|id| state.marks.disputes_of(id));
            earlier
                .filter(|it| it.file == self.file && it.id != directive.id)
                .for_each(|it| plan.remove(&self.file, it.id));
            plan.add(&self.file, directive);
        }
        Ok(targets.len() as u64)
    }

    /// Refuses if there are none, and every match is one that nobody can dispute.
    fn targets(&self, state: &State, found: &Match) -> Result<Vec<Clause>> {
        let (mut targets, mut protected, mut is_own) = (Vec::new(), BTreeSet::new(), false);
        for &id in &found.ids {
            let (own, others): (Vec<_>, Vec<_>) = state.copies(&found.predicate, id).partition(|it| *it.0 == self.file);
            let protected_in: Vec<_> = others.iter().map(|(file, _)| file.layer()).filter(is_protected).collect();
            let is_meant =
                |file: &LayerFile| can_be_disputed(file) && self.against.as_ref().is_none_or(|it| it == file);
            match others.iter().find(|(file, _)| is_meant(file)) {
                Some((_, entry)) if entry.kind.is_directive() => {
                    return Err(read_only("a directive cannot be disputed".into()).hint(WHAT_CAN_BE_DISPUTED));
                }
                Some(_) if found.predicate.is_integrity_rule() => return Err(integrity_rule_refusal()),
                Some((file, entry)) if protected_in.is_empty() => targets.push(state.document(file).clause(entry)),
                _ => protected.extend(protected_in),
            }
            is_own |= !own.is_empty();
        }
        if targets.is_empty() && !is_own && !protected.is_empty() {
            return Err(not_disputable(&excerpt(&Vec::from_iter(protected.iter().map(Layer::to_string)).join(", "))));
        }
        Ok(targets)
    }
}

/// Refuses a dispute, written out by its caller, of a clause that cannot be disputed.
pub(super) fn refuse_protected(state: &State, plan: &Plan) -> Result<()> {
    for (file, directive) in plan.new_directives(state) {
        let Some(Mark::Dispute { target, predicate, .. }) = directive.mark.as_deref() else { continue };
        let others = state.copies(predicate, *target).filter(|(other, _)| **other != file);
        match others.map(|(other, _)| other.layer()).find(is_protected) {
            _ if plan.restores(&file, directive.id) => {}
            _ if predicate.is_integrity_rule() => return Err(integrity_rule_refusal()),
            Some(layer) => return Err(not_disputable(&layer.to_string())),
            None => {}
        }
    }
    Ok(())
}

/// Refuses to hide a rule that an integrity rule rests on, since that would turn the check off.
pub(super) fn refuse_hiding_checked_rules(state: &State, survey: &Survey, change: &Change) -> Result<()> {
    for Row { file, clause, .. } in change.added.iter().filter(|_| !survey.rules.is_empty()) {
        let Some(target) = clause.disputes().filter(|_| survey.must_check(clause.subject())) else { continue };
        let hides_rule = state.copies(clause.subject(), target).any(|(owner, entry)| {
            entry.kind == Kind::Rule && owner != file && can_be_disputed(owner) && !state.is_disputed(owner, target)
        });
        if hides_rule {
            let detail =
                format!("an integrity rule rests on the rules of {}, so they cannot be disputed", clause.subject());
            return Err(read_only(detail).hint("Ask their owner or the operator to change them."));
        }
    }
    Ok(())
}

/// A warning if the change adds a dispute or a lapse that has no clause to act on.
pub(super) fn idle_mark_warning(state: &State, change: &Change) -> Option<String> {
    let mut marks = change.added.iter().filter_map(|row| Some((row, row.clause.mark.as_deref()?))).peekable();
    marks.peek()?;
    let mut added = HashMap::<_, Vec<_>>::new();
    change.added.iter().for_each(|row| added.entry(row.clause.id).or_default().push(&row.file));
    marks.find_map(|(Row { file, clause, .. }, mark)| {
        let mut new = added.get(&mark.target()).into_iter().flatten().copied();
        let (acts, why) = match mark {
            Mark::Dispute { target, predicate, .. } => (
                new.chain(state.copies(predicate, *target).map(|it| it.0)).any(|it| it != file && can_be_disputed(it)),
                "hides nothing: no other agent has exactly that clause. To dispute what a pattern matches, send \
                 <<prolog_retract>> with a reason as `<<dispute>>`",
            ),
            Mark::Lapse { target, .. } => (
                new.any(|it| it == file) || state.document(file).contains(*target),
                "removes nothing: its own file does not have exactly that clause. Assert the clause with `<<ttl>>`",
            ),
        };
        (!acts).then(|| format!("{} {why}.", excerpt(clause.text.trim_end_matches('.'))))
    })
}

/// Whether a copy in this layer counts whatever any agent disputes or retracts.
fn is_protected(layer: &Layer) -> bool {
    !matches!(layer, Layer::Scratch | Layer::Session(_)) && !layer.file().is_some_and(|file| can_be_disputed(&file))
}

fn not_disputable(layers: &str) -> Error {
    read_only(format!("the clauses of {layers} cannot be disputed")).hint(WHAT_CAN_BE_DISPUTED)
}

fn integrity_rule_refusal() -> Error {
    read_only("an integrity rule cannot be disputed".into()).hint("Ask its owner or the operator to retract it.")
}
