
# Where a goal or a clause starts, offer the knowledge base's predicates.
complete -c plkb -f -a '(plkb predicate-names 2>/dev/null)' \
    -n '__fish_seen_subcommand_from query why watch graph audit interview list log assert retract schema rename'
