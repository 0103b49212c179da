//! A point in a namespace's history as callers name it, and how long a clause may stay.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::Namespace;
use crate::clause::Revision;
use crate::error::{Error, Result, excerpt};

const DATE_LENGTH: usize = "2026-03-01".len();

#[derive(Clone, Copy)]
enum Point {
    Revision(Revision),
    Time(Timestamp),
}

/// A revision, an RFC 3339 time or date, or a span ago.
#[derive(Clone, Copy)]
pub struct When {
    point: Point,
    /// The argument that gave it.
    argument: &'static str,
}

/// The span after which what a write adds is removed.
#[derive(Clone, Copy)]
pub struct Ttl(Span);

impl When {
    pub fn parse(argument: &'static str, text: &str) -> Result<Self> {
        let text = text.trim();
        let date =
            || text.parse::<Date>().ok().filter(|_| text.len() == DATE_LENGTH)?.to_zoned_datetime(TimeZone::UTC).ok();
        let ago =
            || Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(text.parse::<Span>().ok()?.abs()).ok();
        let time = || text.parse().ok().or_else(|| Some(date().or_else(ago)?.timestamp()));
        let point =
            text.parse().ok().map(|number| Point::Revision(Revision(number))).or_else(|| time().map(Point::Time));
        point.map(|point| Self { point, argument }).ok_or_else(|| {
            Error::invalid_argument(argument, format!("{:?} is not a revision, a time or a span ago", excerpt(text))).hint(
                "Send a revision such as 12, a span such as 90m or 3d, a date such as 2026-03-01, or a time with its \
                 zone such as 2026-03-01T09:00:00Z.",
            )
        })
    }

    /// For an argument that has a field for any WHEN, beside an older one for a revision where 0 is "not given".
    pub fn either(argument: &'static str, text: &str, number: u64) -> Result<Option<Self>> {
        if text.trim().is_empty() {
            return Ok((number > 0).then_some(Self { point: Point::Revision(Revision(number)), argument }));
        }
        Self::parse(argument, text).map(Some)
    }

    /// In milliseconds since 1970, unless it is a revision.
    pub fn time(self) -> Option<i64> {
        if let Point::Time(time) = self.point { Some(time.as_millisecond()) } else { None }
    }

    /// A warning if it is a revision after `last`. Such a number is often meant as seconds since 1970.
    pub fn warning_if_after(self, last: Revision) -> Option<String> {
        let Point::Revision(number) = self.point else { return None };
        (number > last).then(|| {
            format!(
                "{}: there is no revision {number} yet. A number is a revision; write a time as 2026-03-01T09:00:00Z, \
                 or a span ago as 90m.",
                self.argument
            )
        })
    }

    /// The last revision made by then, or zero if history has none.
    pub fn last_revision(self, namespace: &Namespace) -> Result<Revision> {
        match self.point {
            Point::Revision(number) => Ok(number),
            Point::Time(time) => Ok(namespace.history(|it| it.revision_at(time.as_microsecond()))?.unwrap_or_default()),
        }
    }

    /// The first revision that is not before it.
    pub fn first_revision(self, namespace: &Namespace) -> Result<Revision> {
        match self.point {
            Point::Revision(number) => Ok(number),
            Point::Time(time) => {
                Ok(namespace.history(|it| it.revision_at(time.as_microsecond() - 1))?.unwrap_or_default().next())
            }
        }
    }

    /// The revision whose state it means. It refuses one that cannot be rebuilt.
    pub fn state(self, namespace: &Namespace, newest: Revision) -> Result<Revision> {
        let refuse = |why: String, hint: &str| Err(Error::invalid_argument(self.argument, why).hint(hint));
        let horizon = namespace.history(|journal| journal.horizon())?.min(newest);
        let number = match self.point {
            Point::Revision(number) => number,
            Point::Time(time) if time >= Timestamp::now() => newest,
            Point::Time(_) => self.last_revision(namespace)?.min(newest),
        };
        if number > newest {
            refuse(
                format!("there is no revision {number}: the newest is {newest}"),
                "<<prolog_history>> lists the revisions.",
            )
        } else if number < horizon {
            refuse(
                format!("history before revision {horizon} was pruned or lost"),
                "Ask for that revision or a later one.",
            )
        } else {
            Ok(number)
        }
    }
}

impl Ttl {
    /// `None` for empty text.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let ttl = text.trim().parse().ok().filter(|span: &Span| span.is_positive()).map(Self);
        ttl.filter(|ttl| ttl.due().is_some()).map(Some).ok_or_else(|| {
            Error::invalid_argument("ttl", format!("{:?} is not a span of time to come", excerpt(text)))
                .hint("Send a number with its unit, such as 30s, 10m, 2h or 7d.")
        })
    }

    /// When it ends if it starts now, in milliseconds since 1970.
    pub fn due(self) -> Option<i64> {
        Some(Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_add(self.0).ok()?.timestamp().as_millisecond())
    }
}

/// In milliseconds since 1970.
pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}
