//! A request's facts as clauses. Data needs no engine; rules and Prolog text are read by it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use plkb_proto::facts::{EXPORT_HEADING, is_prolog};
use plkb_proto::scalar::Kind as Value;
use plkb_proto::{Fact, FactType, RememberRequest, Scalar};

use super::constraints::main_clause;
use super::shape::{self, DETAIL, Detail, Handle, Key, member};
use crate::clause::plain::{Argument, PlainFact};
use crate::clause::{Clause, ClauseId, Kind};
use crate::engine::Worker;
use crate::error::{Error, Result, excerpt};
use crate::kb::parse::{Clauses, ReadOptions, read_clauses};
use crate::kb::{Caller, Kb, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::{Fields, Names};
use crate::store::layer::LayerFile;
use crate::store::split::split;

/// How many clauses the engine takes apart in one call.
pub const BATCH_CLAUSES: usize = 5_000;

/// A fact with its clause, or a constraint in Prolog with its clauses.
pub struct Entry {
    pub fact: Fact,
    pub clauses: Vec<Clause>,
    pub is_prolog: bool,
}

#[derive(Default)]
pub struct Batch {
    /// No two have the same handle.
    pub entries: Vec<Entry>,
    /// Those that belong to no constraint.
    pub directives: Vec<Clause>,
    /// Of the request's facts, in order.
    pub handles: Vec<String>,
    pub warnings: Vec<String>,
    places: HashMap<String, usize>,
    constraints: Vec<usize>,
}

impl Entry {
    pub fn handle(&self) -> Handle {
        Handle(self.fact.handle.clone())
    }

    pub fn main(&self) -> Option<&Clause> {
        main_clause(&self.clauses)
    }

    pub fn ids(&self) -> impl Iterator<Item = ClauseId> {
        self.clauses.iter().map(|clause| clause.id)
    }

    /// The details that list a constraint's clauses.
    pub fn memberships(&self) -> impl Iterator<Item = Detail> {
        let detail = |(id, rank): (ClauseId, i64)| Detail {
            handle: self.handle(),
            key: Key::Clause,
            value: Scalar::text(id.to_string()),
            rank,
        };
        self.ids().filter(|_| self.is_prolog).zip(1..).map(detail)
    }
}

impl Batch {
    pub async fn read(kb: &Kb, reader: &Reader<'_>, request: RememberRequest) -> Result<Self> {
        let (mut batch, several) = (Self::default(), request.facts.len() > 1);
        for (index, mut fact) in request.facts.into_iter().enumerate() {
            let argument = || format!("facts[{index}]");
            fact.check()
                .map_err(|fault| Error::invalid_argument(&argument(), format!("{} {}", fault.field, fault.problem)))?;
            if fact.label.is_empty() {
                fact.label.clone_from(&request.label);
            }
            let entries = match prolog_of(&fact) {
                Some((text, strings_as_atoms)) => {
                    let read = reader.entries(&mut batch, (&argument(), text), strings_as_atoms).await;
                    described_as(
                        &fact,
                        read.map_err(|error| if several { naming_its_fact(error) } else { error })?,
                        &argument(),
                    )?
                }
                None => vec![data_entry(fact)],
            };
            batch.handles.extend(entries.first().map(|entry| entry.fact.handle.clone()));
            for entry in entries {
                check_size(kb, &entry).map_err(|error| error.argument(&argument()))?;
                batch.add(entry);
            }
        }
        if !split(request.prolog.as_bytes()).is_empty() {
            let strings_as_atoms = !request.prolog.trim_start().starts_with(EXPORT_HEADING);
            for mut entry in reader.entries(&mut batch, ("content", &request.prolog), strings_as_atoms).await? {
                if entry.fact.label.is_empty() {
                    entry.fact.label.clone_from(&request.label);
                }
                batch.add(entry);
            }
        }
        Ok(batch)
    }

    /// Refuses facts, typed or not, unless they are a part of what rules define.
    pub fn check_rules_only(&self) -> Result<()> {
        let is_rule = |clause: &Clause| clause.kind != Kind::Fact && !clause.kind.is_directive();
        let Some(data) = self.entries.iter().find(|entry| !entry.clauses.iter().any(is_rule)) else { return Ok(()) };
        let text = data.main().map(|clause| excerpt(&clause.text)).unwrap_or_default();
        Err(Error::invalid_argument("rule", format!("it holds the fact {text}")).hint("Give only rules."))
    }

    /// The constraints in Prolog.
    pub fn constraints(&self) -> impl Iterator<Item = &Entry> {
        self.constraints.iter().map(|&place| &self.entries[place])
    }

    /// A fact that comes again keeps its place, and takes the later label and probability.
    fn add(&mut self, mut entry: Entry) {
        let next = self.entries.len();
        let place = *self.places.entry(entry.fact.handle.clone()).or_insert(next);
        if let Some(earlier) = self.entries.get_mut(place) {
            entry.fact.probability = entry.fact.probability.or(earlier.fact.probability);
            if entry.fact.label.is_empty() {
                entry.fact.label = std::mem::take(&mut earlier.fact.label);
            }
            *earlier = entry;
        } else {
            self.constraints.extend(entry.is_prolog.then_some(place));
            self.entries.push(entry);
        }
    }
}

/// A fact's Prolog, if it is given as such, and whether its strings are atoms.
fn prolog_of(fact: &Fact) -> Option<(&str, bool)> {
    let rule =
        || fact.fields.first()?.as_text().filter(|rule| fact.r#type() == FactType::Constraint && is_prolog(rule));
    if fact.clause.is_empty() { rule().map(|rule| (rule, true)) } else { Some((&fact.clause, false)) }
}

fn data_entry(given: Fact) -> Entry {
    let (kind, clause) = (given.r#type(), shape::clause_of(&given));
    let fact =
        Fact { label: given.label, probability: given.probability, ..shape::fact_of(kind, &clause, given.fields) };
    Entry { fact, clauses: vec![clause], is_prolog: false }
}

/// Gives what was read from a fact's Prolog the fact's own label and probability.
fn described_as(given: &Fact, mut entries: Vec<Entry>, argument: &str) -> Result<Vec<Entry>> {
    if !entries.iter().any(|entry| entry.fact.r#type() == given.r#type()) {
        let error = Error::invalid_argument(argument, format!("its Prolog holds no {}", given.r#type().name()));
        return Err(error.hint("Store typed facts with <<logic_assert>>, and directives with <<prolog_assert>>."));
    }
    entries.sort_by_key(|entry| entry.fact.r#type() != given.r#type());
    for entry in &mut entries {
        (entry.fact.label, entry.fact.probability) = (given.label.clone(), given.probability);
    }
    Ok(entries)
}

fn naming_its_fact(mut error: Error) -> Error {
    if !error.detail.starts_with(&error.argument) {
        error.detail = format!("{}: {}", error.argument, error.detail);
    }
    error
}

fn check_size(kb: &Kb, entry: &Entry) -> Result<()> {
    // Room for the rest of the label's own clause.
    const DETAIL_BYTES: usize = 80;
    let label = crate::clause::fact::quoted(&entry.fact.label).len() + DETAIL_BYTES;
    check_clause_size(kb, entry.clauses.iter().map(|clause| clause.text.len()).fold(label, usize::max))
}

/// Has the engine read Prolog for a writer's file.
pub struct Reader<'a> {
    pub namespace: &'a Arc<Namespace>,
    pub caller: &'a Caller,
    pub file: &'a LayerFile,
}

impl Reader<'_> {
    pub async fn clauses(&self, source: (&str, &str), strings_as_atoms: bool) -> Result<(Clauses, Worker)> {
        let mut worker = self.namespace.writing_worker(&self.caller.client).await?;
        let (options, mut read) = (ReadOptions { strings_as_atoms, ..ReadOptions::default() }, Clauses::default());
        read_clauses(self.namespace, &mut worker, self.file, source, &options, &mut read).await?;
        Ok((read, worker))
    }

    /// The facts and constraints of a text, in order, with what its own details say of them.
    async fn entries(&self, batch: &mut Batch, source: (&str, &str), strings_as_atoms: bool) -> Result<Vec<Entry>> {
        let (read, mut worker) = self.clauses(source, strings_as_atoms).await?;
        batch.warnings.extend(read.warnings);
        let is_of_no_rule = |clause: &Clause| clause.kind == Kind::Implied || clause.mark.is_some();
        let (apart, clauses): (Vec<_>, Vec<_>) = read.clauses.into_iter().partition(is_of_no_rule);
        let (details, clauses): (Vec<_>, Vec<_>) = clauses.into_iter().partition(is_detail);
        let details = fields(&mut worker, &Vec::from_iter(&details)).await?;
        let details: Vec<Detail> = details.iter().filter_map(|arguments| Detail::read(arguments)).collect();
        let (typed, others): (Vec<_>, Vec<_>) =
            clauses.iter().partition(|it| shape::type_of(&it.predicate, it.kind).is_some());
        let (arguments, names) = (fields(&mut worker, &typed).await?, names(&mut worker, &others).await?);
        let (mut entries, loose) = group(clauses, arguments, names, &details);
        batch.directives.extend(apart.into_iter().chain(loose));
        apply_details(&mut entries, details);
        Ok(entries)
    }
}

fn is_detail(clause: &Clause) -> bool {
    clause.predicate == *DETAIL && clause.kind == Kind::Fact
}

/// Makes a constraint of the clauses that details list under one handle, and of the other clauses of each name.
/// A directive goes with the next rule; those that have none are returned beside the entries.
fn group(
    clauses: Vec<Clause>,
    arguments: Vec<Vec<Scalar>>,
    names: Vec<Option<String>>,
    details: &[Detail],
) -> (Vec<Entry>, Vec<Clause>) {
    let mut listed = listed_constraints(&clauses, details);
    let members: HashSet<ClauseId> = listed.values().flatten().flatten().map(|clause| clause.id).collect();
    let constraint = |name: &str, id: ClauseId, clauses| {
        let fact = Fact { name: name.into(), handle: Handle::from(id).0, ..Fact::default() };
        Entry { fact, clauses, is_prolog: true }
    };
    let (mut arguments, mut names) = (arguments.into_iter(), names.into_iter());
    let (mut entries, mut directives, mut places) = (Vec::<Entry>::new(), Vec::new(), HashMap::new());
    for clause in clauses {
        if let Some(kind) = shape::type_of(&clause.predicate, clause.kind) {
            let mut fact = shape::fact_of(kind, &clause, arguments.next().unwrap_or_default());
            shape::read_boolean(&mut fact);
            entries.push(Entry { fact, clauses: vec![clause], is_prolog: false });
            continue;
        }
        match (names.next().flatten(), members.contains(&clause.id)) {
            (Some(name), true) => {
                let starting = listed.remove(&clause.id).into_iter().flatten();
                entries.extend(starting.map(|clauses| constraint(&name, clause.id, clauses)));
            }
            (Some(name), false) => {
                let place = *places.entry(name.clone()).or_insert(entries.len());
                if place == entries.len() {
                    entries.push(constraint(&name, clause.id, Vec::new()));
                }
                for clause in directives.drain(..).chain([clause]) {
                    if entries[place].ids().all(|id| id != clause.id) {
                        entries[place].clauses.push(clause);
                    }
                }
            }
            (None, true) => {}
            (None, false) => directives.push(clause),
        }
    }
    for entry in entries.iter_mut().filter(|entry| entry.is_prolog) {
        entry.fact = shape::constraint_of(&entry.handle(), &entry.fact.name, &entry.clauses);
    }
    (entries, directives)
}

/// The clauses of each constraint that details list, under its main clause. Several may share a clause.
fn listed_constraints(clauses: &[Clause], details: &[Detail]) -> HashMap<ClauseId, Vec<Vec<Clause>>> {
    let untyped = clauses.iter().filter(|clause| shape::type_of(&clause.predicate, clause.kind).is_none());
    let by_id: HashMap<_, _> = untyped.map(|clause| (clause.id, clause)).collect();
    let mut memberships: Vec<_> = details.iter().filter_map(|it| Some((it, *by_id.get(&member(it)?)?))).collect();
    memberships.sort_by_key(|&(detail, _)| (&detail.handle.0, detail.rank));
    let mut listed = HashMap::<_, Vec<_>>::new();
    for own in memberships.chunk_by(|one, other| one.0.handle == other.0.handle) {
        let mut seen = HashSet::new();
        let clauses: Vec<_> = own.iter().map(|&(_, clause)| clause).filter(|it| seen.insert(it.id)).cloned().collect();
        if let Some(main) = main_clause(&clauses).map(|clause| clause.id) {
            listed.entry(main).or_default().push(clauses);
        }
    }
    listed
}

fn apply_details(entries: &mut [Entry], mut details: Vec<Detail>) {
    let mut facts: HashMap<_, _> = entries.iter_mut().map(|entry| (entry.handle(), &mut entry.fact)).collect();
    details.sort_by_key(|detail| detail.rank);
    for Detail { handle, key, value, .. } in details {
        let Some(fact) = facts.get_mut(&handle) else { continue };
        match (key, value.kind, fact.fields.last_mut()) {
            (Key::Label, Some(Value::Text(label)), _) => fact.label = label,
            (Key::Probability, Some(Value::Float(chance)), _) => fact.probability = Some(chance),
            (Key::Type, Some(Value::Text(kind)), Some(last @ Scalar { kind: Some(Value::Boolean(_)) }))
                if kind == "text" =>
            {
                *last = Scalar::text(shape::text_of(last));
            }
            _ => {}
        }
    }
}

/// The arguments of each of these stored facts. A worker is asked only for those that are not plain.
pub async fn stored_fields(namespace: &Namespace, client: &str, clauses: &[Clause]) -> Result<Vec<Vec<Scalar>>> {
    let plain: Vec<_> = clauses.iter().map(|clause| plain_fields(&clause.text)).collect();
    let others: Vec<_> = clauses.iter().zip(&plain).filter(|(_, own)| own.is_none()).map(|(it, _)| it).collect();
    let read =
        if others.is_empty() { vec![] } else { fields(&mut namespace.writing_worker(client).await?, &others).await? };
    let mut read = read.into_iter();
    Ok(plain.into_iter().map(|own| own.or_else(|| read.next()).unwrap_or_default()).collect())
}

/// `None` unless it is a plain fact with only atoms and numbers.
fn plain_fields(text: &str) -> Option<Vec<Scalar>> {
    let field = |argument| match argument {
        Argument::Atom(name) => Some(Scalar::text(name)),
        Argument::Integer(number, _) => Some(Value::Integer(number).into()),
        Argument::Float(number, _) => Some(Value::Float(number).into()),
        Argument::String(_) | Argument::List(_) | Argument::Compound(..) => None,
    };
    PlainFact::parse(text)?.arguments.into_iter().map(field).collect()
}

/// The arguments of each of these facts, as the engine reads them.
async fn fields(worker: &mut Worker, clauses: &[&Clause]) -> Result<Vec<Vec<Scalar>>> {
    let mut all = Vec::new();
    for clauses in clauses.chunks(BATCH_CLAUSES) {
        let texts = clauses.iter().map(|clause| clause.text.as_str()).collect();
        let reply: Fields = worker.ask(&Request::Fields { texts }).await?;
        all.extend(reply.fields.into_iter().map(|it| it.into_iter().map(|value| shape::scalar_of(value.0)).collect()));
    }
    Ok(all)
}

/// The name of the constraint that each clause belongs to. A directive has none.
pub async fn names(worker: &mut Worker, clauses: &[&Clause]) -> Result<Vec<Option<String>>> {
    let mut all = Vec::new();
    for clauses in clauses.chunks(BATCH_CLAUSES) {
        let texts = clauses.iter().map(|clause| clause.text.as_str()).collect();
        all.extend(worker.ask::<Names>(&Request::Names { texts }).await?.names);
    }
    Ok(all)
}

/// A clause that is built from data must not be too large to read back from its file.
pub fn check_clause_size(kb: &Kb, bytes: usize) -> Result<()> {
    let max = kb.limits.max_term_bytes;
    if bytes as u64 > max {
        return Err(Error::too_large(&format!("a fact of {bytes} bytes"), "maxTermBytes", max));
    }
    Ok(())
}
