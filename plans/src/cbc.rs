//! The solver CBC: its arguments, and what it prints.

use std::time::{Duration, Instant};

use crate::program::Program;

/// Runs CBC with these arguments and this standard input, and kills it at the deadline. The result is what it printed,
/// nothing if the deadline came first, or why it could not be run.
pub type RunSolver<'a> = dyn FnMut(&[&str], &str, Instant) -> Result<Option<String>, String> + 'a;

/// CBC looks at its clock only between steps, and needs time to print. So it is told to stop early, by one part in
/// this many of its time.
const WINDING_UP: u32 = 8;
const LONGEST_WINDING_UP: Duration = Duration::from_secs(2);

pub enum Solved {
    /// The value of each column. With a bound, time ran out, and no objective is below that.
    Found {
        columns: Vec<i128>,
        bound: Option<f64>,
    },
    Infeasible,
    Unknown,
}

pub fn solve(program: &Program, deadline: Instant, run: &mut RunSolver<'_>) -> Result<Solved, String> {
    if program.rows.iter().any(|(sum, _)| sum.terms.is_empty()) {
        return Ok(Solved::Infeasible);
    } else if program.columns.is_empty() {
        return Ok(Solved::Found { columns: Vec::new(), bound: None });
    }
    let input = program.to_mps();
    let left = deadline.saturating_duration_since(Instant::now());
    let time = left - (left / WINDING_UP).min(LONGEST_WINDING_UP);
    let (start, seconds) = (Instant::now(), format!("{:.3}", time.as_secs_f64().max(0.001)));
    let mut arguments = vec!["-import", "stdin", "-timeMode", "elapsed", "-seconds", &seconds];
    if program.has_carries {
        // Both would put large coefficients back, and then lose plans to rounding.
        arguments.extend(["-preprocess", "off", "-cuts", "off"]);
    }
    // Asking about an option flushes CBC's output. Otherwise the line before its crash (see `read`) would be lost.
    arguments.extend(["-solve", "-seconds?"]);
    // The solution is printed twice: with its status, and then with every column.
    arguments.extend(["-solution", "stdout", "-printingOptions", "csv", "-solution", "stdout"]);
    let Some(output) = run(&arguments, &input, deadline)? else { return Ok(Solved::Unknown) };
    // A step that the clock cuts short can be taken for a proof, so a late claim of one is not believed.
    read(&output, program, start.elapsed() < time).ok_or_else(|| "it ended with no result".into())
}

fn read(output: &str, program: &Program, in_time: bool) -> Option<Solved> {
    // After this line, CBC 2.10 crashes when it is asked for the solution.
    if output.contains("Problem is infeasible - tightenPrimalBounds") {
        return Some(Solved::Infeasible);
    }
    let output = &output[..output.rfind("Total time")?];
    let status = output.lines().rev().find_map(|line| Some(line.split_once(" - objective value")?.0))?;
    let bound = match status {
        "Optimal" if in_time => None,
        "Infeasible" | "Integer infeasible" if in_time => return Some(Solved::Infeasible),
        "Optimal" | "Stopped on time" | "Stopped on iterations" => {
            let bound = output.lines().find_map(|line| line.strip_prefix("Lower bound:")?.trim().parse().ok());
            Some(bound.unwrap_or(f64::NEG_INFINITY))
        }
        _ => return Some(Solved::Unknown),
    };
    let mut columns = vec![None; program.columns.len()];
    for (name, value) in output.lines().filter_map(|line| line.strip_prefix('c')?.split_once(',')) {
        let column: usize = name.parse().ok()?;
        let whole = value.trim().parse::<f64>().ok()?.round() as i128;
        *columns.get_mut(column)? = Some(whole.clamp(0, program.columns[column]));
    }
    Some(Solved::Found { columns: columns.into_iter().collect::<Option<_>>()?, bound })
}
