# Turns a Cargo.lock into crate/2 and depends_on/2 facts. Give it the file twice.
# As in the file itself, a crate's name carries its version only where there are several.
BEGIN { FS = "\"" }

FNR == NR {
    if (/^name = /) versions[$2]++
    next
}

/^name = / { name = $2 }

/^version = "/ {
    crate = versions[name] > 1 ? name " " $2 : name
    printf "crate('%s', '%s').\n", crate, $2
}

/^ "/ { edges = edges sprintf("depends_on('%s', '%s').\n", crate, $2) }

END { printf "%s", edges }
