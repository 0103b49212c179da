//! Disputes, lapses and repair beside a simple model, with hand edits and kills between the steps.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use plkb_proto::*;
use plkb_tests::grpc::accepted;
use plkb_tests::seeds::{for_seeds, pick};
use plkb_tests::{Grpc, Rig};

const AGENTS: [&str; 3] = ["ann", "bob", "cy"];
const SESSION: &str = "session:s";
const NAMES: [&str; 2] = ["p", "q"];
const STEPS: usize = 70;
const LONG_AGO: &str = "2001-01-01T00:00:00Z";

type Fact = (&'static str, u8);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    layer: String,
    fact: Fact,
    is_dispute: bool,
}

/// The step that added a clause, and the step that gave it its present lapse.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Stored {
    added: usize,
    lapse: Option<usize>,
}

type Layers = BTreeMap<Key, Stored>;

/// The layers after a step that changed them.
struct Version {
    revision: u64,
    agent: &'static str,
    layers: Layers,
}

struct Trial<'a> {
    rig: Rig,
    rng: &'a mut Rng,
    step: usize,
    layers: Layers,
    versions: Vec<Version>,
    /// The versions from this one on were made by plain writes, with no repair and no hand edit of a lapse.
    plain_since: usize,
}

fn text((name, number): Fact) -> String {
    format!("{name}({number})")
}

fn path(layer: &str) -> String {
    layer.replace(':', "s/") + ".pl"
}

fn fact_in(layer: &str, fact: Fact) -> Key {
    Key { layer: layer.into(), fact, is_dispute: false }
}

fn hides(dispute: &Key, copy: &Key) -> bool {
    dispute.is_dispute
        && !copy.is_dispute
        && dispute.fact == copy.fact
        && ![SESSION, &dispute.layer].contains(&&*copy.layer)
}

fn is_open(layers: &Layers, dispute: &Key) -> bool {
    layers.keys().any(|copy| hides(dispute, copy))
}

impl Trial<'_> {
    fn as_agent(&self, agent: &str) -> Grpc {
        self.rig.grpc().as_agent(agent)
    }

    /// A dispute goes with the last copy that it hides, or else when its clause is asserted.
    fn write(&mut self, mut new: Layers, asserted: Option<Fact>) {
        for (key, stored) in self.layers.iter().filter(|(key, _)| key.is_dispute) {
            let is_over = if is_open(&self.layers, key) { !is_open(&new, key) } else { asserted == Some(key.fact) };
            if is_over && new.get(key) == Some(stored) {
                new.remove(key);
            }
        }
        self.layers = new;
    }

    /// Returns who acted.
    fn act(&mut self) -> &'static str {
        let (agent, fact) = (*pick(self.rng, &AGENTS), (*pick(self.rng, &NAMES), self.rng.u8(..3)));
        let own = format!("agent:{agent}");
        let layer = if self.rng.u8(..4) == 0 { SESSION.to_owned() } else { own.clone() };
        let (kb, key, mut new) = (self.as_agent(agent), fact_in(&layer, fact), self.layers.clone());
        let (caller, term, fresh) = (kb.caller(), text(fact), Stored { added: self.step, lapse: None });
        match self.rng.u8(..20) {
            0..7 => {
                let lapse = self.rng.bool().then_some(self.step);
                let ttl = lapse.map(|step| format!("{}h", step + 1)).unwrap_or_default();
                let request = AssertRequest { caller, term, layer, ttl, ..Default::default() };
                let reply = accepted("an assert", kb.send(kb.kb().assert(request)));
                assert_eq!(reply.added == 1, !new.contains_key(&key));
                let stored = new.entry(key).or_insert(Stored { lapse, ..fresh });
                stored.lapse = stored.lapse.and(lapse);
                self.write(new, Some(fact));
            }
            7..9 => {
                assert_eq!(
                    accepted("a retract", kb.try_retract(&layer, &term)).removed > 0,
                    new.remove(&key).is_some()
                );
                self.write(new, None);
            }
            9..12 => {
                let request = RetractRequest { caller, term, dispute: "wrong".into(), ..Default::default() };
                let dispute = Key { layer: own.clone(), fact, is_dispute: true };
                let applies = is_open(&new, &dispute);
                assert_eq!(accepted("a dispute", kb.send(kb.kb().retract(request))).disputed, u64::from(applies));
                new.remove(&fact_in(&own, fact));
                if applies {
                    new.entry(dispute).or_insert(fresh);
                }
                self.write(new, None);
            }
            12 => {
                kb.retract(&format!(":- dispute({term}, _)"));
                self.layers.remove(&Key { layer: own, fact, is_dispute: true });
            }
            13..15 => return self.edit_by_hand(key),
            15 => return self.let_one_lapse(),
            _ => return self.repair(agent),
        }
        agent
    }

    fn edit_by_hand(&mut self, key: Key) -> &'static str {
        let (file, line) = (path(&key.layer), format!("{}.", text(key.fact)));
        match self.layers.get(&key) {
            None => {
                self.rig.append(&file, format!("{line}\n"));
                self.layers.insert(key, Stored { added: self.step, lapse: None });
            }
            Some(Stored { lapse: None, .. }) => {
                let old = self.rig.read(&file);
                self.rig
                    .write(&file, String::from_iter(old.lines().filter(|it| *it != line).flat_map(|it| [it, "\n"])));
                self.layers.remove(&key);
            }
            Some(_) => {}
        }
        "(file)"
    }

    /// Moves a lapse's time into the past, so that the test need not wait for it.
    fn let_one_lapse(&mut self) -> &'static str {
        let lapsing: Vec<_> = self.layers.iter().filter(|(_, it)| it.lapse.is_some()).map(|it| it.0.clone()).collect();
        if !lapsing.is_empty() {
            let key = pick(self.rng, &lapsing);
            let (file, start) = (path(&key.layer), format!(":- lapse({}, ", text(key.fact)));
            let moved = |line: &str| {
                if line.starts_with(&start) { format!("{start}'{LONG_AGO}').\n") } else { format!("{line}\n") }
            };
            self.rig.write(&file, self.rig.read(&file).lines().map(moved).collect::<String>());
            let mut new = self.layers.clone();
            new.remove(key);
            self.write(new, None);
            self.plain_since = self.versions.len();
        }
        "(expiry)"
    }

    fn repair(&mut self, agent: &str) -> &'static str {
        let (kb, newest) = (self.rig.grpc(), self.versions.len() - 1);
        let (caller, since) = (kb.caller(), self.rng.usize(self.plain_since.min(newest)..=newest));
        match self.rng.u8(..5) {
            0 => {
                let then = &self.versions[self.rng.usize(..=newest)];
                let request = RestoreRequest { caller, when: then.revision.to_string() };
                accepted("a restore", kb.send(kb.kb().restore(request)));
                self.write(then.layers.clone(), None);
            }
            1 => {
                for version in (since..newest).rev() {
                    let request = TransactRequest { revert: self.versions[version + 1].revision, ..Default::default() };
                    accepted("an undo", kb.try_transact(request));
                    self.write(self.versions[version].layers.clone(), None);
                }
            }
            2 => {
                let [from, to] = if self.rng.bool() { NAMES } else { [NAMES[1], NAMES[0]] };
                let request = RenameRequest { caller, predicate: format!("{from}/1"), name: to.into() };
                let refusal = kb.send(kb.kb().rename(request)).unwrap().error;
                assert!(refusal.as_ref().is_none_or(|error| error.code == "not_found"), "{refusal:?}");
                let (moved, mut new): (Layers, Layers) =
                    self.layers.clone().into_iter().partition(|it| it.0.fact.0 == from);
                for (key, Stored { lapse, .. }) in moved {
                    let merged = new.entry(Key { fact: (to, key.fact.1), ..key }).or_insert(Stored { added: 0, lapse });
                    *merged = Stored { added: self.step, lapse: merged.lapse.zip(lapse).map(|(a, b)| a.max(b)) };
                }
                self.layers = new;
            }
            _ => {
                let request =
                    UndoByRequest { caller, agent: agent.into(), since: self.versions[since].revision.to_string() };
                let reply = accepted("an undo of an agent's work", kb.send(kb.kb().undo_by(request)));
                let (new, left) = self.without_work_of(agent, since);
                assert_eq!(reply.left.len(), left, "{:?}", reply.left);
                self.write(new, None);
            }
        }
        self.plain_since = self.versions.len();
        "main"
    }

    /// The layers with an agent's changes taken back, and how many of its clauses others changed later.
    fn without_work_of(&self, agent: &str, since: usize) -> (Layers, usize) {
        let (versions, mut new, mut left) = (&self.versions[since..], self.layers.clone(), 0);
        for key in BTreeSet::from_iter(versions.iter().flat_map(|version| version.layers.keys())) {
            let changes: Vec<_> =
                versions.windows(2).filter(|it| it[0].layers.get(key) != it[1].layers.get(key)).collect();
            match changes.iter().rev().take_while(|pair| pair[1].agent == agent).last().map(|it| it[0].layers.get(key))
            {
                Some(Some(before)) => drop(new.insert(key.clone(), *before)),
                Some(None) => drop(new.remove(key)),
                None => left += usize::from(changes.iter().any(|pair| pair[1].agent == agent)),
            }
        }
        let all = new.clone();
        new.retain(|key, stored| !key.is_dispute || is_open(&all, key) || self.layers.get(key) == Some(stored));
        (new, left)
    }

    /// Compares what is stored, what counts and what is disputed. Returns the revision.
    fn compare(&self, rig: &Rig) -> u64 {
        let (kb, layers) = (rig.grpc(), &self.layers);
        let is_hidden = |copy: &Key| layers.keys().any(|dispute| hides(dispute, copy));
        let facts = || layers.iter().filter(|(key, _)| !key.is_dispute);
        let request = ListRequest { caller: kb.caller(), details: true, limit: 1000, ..Default::default() };
        let listed = kb.send(kb.kb().list(request)).unwrap();
        let stored =
            listed.details.iter().map(|it| (it.layer.clone(), it.clause.clone(), !it.lapses.is_empty(), it.disputed));
        let expected =
            facts().map(|(key, it)| (key.layer.clone(), text(key.fact) + ".", it.lapse.is_some(), is_hidden(key)));
        assert_eq!(BTreeSet::from_iter(stored), BTreeSet::from_iter(expected), "step {}", self.step);

        let counting = BTreeSet::from_iter(facts().filter(|(key, _)| !is_hidden(key)).map(|(key, _)| text(key.fact)));
        let mut rows = kb.rows("findall(_F, (member(_F, [p(_), q(_)]), call(_F)), _All), nth1(_, _All, Fact)");
        rows.sort();
        assert_eq!(rows, Vec::from_iter(counting), "step {}", self.step);

        let open =
            kb.send(kb.kb().schema(SchemaRequest { caller: kb.caller(), ..Default::default() })).unwrap().disputes;
        let expected =
            layers.keys().filter(|key| is_open(layers, key)).map(|key| (key.layer.clone(), text(key.fact) + "."));
        assert_eq!(
            BTreeSet::from_iter(open.into_iter().map(|it| (it.layer, it.clause))),
            BTreeSet::from_iter(expected)
        );
        listed.revision
    }
}

#[test]
fn disputes_lapses_and_repairs_follow_the_model() {
    for_seeds(4, |rng| {
        let start = Version { revision: 0, agent: "", layers: Layers::new() };
        let mut trial =
            Trial { rig: Rig::started(), rng, step: 0, layers: Layers::new(), versions: vec![start], plain_since: 0 };
        for step in 0..STEPS {
            trial.step = step;
            let agent = trial.act();
            let order = (trial.rng.u8(..12) == 0).then(|| trial.rig.grpc().rows("p(X)"));
            if let Some(order) = order {
                trial.rig.kill();
                trial.rig.start();
                assert_eq!(trial.rig.grpc().rows("p(X)"), order, "the order after a restart");
            }
            let revision = trial.compare(&trial.rig);
            if trial.versions.last().is_some_and(|last| last.revision != revision) {
                trial.versions.push(Version { revision, agent, layers: trial.layers.clone() });
            }
        }
        trial.rig.stop();
        let copy = Rig::stopped().with_env("ORIGINAL", trial.rig.kb());
        copy.sh("cp -r \"$ORIGINAL\" kb && rm -rf kb/.plkb").ok();
        copy.start();
        trial.compare(&copy);
    });
}

#[test]
fn a_write_that_is_sent_again_is_applied_once() {
    let rig = Rig::started();
    let kb = rig.grpc().as_agent("bob");
    rig.grpc().as_agent("ann").assert("p(1)");
    let caller = |id: &str| Some(Caller { request_id: id.into(), ..kb.caller.clone() });
    let dispute =
        RetractRequest { caller: caller("a"), term: "p(_)".into(), dispute: "no".into(), ..Default::default() };
    let claim = AssertRequest { caller: caller("b"), term: "c(1)".into(), ttl: "1h".into(), ..Default::default() };
    let rename = RenameRequest { caller: caller("c"), predicate: "c/1".into(), name: "d".into() };
    let undo = UndoByRequest { caller: caller("d"), agent: "bob".into(), since: "1".into() };
    let send_all = || {
        let replies = [
            kb.send(kb.kb().retract(dispute.clone())),
            kb.send(kb.kb().assert(claim.clone())),
            kb.send(kb.kb().rename(rename.clone())),
            kb.send(kb.kb().undo_by(undo.clone())),
        ];
        replies.map(|reply| accepted("a write", reply)).map(|it| (it.revision, it.added, it.removed, it.disputed))
    };
    let first = send_all();
    assert_eq!(first, [(2, 0, 0, 1), (3, 1, 0, 0), (4, 1, 1, 0), (5, 0, 2, 0)]);
    assert_eq!(send_all(), first);
    assert_eq!(kb.query("p(X)").end.revision, 5);
}
