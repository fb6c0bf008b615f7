//! `twinrun features`.

use console::style;
use serde_json::json;
use twinrun::Error;
use twinrun_generators::{Feature, Features};

use crate::{Outcome, output};

/// Explain the features that an engine declares, and that `--without` leaves out
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun features
  twinrun features two-tokens stuck-join")]
pub struct Args {
    /// The features to explain [default: all]
    #[arg(value_name = "FEATURE", value_parser = crate::run::parse_feature)]
    names: Vec<Feature>,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let all = Features::all().iter();
    let features = all.filter(|it| args.names.is_empty() || args.names.contains(it));
    if json {
        let entry = |it: Feature| {
            let needs: Vec<Vec<_>> = it.companions().map(Iterator::collect).collect();
            json!({"name": it, "generates": it.description(), "example": it.example(), "needs": needs})
        };
        output::print_json(&json!({"features": features.map(entry).collect::<Vec<_>>()}))?;
    } else {
        output::print(&features.map(paragraph).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Outcome::Clean)
}

fn paragraph(feature: Feature) -> String {
    let (name, description) = (style(feature).bold(), feature.description());
    let mut text = format!("{name}\n  {description}\n  example    {}\n", feature.example());
    let groups = feature.companions().map(|group| group.map(|it| it.to_string()));
    let groups: Vec<_> = groups.map(|group| group.collect::<Vec<_>>().join(" or ")).collect();
    if !groups.is_empty() {
        text.push_str(&format!("  goes with  {}\n", groups.join("; ")));
    }
    text
}
