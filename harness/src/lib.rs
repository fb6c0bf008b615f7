//! Finds bugs in event-sourced workflow engines: checks, runner, shrinker and corpus.
