//! A clause as the daemon sees it: an identity, a predicate and opaque text.

pub mod fact;
mod id;
pub mod mark;
pub mod plain;
mod revision;

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub use id::{ClauseId, IdBuilder};
pub use mark::Mark;
pub use revision::Revision;

/// A fact, rule or directive that the engine has accepted.
#[derive(Clone, Debug)]
pub struct Clause {
    pub id: ClauseId,
    pub predicate: Predicate,
    pub kind: Kind,
    /// With its period. It reads the same whatever operators the files declare.
    pub text: String,
    /// What it says of another clause, if it is a dispute or a lapse.
    pub mark: Option<Arc<Mark>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Fact,
    Rule,
    Directive,
    /// A directive that plkb added unasked. It is neither counted nor shown in history.
    Implied,
    /// A `lapse` directive. There may be one for every fact, so the engine is not given them.
    Lapse,
}

impl Kind {
    pub fn is_directive(self) -> bool {
        matches!(self, Self::Directive | Self::Implied | Self::Lapse)
    }

    /// Whether it is a rule or a directive that the engine analyses.
    pub fn is_program(self) -> bool {
        !matches!(self, Self::Fact | Self::Lapse)
    }
}

/// `name/arity` with the name unquoted, `:-lapse` for lapses, or `:-` for the other directives.
///
/// Every stored clause has one, so it is a single pointer wide.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Predicate(Arc<String>);

impl Predicate {
    const LAPSES: &str = ":-lapse";
    const INTEGRITY_RULES: &str = "never/1";

    pub fn new(name: &str, arity: usize) -> Self {
        Self(format!("{name}/{arity}").into())
    }

    pub fn directives() -> Self {
        Self::from(":-")
    }

    pub fn lapses() -> Self {
        static SHARED: LazyLock<Predicate> = LazyLock::new(|| Predicate::LAPSES.into());
        SHARED.clone()
    }

    /// `never/1`.
    pub fn integrity_rules() -> Self {
        Self::from(Self::INTEGRITY_RULES)
    }

    pub fn is_integrity_rule(&self) -> bool {
        self.as_str() == Self::INTEGRITY_RULES
    }

    pub fn is_lapse(&self) -> bool {
        self.as_str() == Self::LAPSES
    }

    /// `None` for directives.
    pub fn arity(&self) -> Option<usize> {
        self.0.rsplit_once('/')?.1.parse().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(self.as_str(), |(name, _)| name)
    }

    /// Whether a `functor` argument, which is empty, `name` or `name/arity`, selects this one.
    pub fn is_selected_by(&self, functor: &str) -> bool {
        let (name, arity) = (self.name(), &self.0[self.name().len()..]);
        let given_name = functor.strip_suffix(arity).filter(|rest| !rest.is_empty()).unwrap_or(functor);
        functor.is_empty() || functor == name || given_name == name || given_name == fact::quoted(name)
    }
}

impl From<&str> for Predicate {
    fn from(key: &str) -> Self {
        Self(Arc::new(key.into()))
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
