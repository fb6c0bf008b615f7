//! Two releases are compared in the fields that both have, at any depth.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twinrun_core::system::{EventSourced, Rejection, System};

use super::{assert_passes, search};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Fleet<B> {
    bikes: BTreeMap<u64, B>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct OldBike {
    rides: u32,
}

/// It has gained a field, and counts each ride as `STEP`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct NewBike<const STEP: u32> {
    rides: u32,
    colour: Option<String>,
}

trait Bike:
    Clone + std::fmt::Debug + Default + PartialEq + Serialize + DeserializeOwned + 'static
{
    fn ride(&mut self);
}

impl Bike for OldBike {
    fn ride(&mut self) {
        self.rides += 1;
    }
}

impl<const STEP: u32> Bike for NewBike<STEP> {
    fn ride(&mut self) {
        self.rides += STEP;
    }
}

/// The two commands call a bike's id by different names.
#[derive(Clone, Debug, Serialize, Deserialize, proptest_derive::Arbitrary)]
enum Command {
    Add { id: u64 },
    Ride { bike_id: u64 },
}

impl<B: Bike> EventSourced for Fleet<B> {
    type Command = Command;
    type Event = Command;

    fn process(&mut self, command: Command) -> Result<Vec<Command>, Rejection> {
        match command {
            Command::Ride { bike_id } if !self.bikes.contains_key(&bike_id) => {
                Err("no bike".into())
            }
            _ => Ok(vec![command]),
        }
    }

    fn apply(&mut self, event: Command) {
        match event {
            Command::Add { id } => drop(self.bikes.entry(id).or_default()),
            Command::Ride { bike_id } => self.bikes.entry(bike_id).or_default().ride(),
        }
    }
}

#[test]
fn a_new_field_inside_a_map_is_no_difference() {
    assert_passes(&search(
        &System::<Fleet<NewBike<1>>>::new().upgrading_from::<Fleet<OldBike>>(),
        1,
        500,
    ));
}

#[test]
fn a_changed_field_beside_it_is() {
    let system = System::<Fleet<NewBike<2>>>::new().upgrading_from::<Fleet<OldBike>>();
    let found = &search(&system, 1, 200).failures[0];
    assert_eq!(found.signature.to_string(), "upgrade/bikes/Add+Ride+earlier-release");
    assert_eq!(Vec::from_iter(&found.differs_in), ["bikes.rides"]);
}
