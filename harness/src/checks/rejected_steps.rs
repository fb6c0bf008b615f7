//! Which rejected commands the check `rejection` can leave out.

use std::collections::BTreeSet;

use twinrun_generators::transcript::{Happening, RejectionType, Reply, TranscriptEntry};

/// The rejected commands that an idle engine took alone. One that raced took a turn from others,
/// so that leaving it out could rightly decide the race another way.
pub(super) fn omissible(transcript: &[TranscriptEntry]) -> BTreeSet<usize> {
    use Happening::{ErrorInjected, Idle, Sent};
    let mut steps = BTreeSet::new();
    let at = |index: Option<usize>| transcript.get(index?).map(|it| (it.step, &it.happening));
    for (index, TranscriptEntry { step, happening }) in transcript.iter().enumerate() {
        let Sent { reply: Some(Reply::Rejected(kind)), .. } = happening else { continue };
        let is_idle_at = |index, step| matches!(at(index), Some((it, Idle(_))) if it == step);
        let was_idle = index == 0 || is_idle_at(index.checked_sub(1), step.wrapping_sub(1));
        if !was_idle || !is_idle_at(Some(index + 1), *step) {
            continue;
        }
        // An injected error must go with its command, or it would strike the next. So would an
        // earlier one that it replaced.
        match (kind, at(index.checked_sub(2))) {
            (RejectionType::ProcessingError, Some((injection, ErrorInjected)))
                if is_idle_at(index.checked_sub(3), injection.wrapping_sub(1))
                    && !has_unspent_injection(&transcript[..index - 2]) =>
            {
                steps.extend([injection, *step]);
            }
            (RejectionType::ProcessingError, _) => {}
            _ => steps.extend([*step]),
        }
    }
    steps
}

/// Whether no command has been sent since the last injected error.
fn has_unspent_injection(transcript: &[TranscriptEntry]) -> bool {
    let newest_first = transcript.iter().rev().map(|entry| &entry.happening);
    let mut since_command = newest_first.take_while(|it| !matches!(it, Happening::Sent { .. }));
    since_command.any(|it| matches!(it, Happening::ErrorInjected))
}
