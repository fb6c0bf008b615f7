//! Turns defects on, and notes which have made a difference.

use super::Defect;
use crate::World;

impl World {
    /// From now on, goes wrong as Zeebe does in these ways, and takes steps in Zeebe's order.
    ///
    /// The two defects of inclusive joins have one cause, so they take effect only together.
    pub fn play_defects(&mut self, defects: impl IntoIterator<Item = Defect>) {
        self.defects = defects.into_iter().collect();
        self.has_zeebes_order = true;
    }

    /// The defects that have made this world differ from a sound engine's.
    pub fn defects_played(&self) -> Vec<Defect> {
        self.defects_played.get().iter().collect()
    }

    pub(crate) fn has_defect(&self, defect: Defect) -> bool {
        self.defects.contains(defect)
    }

    pub(crate) fn has_played(&self, defect: Defect) -> bool {
        self.defects_played.get().contains(defect)
    }

    /// Whether to go wrong in a way in which Zeebe does only sometimes.
    pub(crate) fn may_play(&mut self, defect: Defect) -> bool {
        self.has_defect(defect) && self.choose(2) == 1 && self.plays(defect)
    }

    /// Whether to go wrong in this way. Ask only where that makes a difference, as it is noted.
    pub(crate) fn plays(&self, defect: Defect) -> bool {
        self.note_played(defect);
        self.has_defect(defect)
    }

    /// Notes that a defect, if it is on, has made this world differ from a sound engine's.
    pub(crate) fn note_played(&self, defect: Defect) {
        self.defects_played.set(self.defects_played.get() | (self.defects & defect));
    }
}
