//! One sheet of an Excel or OpenDocument workbook.

use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetType, Sheets, open_workbook_auto_from_rs};

use super::container::choose;
use super::delimited::Record;
use super::layout::{self, Layout};
use super::workbook_cells::cell_text;
use super::{Container, Grid, Header, Options, Table, TableError, into_table};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// Reads the named sheet, or the only one with data. `columns` is as in [`read_columns`](super::read_columns).
pub fn read_workbook(
    bytes: &[u8],
    sheet: Option<&str>,
    options: &Options,
    columns: &[String],
) -> Result<Table, TableError> {
    let mut workbook = open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let (name, cells) = sheet_of(&mut workbook, sheet)?;
    let mut grid = grid_of(&cells, options.header)?;
    grid.warnings.extend(unsaved_formula_line(&mut workbook, &name, &cells).map(|line| {
        format!("line {line} has a formula with no saved result, read as empty; open the workbook and save it again")
    }));
    into_table(grid, options, columns)
}

fn unreadable(cause: calamine::Error) -> TableError {
    let hint = "save it again as .xlsx, .xls or .ods, with no password";
    TableError::whole(format!("the file cannot be read as a workbook: {cause}"), hint)
}

/// The sheet's name and its cells.
fn sheet_of(workbook: &mut Workbook, asked: Option<&str>) -> Result<(String, Range<Data>), TableError> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if asked.is_some() {
        let name = choose("sheet", asked, &names)?;
        return Ok((name.into(), workbook.worksheet_range(name).map_err(unreadable)?));
    }
    let (mut with_data, mut cells) = (Vec::new(), Range::empty());
    for name in names {
        let sheet = workbook.worksheet_range(&name).map_err(unreadable)?;
        if filled_rows(&sheet, 1).next().is_some() {
            with_data.push(name);
            cells = sheet;
        }
    }
    Ok((choose("sheet", None, &with_data)?.into(), cells))
}

/// Scripts that write workbooks often store a formula without working it out.
fn unsaved_formula_line(workbook: &mut Workbook, name: &str, cells: &Range<Data>) -> Option<u32> {
    // Reading the formulas is a second pass over the sheet, which one with no empty cell can skip.
    cells.cells().find(|(.., cell)| **cell == Data::Empty)?;
    let formulas = workbook.worksheet_formula(name).ok()?;
    let (top, left) = formulas.start()?;
    let mut places = formulas.used_cells().map(|(row, column, _)| (top + row as u32, left + column as u32));
    places.find(|&place| cells.get_value(place).is_none_or(|cell| *cell == Data::Empty)).map(|(row, _)| row + 1)
}

/// The rows that have a filled cell, each with its number in the sheet.
fn filled_rows(sheet: &Range<Data>, first_line: usize) -> impl Iterator<Item = (usize, &[Data])> {
    let top = sheet.start().map_or(0, |(row, _)| row as usize) + 1;
    let is_filled = |cell: &Data| !cell_text(cell).0.is_empty();
    (top..).zip(sheet.rows()).filter(move |(line, cells)| *line >= first_line && cells.iter().any(is_filled))
}

fn layout_of(sheet: &Range<Data>, header: Header) -> Result<Layout, TableError> {
    let first_line = if let Header::Line(line) = header { line } else { 1 };
    let mut next_line = first_line;
    let mut records = filled_rows(sheet, first_line)
        .map(|(line, cells)| Record {
            line,
            cells: cells.iter().map(|cell| cell_text(cell).0).collect(),
            is_after_blank: line > std::mem::replace(&mut next_line, line + 1),
            is_spaced: false,
        })
        .peekable();
    if records.peek().is_none() {
        return Err(TableError::whole("the sheet has no rows to read", "check --sheet and --header-line"));
    }
    layout::of_sheet(records, header)
}

fn grid_of(sheet: &Range<Data>, header: Header) -> Result<Grid, TableError> {
    let Layout { names, data_line, notes, mut warnings, .. } = layout_of(sheet, header)?;
    let (mut grid, mut failed_formula) = (Grid::default(), None);
    let has_several_names = names.iter().filter(|name| !name.is_empty()).count() > 1;
    for (line, cells) in filled_rows(sheet, data_line) {
        if has_several_names && cells.iter().zip(&names).all(|(cell, name)| cell_text(cell).0 == *name) {
            return Err(TableError::at(line, "the header comes again", "delete the row, or split the sheet"));
        }
        for cell in cells {
            let (text, origin) = cell_text(cell);
            if matches!(cell, Data::Error(_)) {
                failed_formula
                    .get_or_insert_with(|| format!("line {line} has the error {text}, which is kept as text"));
            }
            grid.push_cell(&text, origin);
        }
        grid.end_row(line);
    }
    warnings.extend(failed_formula);
    grid.container = Some(Container::Workbook);
    (grid.names, grid.notes, grid.warnings) = (names, notes, warnings);
    Ok(grid)
}
