//! A text that a regular expression matches.

use regex_syntax::hir::{Class, Hir, HirKind};

/// A pattern that needs a longer text gets none.
const MAX_BYTES: usize = 10_000;

/// A short example. Its caller evaluates it, so a pattern that FEEL reads otherwise does no harm.
pub(super) fn example(pattern: &str) -> Option<String> {
    let mut text = String::new();
    write_example(&regex_syntax::parse(pattern).ok()?, &mut text)?;
    Some(text)
}

fn write_example(pattern: &Hir, text: &mut String) -> Option<()> {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = || class.ranges().iter().map(|range| range.start()..=range.end());
            let readable =
                ['a', 'A', '1'].into_iter().find(|it| ranges().any(|range| range.contains(it)));
            text.push(readable.or_else(|| Some(*ranges().next()?.start()))?);
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repetition) => {
            let mut once = String::new();
            write_example(&repetition.sub, &mut once)?;
            (once.len().saturating_mul(repetition.min as usize) <= MAX_BYTES).then_some(())?;
            text.push_str(&once.repeat(repetition.min as usize));
        }
        HirKind::Capture(capture) => write_example(&capture.sub, text)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write_example(part, text))?,
        HirKind::Alternation(parts) => write_example(parts.first()?, text)?,
    }
    (text.len() <= MAX_BYTES).then_some(())
}
