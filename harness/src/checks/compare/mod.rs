//! What the recovery checks share: comparing states, transcripts and logs, and saying how they differ.

mod rows;
mod states;
mod transcripts;
mod twin;

pub(crate) use rows::difference;
pub(crate) use states::log_of;
pub(super) use states::{Replica, Witness};
pub(super) use transcripts::{Divergence, changes};
pub(super) use twin::Twin;

/// The most characters of one line of evidence.
const LINE_CHARACTERS: usize = 110;

/// Two labelled lines. Where they are long, each shows the part in which they first differ.
pub(super) fn side_by_side(labels: [&str; 2], texts: [&str; 2]) -> [String; 2] {
    let width = labels.map(str::len).into_iter().fold(0, usize::max);
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let is_long = texts.iter().any(|text| text.chars().count() > LINE_CHARACTERS);
    let skipped = if is_long { shared.saturating_sub(LINE_CHARACTERS / 2) } else { 0 };
    [0, 1].map(|side| {
        let mut rest = texts[side].chars().skip(skipped);
        let shown: String = rest.by_ref().take(LINE_CHARACTERS).collect();
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let (before, after) = (dots(skipped > 0), dots(rest.next().is_some()));
        format!("  {:width$}   {before}{shown}{after}", labels[side])
    })
}
