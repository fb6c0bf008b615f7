//! `twinrun generate`.

use std::path::PathBuf;

use rayon::prelude::*;
use twinrun::Error;
use twinrun_core::corpus::{Header, Origin, Stored};
use twinrun_core::search::CaseKind;
use twinrun_generators::{Feature, Features, Guide, Options, Restrictions};

use crate::search_options::{Guidance, seed_or_new};
use crate::{Outcome, output};

/// Write generated cases: BPMN files that open in a modeler, and their steps
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun generate --count 10 --out cases
  twinrun generate --seed 7 --first 212 --count 1 --out cases    case 212 of `run --seed 7`")]
pub struct Args {
    /// How many cases to write
    #[arg(long, value_name = "N")]
    count: u32,
    /// The folder that gets a folder for each case
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The seed of the cases [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The number of the first case
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = 1..i64::MAX)]
    first: i64,
    /// Keep these features out of the cases
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = crate::run::parse_feature)]
    without: Vec<Feature>,
    #[command(flatten)]
    guidance: Guidance,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let seed = seed_or_new(args.seed);
    let features = args.without.iter().copied().fold(Features::all(), Features::without);
    let candidates = args.guidance.candidates.unwrap_or(Guide::USUAL_CANDIDATES);
    let guide = Guide::new(seed, Options { features }, Restrictions::NONE, candidates);
    let write = |offset: u32| {
        let number = args.first.unsigned_abs() + u64::from(offset);
        let case = guide.case(number);
        let origin = Some(Origin { seed, number, size: case.size() });
        let folder = args.out.join(format!("seed-{seed}-case-{number:04}"));
        Stored { header: Header { origin, ..Header::default() }, case }.write(&folder)
    };
    let folders = (0..args.count).into_par_iter().map(write).collect::<Result<Vec<_>, Error>>()?;
    if json {
        output::print_json(
            &serde_json::json!({ "seed": seed, "cases": folders.len(), "folders": folders }),
        )?;
    } else {
        let (cases, out) =
            (output::count(args.count.into(), "case"), output::quote_path(&args.out));
        output::print(&format!(
            "wrote {cases} of seed {seed}; run them with `twinrun repro {out}/*`\n"
        ))?;
    }
    Ok(Outcome::Clean)
}
