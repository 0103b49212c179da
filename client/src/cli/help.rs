//! `plkb --help`, with the commands grouped by job.

use clap::Command;

const GROUPS: [(&str, &str); 8] = [
    ("Start", "init setup brief ui repl"),
    ("Store facts and rules", "assert retract transact load source import reset"),
    ("Ask", "query why graph watch interview list schema ask"),
    ("Check a project", "audit test check"),
    ("Plan and prove", "optimize prove model run rules"),
    ("Look back and repair", "log undo restore rename"),
    ("Remember, without Prolog", "remember recall hydrate reflect tabulate forget constrain worlds export"),
    ("Run plkb", "status doctor stop call completions"),
];

/// Clap has headings for flags, but not for commands.
pub fn grouped(program: Command) -> Command {
    let styles = program.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut listing = String::new();
    for (job, names) in GROUPS {
        listing += &format!("{heading}{job}:{heading:#}\n");
        for command in names.split(' ').filter_map(|name| program.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            listing += &format!("  {literal}{:<11}{literal:#}  {about}\n", command.get_name());
        }
        listing += "\n";
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    program.help_template(template)
}
