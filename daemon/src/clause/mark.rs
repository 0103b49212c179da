//! The two directives that speak of another clause: `:- dispute(Clause, Reason).` and `:- lapse(Clause, Time).`

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::plain::PlainFact;
use super::{Clause, ClauseId, IdBuilder, Kind, Predicate};

/// How plkb writes a lapse.
pub const LAPSE_START: &str = ":- lapse(";

/// What such a directive says. The engine works it out when it reads one, and the journal keeps it in this form.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Mark {
    Dispute {
        target: ClauseId,
        predicate: Predicate,
        /// The target's text.
        clause: String,
        reason: String,
    },
    Lapse {
        target: ClauseId,
        /// Milliseconds since 1970.
        due: i64,
    },
}

impl Mark {
    pub fn target(&self) -> ClauseId {
        let (Self::Dispute { target, .. } | Self::Lapse { target, .. }) = self;
        *target
    }

    pub fn due(&self) -> Option<i64> {
        if let Self::Lapse { due, .. } = self { Some(*due) } else { None }
    }
}

impl Clause {
    /// The directive by which this clause lapses. `policy/mark_directives.pl` gives it the same id.
    pub fn lapse(&self, due: i64) -> Clause {
        let mut id = IdBuilder::default();
        id.compound(b"lapse", 2);
        id.string(self.id.to_string().as_bytes());
        id.exact_number(due.to_string().as_bytes());
        Clause {
            id: id.finish(),
            predicate: Predicate::lapses(),
            kind: Kind::Lapse,
            text: format!("{LAPSE_START}{}, '{}').", self.as_argument(), time_text(due)),
            mark: Some(Arc::new(Mark::Lapse { target: self.id, due })),
        }
    }

    /// A lapse of a plain fact, exactly as [`Self::lapse`] writes it. A file may have one for each of its facts, and
    /// they need no engine to read them.
    pub fn plain_lapse(text: &str) -> Option<Clause> {
        let (fact, time) = text.strip_prefix(LAPSE_START)?.strip_suffix("').")?.rsplit_once(", '")?;
        let due = time.parse::<Timestamp>().ok()?.as_millisecond();
        Some(PlainFact::parse(fact)?.clause(Predicate::lapses()).lapse(due)).filter(|lapse| lapse.text == text)
    }

    /// Its text, to stand inside another term.
    pub fn as_argument(&self) -> String {
        let open = self.text.strip_suffix('.').unwrap_or(&self.text);
        if PlainFact::parse(open).is_some() { open.into() } else { format!("({open})") }
    }

    /// The clause that it disputes, if it is a dispute.
    pub fn disputes(&self) -> Option<ClauseId> {
        self.mark.as_deref().filter(|mark| mark.due().is_none()).map(Mark::target)
    }

    /// The predicate whose answers it can change.
    pub fn subject(&self) -> &Predicate {
        match self.mark.as_deref() {
            Some(Mark::Dispute { predicate, .. }) => predicate,
            _ => &self.predicate,
        }
    }
}

/// A time in milliseconds, as RFC 3339.
pub fn time_text(due: i64) -> String {
    Timestamp::from_millisecond(due).map(|time| format!("{time:.3}")).unwrap_or_default()
}
