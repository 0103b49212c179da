//! Names the subformulas that would multiply into too many clauses, so that the clause form stays linear.

use super::normal::{Junction, Node};
use crate::clause::{Cell, Literal, Symbols, application};
use crate::syntax::Role;

/// Up to this many clauses, multiplying out gives proofs that are shorter and easier to read.
const MAX_PRODUCT: u64 = 16;
/// A disjunction this narrow may be spread over one long conjunction: that copies only a few literals.
const MAX_SPREAD_WIDTH: usize = 5;

/// How many clauses a formula and its negation give.
#[derive(Clone, Copy)]
struct Cost {
    plain: u64,
    negated: u64,
}

const LITERAL: Cost = Cost { plain: 1, negated: 1 };

/// The formula with names in it, followed by their definitions.
pub(super) fn with_names(node: Node, symbols: &mut Symbols) -> Vec<Node> {
    let mut namer = Namer { symbols, definitions: Vec::new() };
    let (node, _) = namer.visit(node, false);
    namer.definitions.insert(0, node);
    namer.definitions
}

struct Namer<'a> {
    symbols: &'a mut Symbols,
    definitions: Vec<Node>,
}

impl Namer<'_> {
    /// `both` is set below an equivalence, where the negation is multiplied out too.
    fn visit(&mut self, node: Node, both: bool) -> (Node, Cost) {
        match node {
            Node::Literal(_) => (node, LITERAL),
            Node::Quantified(junction, variable, body) => {
                let (body, cost) = self.visit(*body, both);
                (Node::Quantified(junction, variable, Box::new(body)), cost)
            }
            Node::List(junction, parts) => self.list(junction, parts, both),
            Node::Iff(left, right) => self.iff(*left, *right, both),
        }
    }

    fn list(&mut self, junction: Junction, parts: Vec<Node>, both: bool) -> (Node, Cost) {
        let multiplies = junction == Junction::Any || both;
        let is_narrow = parts.len() <= MAX_SPREAD_WIDTH;
        let (mut sum, mut product) = (0_u64, 1_u64);
        let mut kept = Vec::with_capacity(parts.len());
        for part in parts {
            let (mut part, cost) = self.visit(part, both);
            let (mut added, mut factor) =
                if junction == Junction::All { (cost.plain, cost.negated) } else { (cost.negated, cost.plain) };
            let too_many = product.saturating_mul(factor) > MAX_PRODUCT && !(is_narrow && product == 1);
            if multiplies && factor > 1 && too_many {
                (part, added, factor) = (self.name(part, both), 1, 1);
            }
            sum = sum.saturating_add(added);
            product = product.saturating_mul(factor);
            kept.push(part);
        }
        let (plain, negated) = if junction == Junction::All { (sum, product) } else { (product, sum) };
        (Node::List(junction, kept), Cost { plain, negated })
    }

    fn iff(&mut self, left: Node, right: Node, both: bool) -> (Node, Cost) {
        let mut sides = [left, right].map(|side| self.visit(side, true));
        let cost = |[(_, left), (_, right)]: &[(Node, Cost); 2]| Cost {
            plain: left.negated.saturating_mul(right.plain).saturating_add(left.plain.saturating_mul(right.negated)),
            negated: left.plain.saturating_mul(right.plain).saturating_add(left.negated.saturating_mul(right.negated)),
        };
        // An equivalence with a literal is already as small as a definition would be.
        let defines = !both && sides.iter().any(|(side, _)| matches!(side, Node::Literal(_)));
        if !defines && cost(&sides).plain.max(cost(&sides).negated) > MAX_PRODUCT / 2 {
            sides = sides.map(|(side, _)| (self.name(side, true), LITERAL));
        }
        let cost = cost(&sides);
        let [(left, _), (right, _)] = sides;
        (Node::Iff(Box::new(left), Box::new(right)), cost)
    }

    fn name(&mut self, node: Node, both: bool) -> Node {
        if matches!(node, Node::Literal(_)) {
            return node;
        }
        let free = node.free_variables();
        let head = self.symbols.invent(Role::Predicate, free.len());
        let atom = application(head, free.into_iter().map(|variable| [Cell::variable(variable)]));
        let name = Node::Literal(Literal { positive: true, atom });
        self.definitions.push(if both {
            Node::Iff(Box::new(name.clone()), Box::new(node))
        } else {
            Node::List(Junction::Any, vec![name.clone().negated(), node])
        });
        name
    }
}
