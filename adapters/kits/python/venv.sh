# shellcheck shell=bash
# What the `run` script of a Python adapter needs. Source this file.

# Installs requirements.txt into .venv, both in the working folder, unless that has been done.
install_once() (
    # Several workers start at once; one installs and the others wait.
    exec 9<requirements.txt
    flock 9
    ! cmp -s requirements.txt .venv/installed || return 0
    python3 -m venv --clear .venv >&2
    .venv/bin/pip install --quiet --disable-pip-version-check --requirement requirements.txt </dev/null >&2
    cp requirements.txt .venv/installed
)
