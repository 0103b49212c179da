//! A workbook's cells as text.

use calamine::{Data, ExcelDateTime};

use super::Origin;
use super::numbers::float_text;

/// Below this, a float holds every whole number.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
const MILLIS_PER_DAY: f64 = 86_400_000.0;
/// Excel's number for the day after 31 December 9999.
const END_OF_DATES: f64 = 2_958_466.0;

pub fn cell_text(cell: &Data) -> (String, Origin) {
    let text = match cell {
        Data::Empty => return (String::new(), Origin::Open),
        Data::Int(number) => return (number.to_string(), Origin::Open),
        Data::Float(number) => return (number_text(*number), Origin::Open),
        Data::String(text) => text.trim_matches([' ', '\t']).to_owned(),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::DateTime(moment) => moment_text(moment),
        Data::DateTimeIso(moment) => moment.strip_suffix("T00:00:00").unwrap_or(moment).to_owned(),
        Data::DurationIso(time) => days_of(time).map_or_else(|| time.clone(), clock_text),
        Data::Error(error) => error.to_string(),
    };
    (text, Origin::Text)
}

/// A workbook stores 3 as 3.0.
fn number_text(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < EXACT_INTEGERS {
        (number as i64).to_string()
    } else {
        float_text(number)
    }
}

/// Excel counts days, so a time with no date is a number below 1.
fn moment_text(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || (0.0..1.0).contains(&days) {
        return clock_text(days);
    } else if !(1.0..END_OF_DATES).contains(&days) {
        return number_text(days);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match ((u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second)) * 1000 + u64::from(milli) {
        0 => date,
        millis => format!("{date}T{}", clock_text(millis as f64 / MILLIS_PER_DAY)),
    }
}

/// `09:30:00`, or `36:00:00` for a day and a half.
fn clock_text(days: f64) -> String {
    let millis = (days.abs() * MILLIS_PER_DAY).round() as u64;
    let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, millis / 1000);
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if millis.is_multiple_of(1000) { clock } else { format!("{clock}.{:03}", millis % 1000) }
}

/// OpenDocument writes half past nine as `PT09H30M00S`.
fn days_of(time: &str) -> Option<f64> {
    let (hours, rest) = time.strip_prefix("PT")?.strip_suffix('S')?.split_once('H')?;
    let (minutes, seconds) = rest.split_once('M')?;
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|part| part.parse::<f64>().ok());
    Some(((hours? * 60.0 + minutes?) * 60.0 + seconds?) * 1000.0 / MILLIS_PER_DAY)
}
