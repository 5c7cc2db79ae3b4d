# Every script of the suite starts with this file, so that no failed command goes unseen.

set -Eeuo pipefail
shopt -s inherit_errexit

# Adds a line to the file $FAILURES. `Sandbox` fails a script that leaves any line there.
note_failure() {
    echo "$1" >> "${FAILURES:-/dev/stderr}"
}

# Notes which command failed, unless the script has said `set +e`. Subshells inherit the trap, so
# it also sees what `set -e` misses: a failure in `<(...)`, or in a `$(...)` that is an argument.
on_error() {
    local line=$1 status=$2 pipe_statuses=$3 command=$4
    if [[ $pipe_statuses = *' '* ]]; then
        command="a pipe with statuses $pipe_statuses that ends in $command"
    fi
    if [[ $- = *e* ]]; then
        note_failure "${BASH_SOURCE[1]:-script}, line $line: status $status at: $command"
    fi
}
trap 'on_error $LINENO $? "${PIPESTATUS[*]}" "$BASH_COMMAND"' ERR

# Ends the script with a message, and with a status that no test expects.
give_up() {
    note_failure "$1"
    exit 99
}

# Runs a command that must not succeed. It must exist, since a mistyped name would prove nothing.
fails() {
    local fails_status=0
    "$@" || fails_status=$?
    if ((fails_status == 0 || fails_status == 127)); then
        give_up "should have run and failed: $*"
    fi
}

# Runs two commands, each given as one quoted word. Both must succeed and print the same bytes.
# They must print something, because two decoders that find nothing would otherwise agree.
same_output() {
    local first_digest second_digest
    first_digest=$(eval "$1" | sha256sum) || give_up "failed: $1"
    second_digest=$(eval "$2" | sha256sum) || give_up "failed: $2"
    if [[ $first_digest != "$second_digest" ]]; then
        give_up "these print different bytes: '$1' and '$2'"
    fi
    if [[ $first_digest = "$(sha256sum < /dev/null)" ]]; then
        give_up "these print nothing: '$1' and '$2'"
    fi
}
