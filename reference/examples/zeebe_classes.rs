//! Judges recorded runs of Zeebe, one on each line of the input, and counts their classes.
//!
//! It prints a line for each run that is not plainly allowed, and fails if one has no class.
//! `scripts/record-zeebe SEED COUNT` feeds it.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

use twinrun_reference::recording::{Class, Recording};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut counts = BTreeMap::<String, usize>::new();
    let mut is_all_classed = true;
    for line in std::io::stdin().lines() {
        let run: Recording = serde_json::from_str(&line?)?;
        let class = run.class_on_zeebe()?;
        *counts.entry(class.to_string()).or_default() += 1;
        is_all_classed &= !class.is_unexplained();
        match class {
            Class::Allowed => {}
            Class::Mismatch(mismatch) => println!("{}: mismatch {mismatch:?}", run.name),
            class => println!("{}: {class}", run.name),
        }
    }
    counts.iter().for_each(|(class, count)| println!("{count:7} {class}"));
    println!("{:7} in all", counts.values().sum::<usize>());
    Ok(if is_all_classed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
