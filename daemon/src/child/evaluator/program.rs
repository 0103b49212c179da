//! Reads a group of flat rules, in the form that `prolog/base/evaluator.pl` describes.

use plkb_rules::{
    Aggregate, Atom, Comparison, Definition, Direction, Expression, Function, Goal, Group, Need, Operator, PredicateId,
    Recursion, Result, Rule, Slot, Source, Stop, Terms, Test, Value,
};

use super::term::Term;

pub struct Reader<'a>(pub &'a mut Terms);

/// Matches a term's name and arguments. Any other term is not supported.
macro_rules! read {
    ($term:expr, { $($pattern:pat => $result:expr,)* }) => {{
        let (name, arguments) = $term.parts()?;
        match (name.as_str(), &arguments[..]) {
            $($pattern => Ok($result),)*
            _ => Err(Stop::Unsupported),
        }
    }};
}
pub(super) use read;

pub fn flag(term: Term) -> Result<bool> {
    read!(term, { ("true", []) => true, ("false", []) => false, })
}

pub fn predicate(term: Term) -> Result<PredicateId> {
    read!(term, { ("id", &[group, member]) => PredicateId { group: group.count()?, member: member.count()? }, })
}

pub fn need(term: Term) -> Result<Need> {
    read!(term, {
        ("any_order", []) => Need::SET,
        ("set", []) => Need { order: true, proofs: false },
        ("bag", []) => Need { order: true, proofs: true },
    })
}

fn direction(term: Term) -> Result<Direction> {
    read!(term, { ("min", []) => Direction::Min, ("max", []) => Direction::Max, })
}

impl Reader<'_> {
    pub fn group(&mut self, term: Term) -> Result<Group> {
        read!(term, {
            ("group", &[recursion, sorted, distinct, volatile, members]) => Group {
                members: members.map(|member| self.definition(member))?,
                recursion: read!(recursion, {
                    ("none", []) => Recursion::None,
                    ("all_answers", []) => Recursion::AllAnswers,
                    ("best", &[which]) => Recursion::Best(direction(which)?),
                })?,
                is_sorted: flag(sorted)?,
                is_distinct: flag(distinct)?,
                is_volatile: flag(volatile)?,
            },
        })
    }

    fn definition(&mut self, term: Term) -> Result<Definition> {
        read!(term, {
            ("definition", &[label, arity, rules]) => {
                Definition { label: self.value(label)?, arity: arity.count()?, rules: rules.map(|it| self.rule(it))? }
            },
        })
    }

    fn rule(&mut self, term: Term) -> Result<Rule> {
        read!(term, {
            ("rule", &[head, body, variables]) => {
                Rule { head: self.slots(head)?, body: body.map(|it| self.goal(it))?, variables: variables.count()? }
            },
        })
    }

    fn goal(&mut self, term: Term) -> Result<Goal> {
        read!(term, {
            ("call", &[source, slots]) => Goal::Call(self.atom(source, slots)?),
            ("not", &[source, slots]) => Goal::Not(self.atom(source, slots)?),
            ("unify", &[left, right]) => Goal::Unify(self.slot(left)?, self.slot(right)?),
            ("compound", &[whole, name, parts]) => Goal::Compound(self.slot(whole)?, self.value(name)?, self.slots(parts)?),
            ("test", &[test, left, right]) => {
                let test = read!(test, {
                    ("==", []) => Test::Same,
                    ("\\==", []) => Test::Different,
                    ("@<", []) => Test::Before,
                    ("@=<", []) => Test::NotAfter,
                })?;
                Goal::Test(test, self.slot(left)?, self.slot(right)?)
            },
            ("compare", &[comparison, left, right]) => {
                let comparison = read!(comparison, {
                    ("<", []) => Comparison::Less,
                    ("=<", []) => Comparison::AtMost,
                    ("=:=", []) => Comparison::Equal,
                    ("=\\=", []) => Comparison::Unequal,
                })?;
                Goal::Compare(comparison, self.expression(left)?, self.expression(right)?)
            },
            ("is", &[result, expression]) => Goal::Is(self.slot(result)?, self.expression(expression)?),
            ("outside", &[name, inputs, outputs]) => {
                Goal::Outside { name: self.value(name)?, inputs: self.slots(inputs)?, outputs: self.slots(outputs)? }
            },
            ("aggregate", &[function, of, keys, result, grouped, proofs, on_repeat]) => Goal::Aggregate(Aggregate {
                function: read!(function, {
                    ("count", []) => Function::Count,
                    ("sum", []) => Function::Sum,
                    (_, []) => Function::Best(direction(function)?),
                })?,
                of: predicate(of)?,
                keys: self.slots(keys)?,
                result: self.slot(result)?,
                is_grouped: flag(grouped)?,
                counts_proofs: flag(proofs)?,
                on_repeat: on_repeat.map(|tag| self.value(tag))?.pop(),
            }),
        })
    }

    fn atom(&mut self, source: Term, slots: Term) -> Result<Atom> {
        let source = read!(source, {
            ("facts", &[template]) => Source::Facts(template.functor()? as u64),
            ("member", &[member]) => Source::Member(member.count()?),
            ("id", _) => Source::Predicate(predicate(source)?),
        })?;
        Ok(Atom { source, arguments: self.slots(slots)? })
    }

    fn expression(&mut self, term: Term) -> Result<Expression> {
        read!(term, {
            (_, [_]) => Expression::Value(self.slot(term)?),
            (name, &[left, right]) => {
                let operator = match name {
                    "+" => Operator::Add,
                    "-" => Operator::Subtract,
                    "*" => Operator::Multiply,
                    "min" => Operator::Min,
                    "max" => Operator::Max,
                    _ => return Err(Stop::Unsupported),
                };
                Expression::Apply(operator, Box::new([self.expression(left)?, self.expression(right)?]))
            },
        })
    }

    fn slots(&mut self, list: Term) -> Result<Vec<Slot>> {
        list.map(|slot| self.slot(slot))
    }

    fn slot(&mut self, term: Term) -> Result<Slot> {
        read!(term, {
            ("v", &[number]) => Slot::Variable(number.count()?),
            ("c", &[constant]) => Slot::Constant(self.value(constant)?),
            ("any", []) => Slot::Any,
        })
    }

    fn value(&mut self, term: Term) -> Result<Value> {
        term.intern(self.0)
    }
}
