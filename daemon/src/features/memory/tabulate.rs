//! Attributes and metrics as a table, a row for each entity.

use std::collections::HashMap;

use plkb_common::names;
use plkb_proto::{FactType, Scalar, TableCell, TableRow, TabulateReply, TabulateRequest};

use super::index::{Filter, Index, Result};
use super::shape::text_of;
use crate::error::excerpt;

const DESCRIBING: [FactType; 4] = [FactType::Entity, FactType::Attribute, FactType::Metric, FactType::Tag];
const NAMES_TO_SUGGEST: usize = 1_000;

pub fn tabulate(index: &Index, request: &TabulateRequest) -> Result<TabulateReply> {
    let mut table = Table { fixed_columns: !request.columns.is_empty(), ..Table::default() };
    table.limit = usize::try_from(request.limit).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX);
    table.reply.columns.push("entity".into());
    for name in request.columns.iter().filter(|name| *name != "entity") {
        table.add_column(name);
        table.reply.warnings.extend(unknown_column(index, name)?);
    }
    if request.entities.is_empty() {
        table.fill(index, &Filter::all())?;
    }
    for entity in &request.entities {
        if !table.rows.contains_key(entity) && !table.fill(index, &Filter::starting_with(entity))? {
            table.row(&Scalar::text(entity));
            table.reply.warnings.push(format!("{:?} has no attribute or metric.", excerpt(entity)));
        }
    }
    let mut reply = table.reply;
    reply.rows.iter_mut().for_each(|row| row.cells.resize(reply.columns.len(), TableCell::default()));
    Ok(reply)
}

#[derive(Default)]
struct Table {
    reply: TabulateReply,
    limit: usize,
    fixed_columns: bool,
    /// The place of each entity's row, and of each name's column.
    rows: HashMap<String, usize>,
    columns: HashMap<String, usize>,
}

impl Table {
    /// Says whether there were any such facts.
    fn fill(&mut self, index: &Index, filter: &Filter) -> Result<bool> {
        let numbers = index.numbers(&filter.clone().and(Filter::of_types(&DESCRIBING)), u64::MAX)?;
        for &number in &numbers {
            let fields = index.fact(number)?.fact.fields;
            let (Some(row), [_, name, value]) = (self.row(&fields[0]), &fields[..]) else { continue };
            let name = text_of(name);
            if !self.fixed_columns {
                self.add_column(&name);
            }
            if let Some(&column) = self.columns.get(&name) {
                let cells = &mut self.reply.rows[row].cells;
                cells.resize(cells.len().max(column + 1), TableCell::default());
                cells[column].values.push(value.clone());
            }
        }
        Ok(!numbers.is_empty())
    }

    /// The entity's row, if there is room for it.
    fn row(&mut self, entity: &Scalar) -> Option<usize> {
        let (name, next) = (text_of(entity), self.rows.len());
        if !self.rows.contains_key(&name) {
            if next == self.limit {
                self.reply.truncated = true;
                return None;
            }
            self.reply.rows.push(TableRow { cells: vec![TableCell { values: vec![entity.clone()] }] });
        }
        Some(*self.rows.entry(name).or_insert(next))
    }

    fn add_column(&mut self, name: &str) {
        if !self.columns.contains_key(name) {
            self.columns.insert(name.into(), self.reply.columns.len());
            self.reply.columns.push(name.into());
        }
    }
}

fn unknown_column(index: &Index, name: &str) -> Result<Option<String>> {
    let valued = || Filter::of_types(&[FactType::Attribute, FactType::Metric]);
    let pattern = plkb_proto::Fact::new(FactType::Unspecified, vec![Scalar::default(), Scalar::text(name)]);
    if index.count(&Filter::like(&pattern).and(valued()))? > 0 {
        return Ok(None);
    }
    let known = index.tally("b", &valued(), NAMES_TO_SUGGEST)?;
    let near = names::nearest(name, known.iter().map(|(known, _)| known.as_str()));
    let advice = near.map_or(".".into(), |near| format!("; did you mean {near}?"));
    Ok(Some(format!("No entity has an attribute or metric {:?}{advice}", excerpt(name))))
}
