//! The plot of cost against size, as SVG.

use std::time::Duration;

const LEFT: f64 = 60.0;
const RIGHT: f64 = 560.0;
const TOP: f64 = 45.0;
const BOTTOM: f64 = 290.0;
const COLOURS: [&str; 3] = ["#0072b2", "#009e73", "#d55e00"];

/// A line for each named series of times. The sizes are evenly spaced, so they should grow by a fixed factor.
pub fn svg(sizes: &[usize], lines: &[(&str, Vec<Duration>)]) -> String {
    let millis = |time: &Duration| time.as_secs_f64() * 1e3;
    let highest = lines.iter().flat_map(|(_, times)| times).map(millis).fold(0.0, f64::max);
    let magnitude = 10_f64.powf((highest / 5.0).log10().floor());
    let step =
        magnitude * [1.0, 2.0, 5.0].into_iter().find(|factor| 5.0 * factor * magnitude >= highest).unwrap_or(10.0);
    let steps = (highest / step).ceil();
    let x = |place: usize| LEFT + (RIGHT - LEFT) * place as f64 / (sizes.len() - 1) as f64;
    let y = |value: f64| BOTTOM - (BOTTOM - TOP) * value / (steps * step);

    let mut parts = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 340" font-family="sans-serif" font-size="13">"#
            .into(),
        r#"<rect width="600" height="340" fill="white"/>"#.into(),
        label(LEFT - 45.0, 22.0, "start", "black", "Median time of a call through MCP, in ms"),
        label((LEFT + RIGHT) / 2.0, BOTTOM + 40.0, "middle", "black", "facts in the knowledge base"),
    ];
    for value in (0..=steps as u32).map(|line| f64::from(line) * step) {
        parts.push(format!(r##"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="#ddd"/>"##, y(value)));
        parts.push(label(LEFT - 10.0, y(value) + 4.0, "end", "black", &(value as f32).to_string()));
    }
    for (place, size) in sizes.iter().enumerate() {
        parts.push(label(x(place), BOTTOM + 20.0, "middle", "black", &size.to_string()));
    }
    for (number, ((name, times), colour)) in lines.iter().zip(COLOURS).enumerate() {
        let points: Vec<_> = times.iter().enumerate().map(|(place, time)| (x(place), y(millis(time)))).collect();
        let path: String = points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        parts.push(format!(r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>"#));
        parts.extend(points.iter().map(|(x, y)| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{colour}"/>"#)));
        parts.push(label(RIGHT - 60.0 * (lines.len() - 1 - number) as f64, 22.0, "end", colour, name));
    }
    parts.join("\n") + "\n</svg>\n"
}

fn label(x: f64, y: f64, anchor: &str, colour: &str, text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{text}</text>"#)
}
