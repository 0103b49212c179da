//! A call's arguments, checked once against the tool's parameters.

use std::sync::Arc;

use plkb_common::text::excerpt;
use plkb_common::{names, warnings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Param;
use crate::Error;

const MAX_UNKNOWN_WARNINGS: usize = 10;

/// Arguments in their proper types, with defaults filled in. One that was not given reads as empty, 0 or false.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Arc<Map<String, Value>>);

impl Arguments {
    /// The argument, if it was given or has a default.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// A [`Param::text`] or a [`Param::choice`].
    pub fn text(&self, name: &str) -> String {
        self.get(name).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    /// A [`Param::limit`] or a [`Param::count`].
    pub fn whole(&self, name: &str) -> u64 {
        self.get(name).and_then(Value::as_u64).unwrap_or_default()
    }

    /// A [`Param::flag`].
    pub fn flag(&self, name: &str) -> bool {
        self.get(name).and_then(Value::as_bool).unwrap_or_default()
    }

    /// A [`Param::texts`].
    pub fn texts(&self, name: &str) -> Vec<String> {
        self.items(name).iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// A [`Param::objects`].
    pub fn items(&self, name: &str) -> &[Value] {
        self.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The arguments as a tool's own struct.
    pub(super) fn typed<A: DeserializeOwned>(&self) -> Result<A, Error> {
        A::deserialize(&*self.0).map_err(|cause| Error::invalid(cause.to_string()))
    }

    /// The valid arguments, warnings about unknown ones, and the first error.
    pub(super) fn read(params: &[Param], mut given: Map<String, Value>) -> (Self, Vec<String>, Option<Error>) {
        let (mut valid, mut fault) = (Map::new(), None);
        for param in params {
            let value = given.shift_remove(&param.name).unwrap_or_default();
            let detail = match param.read(&value) {
                Some(Value::Null) if param.required => format!("{} is required", param.name),
                Some(Value::Null) => {
                    valid.extend(param.fallback().map(|default| (param.name.clone(), default)));
                    continue;
                }
                Some(value) => {
                    valid.insert(param.name.clone(), value);
                    continue;
                }
                None => format!("{} must be {}, not {}", param.name, param.expectation(), excerpt(&value.to_string())),
            };
            let mut error = Error::invalid(detail).with_hint(param.advice());
            error.argument.clone_from(&param.name);
            fault.get_or_insert(error);
        }
        let warnings = warnings::limited(given.keys().map(|name| unknown(name, params)), MAX_UNKNOWN_WARNINGS);
        (Self(Arc::new(valid)), warnings, fault)
    }
}

fn unknown(name: &str, params: &[Param]) -> String {
    let known: Vec<&str> = params.iter().map(|param| param.name.as_str()).collect();
    let advice = match names::nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean {near}?"),
        None if known.is_empty() => "this tool takes none.".into(),
        None => format!("this tool takes {}.", known.join(", ")),
    };
    format!("The unknown argument {} was ignored; {advice}", excerpt(name))
}

/// Checks that exactly one of these arguments was given. An empty text or list is not given.
macro_rules! one_of {
    ($given:ident: $($field:ident),+) => {
        $crate::tools::arguments::exactly_one(&[$((stringify!($field), !$given.$field.is_empty())),+])
    };
}
pub(super) use one_of;

pub(super) fn exactly_one(arguments: &[(&str, bool)]) -> Result<(), Error> {
    let mut given = arguments.iter().filter(|(_, is_given)| *is_given);
    match (given.next(), given.next()) {
        (Some(_), None) => Ok(()),
        (Some((first, _)), Some((second, _))) => {
            Err(Error::invalid(format!("{first} and {second} cannot be given together"))
                .with_hint("Make a call for each."))
        }
        (None, _) => {
            let names: Vec<&str> = arguments.iter().map(|(name, _)| *name).collect();
            Err(Error::invalid(format!("one of {} is required, and not empty", names.join(", "))))
        }
    }
}
