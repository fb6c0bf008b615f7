//! What a new leader does about the uncommitted batches that were lost with the old one.

use twinrun_core::diff::side_by_side;
use twinrun_engine::log::Batch;
use twinrun_engine::{Leader, Position};

use super::explain;
use crate::{Failure, Halt};

const CHECK: &str = "failover";

/// Sends the lost commands again, as their senders would for want of an answer. They keep their
/// order and their times, so the crash decides no race, and the same batches must come of them.
pub(super) fn write_again(
    successor: &mut Leader,
    committed: Position,
    lost: &[Batch],
) -> Result<(), Halt> {
    if successor.position() != committed {
        let headline = "after uncommitted batches are lost, the new leader is not at the log's end";
        let positions = [committed, successor.position()].map(|it| format!("position {it}"));
        let details = side_by_side(["log", "new leader"], [&positions[0], &positions[1]]);
        return Err(Failure::new(CHECK, "log-end", headline).with_details(details).into());
    }
    for (index, batch) in lost.iter().enumerate() {
        successor.redo(batch)?;
        let again = successor.uncommitted().get(index);
        if again != Some(batch) {
            let (old, new) = (explain::batch(batch), again.map(explain::batch).unwrap_or_default());
            let shared = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
            let records = [&old, &new].map(|it| it.get(shared).map_or("nothing", String::as_str));
            let headline = "the new leader makes other batches of the commands that were lost";
            let details = side_by_side(["old leader", "new leader"], records);
            return Err(Failure::new(CHECK, "lost-tail", headline).with_details(details).into());
        }
    }
    Ok(())
}
