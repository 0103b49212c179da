//! Random writes, hand edits and restarts, played against a model that is only a map of files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use plkb_proto::{TransactRequest, WriteReply};
use plkb_tests::grpc::accepted;
use plkb_tests::seeds::pick;
use plkb_tests::{Grpc, Rig, for_seeds};

use crate::datalog::text;

/// In the order in which their clauses count.
const FILES: [&str; 7] =
    ["core.pl", "scratch/a.pl", "scratch/b.pl", "agents/ann.pl", "agents/main.pl", "sessions/s.pl", "sessions/t.pl"];
/// The layers that take asserts, and their places in [`FILES`].
pub const LAYERS: [(&str, usize); 4] = [("agent:ann", 3), ("agent:main", 4), ("session:s", 5), ("session:t", 6)];
/// Never changed, so that `ranked/1` always has a rule and with it a fixed order.
const ANCHOR: &str = "ranked(X) :- X = 0";

#[test]
fn random_operations_agree_with_the_model() {
    for_seeds(6, |rng| {
        let mut world = World::new();
        for _ in 0..60 {
            match rng.u8(..20) {
                0 => world.rig.stop(),
                1 => world.rig.kill(),
                _ => world.change(rng),
            }
            world.rig.start();
            world.compare();
        }
    });
}

/// A knowledge base, and what it should hold.
pub struct World {
    pub rig: Rig,
    files: [Vec<Clause>; FILES.len()],
    /// What was done, for the message of a failure.
    story: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clause {
    name: &'static str,
    value: u8,
    is_rule: bool,
}

impl Clause {
    /// Few enough that files often share them.
    pub fn random(rng: &mut Rng) -> Self {
        let (name, is_rule) = *pick(rng, &[("ranked", false), ("ranked", true), ("plain", false), ("plain", false)]);
        Self { name, value: rng.u8(1..7), is_rule }
    }

    /// A retract pattern, and whether it takes a given clause.
    pub fn random_pattern(rng: &mut Rng) -> (String, impl Fn(&Self) -> bool + use<>) {
        let (Self { name, value, .. }, any) = (Self::random(rng), rng.u8(..6) == 0);
        let pattern = if any { format!("{name}(_)") } else { format!("{name}({value})") };
        (pattern, move |clause: &Self| clause.name == name && (any || clause.value == value))
    }
}

impl std::fmt::Display for Clause {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}({}){}", self.name, self.value, if self.is_rule { " :- 1 < 2" } else { "" })
    }
}

impl World {
    pub fn new() -> Self {
        let rig = Rig::started();
        rig.grpc().write_file("core/anchor.pl", &text([ANCHOR]));
        Self { rig, files: Default::default(), story: String::new() }
    }

    /// Makes one random change, by a tool or by hand.
    pub fn change(&mut self, rng: &mut Rng) {
        let kb = self.rig.grpc();
        let (revision, before) = (kb.revision(), self.files.clone());
        let reply = match rng.u8(..10) {
            0..6 => self.transact(rng, &kb),
            6 => self.write_file(rng, &kb),
            7 => self.reset(rng, &kb),
            _ => return self.edit(rng, &kb),
        };
        assert_eq!(reply.revision > revision, self.files != before, "a revision for a change only:\n{}", self.story);
    }

    pub fn empty_core_and_scratch(&mut self) {
        for (path, clauses) in FILES.iter().zip(&mut self.files).take(LAYERS[0].1) {
            self.rig.grpc().write_file(path, "");
            clauses.clear();
        }
    }

    /// An assert, a retract, or both in one.
    fn transact(&mut self, rng: &mut Rng, kb: &Grpc) -> WriteReply {
        let (layer, file) = *pick(rng, &LAYERS);
        let (pattern, takes) = Clause::random_pattern(rng);
        let new = random_clauses(rng, 1);
        let (retracts, asserts) = *pick(rng, &[(false, true), (false, true), (true, false), (true, true)]);
        // A transaction refuses a pattern that matches only elsewhere.
        let retracts = retracts && (!asserts || self.files[file].iter().any(&takes));
        let new: Vec<_> = new.into_iter().filter(|clause| asserts && !(retracts && takes(clause))).collect();
        self.story += &format!("{layer}: retract {:?}, assert {:?}\n", retracts.then_some(&pattern), text(&new));

        let outcome = match (retracts, asserts) {
            (true, false) => kb.try_retract(layer, &pattern),
            (false, _) => kb.try_assert(layer, &text(&new)),
            (true, true) => kb.try_transact(TransactRequest {
                retract: vec![pattern],
                assert: new.iter().map(Clause::to_string).collect(),
                layer: layer.into(),
                ..Default::default()
            }),
        };
        let clauses = &mut self.files[file];
        let removed = clauses.extract_if(.., |clause| retracts && takes(clause)).count();
        let added: Vec<_> = new.into_iter().filter(|clause| !clauses.contains(clause)).collect();
        let reply = accepted(&self.story, outcome);
        assert_eq!((reply.added, reply.removed), (added.len() as u64, removed as u64), "{}", self.story);
        clauses.extend(added);
        reply
    }

    fn write_file(&mut self, rng: &mut Rng, kb: &Grpc) -> WriteReply {
        let file = rng.usize(..FILES.len());
        let directives = self.directives(file);
        self.files[file] = random_clauses(rng, 1);
        self.story += &format!("write {}: {:?}\n", FILES[file], text(&self.files[file]));
        kb.write_file(FILES[file], &(directives + &text(&self.files[file])))
    }

    fn reset(&mut self, rng: &mut Rng, kb: &Grpc) -> WriteReply {
        let (layer, files) = pick(rng, &[("scratch", 1..3), ("session:s", 5..6)]).clone();
        if self.files[files.clone()].iter().all(Vec::is_empty) {
            return self.transact(rng, kb);
        }
        self.files[files].fill(Vec::new());
        self.story += &format!("reset {layer}\n");
        accepted(&self.story, kb.try_reset(layer))
    }

    fn edit(&mut self, rng: &mut Rng, kb: &Grpc) {
        let file = rng.usize(..FILES.len());
        let (clauses, path) = (&mut self.files[file], self.rig.kb().join(FILES[file]));
        clauses.retain(|_| rng.u8(..4) > 0);
        for clause in random_clauses(rng, 0) {
            if !clauses.contains(&clause) {
                clauses.insert(rng.usize(..=clauses.len()), clause);
            }
        }
        if rng.u8(..3) == 0 {
            rng.shuffle(clauses);
        }
        if rng.u8(..6) == 0 && fs::remove_file(&path).is_ok() {
            clauses.clear();
        } else {
            self.rig.replace(FILES[file], text(&*clauses));
        }
        self.story += &format!("edit {}: {:?}\n", FILES[file], text(&*clauses));
        // A file that never had a clause leaves no trace, so once the watcher has seen it go, it is not found.
        if path.exists() {
            kb.load_file(FILES[file]);
        }
    }

    /// The files and the answers must both be the model's.
    fn compare(&self) {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        for (file, clauses) in self.files.iter().enumerate() {
            let on_disk: String = self.lines(file).into_iter().filter(|line| !line.starts_with(":-")).collect();
            assert_eq!(squeezed(&on_disk), squeezed(&text(clauses)), "{} after\n{}", FILES[file], self.story);
        }
        let mut values = BTreeMap::from([("plain", Vec::new()), ("ranked", Vec::new())]);
        let mut seen = BTreeSet::new();
        for (file, clauses) in self.files.iter().enumerate() {
            for clause in clauses.iter().filter(|clause| seen.insert(**clause)) {
                values.entry(clause.name).or_default().push(clause.value.to_string());
            }
            if file == 0 {
                values.entry("ranked").or_default().push("0".into());
            }
        }
        let kb = self.rig.grpc();
        let ranked = format!("[{}]", values["ranked"].join(","));
        assert_eq!(kb.rows("findall(_X, ranked(_X), All)"), [ranked], "{}", self.story);
        let (mut plain, mut expected) = (kb.rows("plain(X)"), values["plain"].clone());
        plain.sort();
        expected.sort();
        assert_eq!(plain, expected, "{}", self.story);
    }

    /// The declarations that retracts have left in a file.
    fn directives(&self, file: usize) -> String {
        self.lines(file).into_iter().filter(|line| line.starts_with(":-")).map(|line| line + "\n").collect()
    }

    fn lines(&self, file: usize) -> Vec<String> {
        fs::read_to_string(self.rig.kb().join(FILES[file])).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}

fn random_clauses(rng: &mut Rng, at_least: usize) -> Vec<Clause> {
    let distinct: BTreeSet<_> = (0..rng.usize(at_least..4)).map(|_| Clause::random(rng)).collect();
    let mut clauses = Vec::from_iter(distinct);
    rng.shuffle(&mut clauses);
    clauses
}
