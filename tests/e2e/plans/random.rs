//! Small random models, as Prolog text and as values that can be worked out by brute force.

use fastrand::Rng;
use plkb_tests::seeds::pick;

const ATOMS: [&str; 3] = ["red", "green", "blue"];

type Connective = fn(i128, i128) -> i128;
type Comparison = fn(&i128, &i128) -> bool;

/// A term, and its value for each plan. Numbers are in quarters, so that decimals stay exact; a formula is 0 or 1.
pub struct Term {
    pub text: String,
    pub values: Vec<i128>,
}

pub struct Model {
    pub text: String,
    /// Each plan gives every unknown a value, as the reply would show it.
    pub plans: Vec<Vec<String>>,
    pub musts: Vec<(String, Term)>,
    pub prefers: Vec<(String, Term)>,
    /// For each plan, in quarters, with the weights of what is unmet.
    pub objective: Vec<i128>,
    pub maximizes: bool,
}

struct Maker<'a> {
    rng: &'a mut Rng,
    /// Coefficients and constants are about this large.
    scale: i128,
    plans: usize,
    numbers: Vec<Term>,
    colours: Vec<Term>,
}

impl Model {
    pub fn new(rng: &mut Rng, scale: i128) -> Self {
        let domains = Vec::from_iter((0..rng.usize(2..=5)).map(|index| domain(rng, index)));
        let plans = domains.iter().fold(vec![Vec::new()], |plans, (_, values)| {
            let longer = |plan: &Vec<String>| {
                Vec::from_iter(values.iter().map(|it| [&plan[..], std::slice::from_ref(it)].concat()))
            };
            plans.iter().flat_map(longer).collect()
        });
        let mut maker = Maker { rng, scale, plans: plans.len(), numbers: Vec::new(), colours: Vec::new() };
        let mut text = String::new();
        for (index, (written, values)) in domains.iter().enumerate() {
            text += &format!("choose(x({index}), {written}).\n");
            let value = |plan: &Vec<String>| plan[index].parse().map_or_else(|_| code(&plan[index]), |it: i128| 4 * it);
            let term = Term { text: format!("x({index})"), values: plans.iter().map(value).collect() };
            if values[0].parse::<i128>().is_ok() { maker.numbers.push(term) } else { maker.colours.push(term) }
        }
        let mut named = |prefix: &str, most| {
            let count = maker.rng.usize(..=most);
            Vec::from_iter((0..count).map(|index| (format!("{prefix}{}", index % 5), maker.formula(2))))
        };
        let (musts, prefers) = (named("m", 6), named("p", 3));
        let (goal, maximizes) = (maker.expression(2), maker.rng.bool());
        text += &format!("objective({}({})).\n", if maximizes { "max" } else { "min" }, goal.text);
        let mut objective = goal.values;
        musts.iter().for_each(|(name, formula)| text += &format!("must({name}, {}).\n", formula.text));
        for (name, formula) in &prefers {
            let weight = maker.rng.i128(0..=5 * scale);
            text += &format!("prefer({name}, {}, {weight}).\n", formula.text);
            let penalty = if maximizes { -4 * weight } else { 4 * weight };
            objective.iter_mut().zip(&formula.values).for_each(|(value, holds)| *value += penalty * (1 - holds));
        }
        Self { text, plans, musts, prefers, objective, maximizes }
    }

    /// The plans that meet each `must` whose name is wanted.
    pub fn allowed(&self, wanted: impl Fn(&str) -> bool) -> Vec<usize> {
        let meets = |&plan: &usize| self.musts.iter().all(|(name, formula)| !wanted(name) || formula.values[plan] == 1);
        (0..self.plans.len()).filter(meets).collect()
    }
}

fn code(atom: &str) -> i128 {
    ATOMS.iter().position(|known| *known == atom).expect("an atom") as i128
}

/// As it is written, and its values. The first unknown is a number, and may have too many values for a column each.
fn domain(rng: &mut Rng, index: usize) -> (String, Vec<String>) {
    let listed = |values: Vec<String>| (format!("[{}]", values.join(", ")), values);
    let range = |low: i32, high: i32| (format!("{low} .. {high}"), (low..=high).map(|it| it.to_string()).collect());
    let low = rng.i32(-4..=3);
    match rng.usize(..if index == 0 { 4 } else { 5 }) {
        0 if index == 0 => range(low - 10, low + 30),
        0 | 1 => range(0, 1),
        2 => range(low, low + rng.i32(0..=4)),
        3 => listed((0..rng.i32(1..=4)).map(|step| (low + step * step + step).to_string()).collect()),
        _ => listed(ATOMS[rng.usize(..2)..].iter().map(|it| (*it).into()).collect()),
    }
}

fn join(text: String, a: &Term, b: &Term, operation: impl Fn(i128, i128) -> i128) -> Term {
    Term { text, values: a.values.iter().zip(&b.values).map(|(&a, &b)| operation(a, b)).collect() }
}

fn map(text: String, a: &Term, operation: impl Fn(i128) -> i128) -> Term {
    join(text, a, a, |a, _| operation(a))
}

impl Maker<'_> {
    fn constant(&self, text: String, value: i128) -> Term {
        Term { text, values: vec![value; self.plans] }
    }

    fn unknown(&mut self) -> Term {
        let chosen = pick(self.rng, &self.numbers);
        map(chosen.text.clone(), chosen, |it| it)
    }

    fn colour(&mut self) -> Term {
        let atom = *pick(self.rng, &ATOMS);
        match self.colours.get(self.rng.usize(..=self.colours.len())) {
            Some(chosen) => map(chosen.text.clone(), chosen, |it| it),
            None => self.constant(atom.into(), code(atom)),
        }
    }

    fn expression(&mut self, depth: u32) -> Term {
        let size = self.rng.i128(-4 * self.scale..=4 * self.scale);
        if depth == 0 {
            let x = self.unknown();
            return match self.rng.usize(..6) {
                0 => self.constant(format!("({size})"), 4 * size),
                1 | 2 => map(format!("({size}) * {}", x.text), &x, |it| it * size),
                3 => map(format!("{} * ({:?})", x.text, size as f64 / 4.0), &x, |it| it / 4 * size),
                _ => x,
            };
        }
        let [a, b] = [(); 2].map(|()| self.expression(depth - 1));
        let (left, right) = (&a.text, &b.text);
        match self.rng.usize(..9) {
            0 => join(format!("({left} + {right})"), &a, &b, |a, b| a + b),
            1 => join(format!("({left} - ({right}))"), &a, &b, |a, b| a - b),
            2 => join(format!("sum([{left}, {right}])"), &a, &b, |a, b| a + b),
            3 => join(format!("max({left}, {right})"), &a, &b, i128::max),
            4 => {
                let each = format!("E{}", self.rng.u32(..));
                join(format!("minimum({each}, member({each}, [{left}, {right}]))"), &a, &b, i128::min)
            }
            5 => map(format!("abs({left})"), &a, i128::abs),
            6 => {
                let formula = self.formula(depth - 1);
                join(format!("({left} + ({size}) * count({}, true))", formula.text), &a, &formula, |a, f| {
                    a + 4 * size * f
                })
            }
            _ => a,
        }
    }

    fn formula(&mut self, depth: u32) -> Term {
        if depth == 0 || self.rng.usize(..3) == 0 {
            return self.test(depth);
        }
        let [a, b] = [(); 2].map(|()| self.formula(depth - 1));
        let connectives: [(&str, Connective); 4] = [
            ("#/\\", |a, b| a & b),
            ("#\\/", |a, b| a | b),
            ("#==>", |a, b| (1 - a) | b),
            ("#<==>", |a, b| 1 - (a ^ b)),
        ];
        match connectives.get(self.rng.usize(..5)) {
            Some((name, operation)) => join(format!("({} {name} {})", a.text, b.text), &a, &b, operation),
            None => map(format!("(#\\ {})", a.text), &a, |it| 1 - it),
        }
    }

    fn test(&mut self, depth: u32) -> Term {
        let comparisons: [(&str, Comparison); 6] = [
            ("#=", i128::eq),
            ("#\\=", i128::ne),
            ("#<", i128::lt),
            ("#=<", i128::le),
            ("#>", i128::gt),
            ("#>=", i128::ge),
        ];
        let on_colours = !self.colours.is_empty() && self.rng.usize(..3) == 0;
        let first = if on_colours {
            map(self.colours[0].text.clone(), &self.colours[0], |it| it)
        } else {
            self.expression(depth.min(1))
        };
        let [b, c] = [(); 2].map(|()| if on_colours { self.colour() } else { self.expression(0) });
        if self.rng.usize(..7) == 0 {
            let differ = |plan: usize| [&first, &b, &c].map(|it| it.values[plan]);
            let values = (0..self.plans).map(differ).map(|[a, b, c]| i128::from(a != b && b != c && a != c)).collect();
            return Term { text: format!("all_different([{}, {}, {}])", first.text, b.text, c.text), values };
        }
        let (name, holds) = comparisons[self.rng.usize(..if on_colours { 2 } else { 6 })];
        join(format!("({} {name} {})", first.text, b.text), &first, &b, |a, b| holds(&a, &b).into())
    }
}
