# Stand-ins for the commands that would build, download or never end. Each checks what it can.

# Every target must exist. The tests are what these targets run.
make() { command make --dry-run --directory "$CHECKOUT" "$@" >/dev/null; }

# Real installs are tested with the packaging.
pip() { python "$PYTHONPATH/installable.py" "$@"; }

erpl() {
    if [[ $1 == simulate && $* != *--control* ]]; then
        command erpl "$@" --control </dev/null
    else
        command erpl "$@"
    fi
}
