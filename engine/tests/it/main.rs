//! Tests of the engine through its public API.

mod background;
mod commands;
mod elements;
mod recovery;
mod stores;

use twinrun_engine::state::State;

fn row_count(state: &State, family: &str) -> usize {
    state.families().find(|it| it.name == family).expect(family).row_count()
}
