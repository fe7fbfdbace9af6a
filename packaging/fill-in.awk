# Reads the help, then copies a template with each @NAME@ replaced.

function add(name, text) { parts[name] = parts[name] text }

function roff(text) { gsub(/-/, "\\-", text); return text }

function zsh_text(text) {
    gsub(/\[|\]|:/, "\\\\&", text)
    gsub(/'/, "'\\''", text)
    return text
}

function value_kind(value) {
    if (value ~ /^PID/) return "pid"
    if (value ~ /^(FILE|OUT)/) return "file"
    if (value == "PATH") return "cgroup"
    return value ~ /^[a-z]/ ? "choice" : "other"
}

function add_bash(names, value, kind, choices) {
    gsub(/ /, " | ", names)
    if (kind == "choice") add("BASH_VALUES", "    " names ") words='" choices "' ;;\n")
    else if (value != "") add("BASH_VALUES", "    " names ") kind=" kind " ;;\n")
}

function add_zsh(name, value, kind, choices, help,    action) {
    if (kind == "pid") action = "_pids"
    if (kind == "file") action = "_files"
    if (kind == "cgroup") action = "_directories"
    if (kind == "choice") action = "(" choices ")"
    if (value != "") name = name (name ~ /^--/ ? "=" : "+")
    add("ZSH_OPTIONS", "    '*" name "[" zsh_text(help) "]")
    add("ZSH_OPTIONS", (value == "" ? "" : ":" zsh_text(value) ":" action) "'\n")
}

function add_option(letter, name, value, help,    kind, choices) {
    kind = value_kind(value)
    choices = value
    gsub(/\|/, " ", choices)
    add("OPTIONS", (parts["OPTIONS"] == "" ? "" : " ") name)
    add("MAN_OPTIONS", ".TP\n\\fB" roff((letter == "" ? "" : letter ", ") name) "\\fR")
    add("MAN_OPTIONS", (value == "" ? "" : " \\fI" value "\\fR") "\n" roff(help) "\n")
    add_bash((letter == "" ? "" : letter " ") name, value, kind, choices)
    add_zsh(name, value, kind, choices, help)
    if (letter != "") add_zsh(letter, value, kind, choices, help)
}

# A value follows its option after one space; without one, the help follows after more.
function read_option(line,    letter, name, value) {
    if (match(line, /^ +-[A-Za-z],/)) letter = substr(line, RLENGTH - 2, 2)
    match(line, /--[a-z-]+/)
    name = substr(line, RSTART, RLENGTH)
    line = substr(line, RSTART + RLENGTH)
    if (match(line, /^ [^ ]+/)) value = substr(line, 2, RLENGTH - 1)
    line = substr(line, length(value) + 2)
    sub(/^ +/, "", line)
    add_option(letter, name, value, line)
}

function read_usage(line,    words) {
    line = substr(line, index(line, "memwatch"))
    sub(/  .*/, "", line)
    add("MAN_SYNOPSIS", roff(line) "\n")
    split(line, words, " ")
    if (words[2] ~ /^[a-z]+$/) add("COMMANDS", (parts["COMMANDS"] == "" ? "" : " ") words[2])
}

BEGIN { parts["VERSION"] = ENVIRON["VERSION"] }

NR == FNR {
    if (/^(Usage:)? +(sudo +)?memwatch /) read_usage($0)
    else if (/^ +(-[A-Za-z], )?--[a-z]/) read_option($0)
    next
}

{
    while (match($0, /@[A-Z_]+@/)) {
        text = parts[substr($0, RSTART + 1, RLENGTH - 2)]
        before = substr($0, 1, RSTART - 1)
        after = substr($0, RSTART + RLENGTH)
        sub(/\n$/, "", text)
        $0 = before text after
    }
    print
}
