//! Answers the questions of `tools/ask_zeebe` on standard input, one JSON object a line.

mod answer;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in std::io::stdin().lines() {
        println!("{}", answer::answer(&serde_json::from_str(&line?)?));
    }
    Ok(())
}
