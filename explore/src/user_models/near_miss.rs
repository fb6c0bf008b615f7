//! Whether one name looks like a slip of the hand for another.

/// Shorter names differ by one letter all the time.
const MIN_LETTERS: usize = 4;
/// From this length on, one letter more or less is seldom another word.
const MIN_LETTERS_OF_A_CLOSE_MISS: usize = 5;

/// How sure it is that two different names were meant to be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// They may well be two words, as `item` and `items` or `date` and `data` are.
    Slight,
    /// They differ in case or separators, or by a letter that is lost, added, wrong or swapped.
    Close,
}

fn folded(name: &str) -> String {
    name.chars().filter(|part| !"_- ".contains(*part)).flat_map(char::to_lowercase).collect()
}

/// `None` for equal names, and for those that count something, as `step1` and `optionB` do.
pub(crate) fn likeness(one: &str, other: &str) -> Option<Likeness> {
    if one == other || one.len().abs_diff(other.len()) > MIN_LETTERS {
        return None;
    }
    let mut names = [one, other].map(|name| Vec::from_iter(name.chars()));
    names.sort_by_key(Vec::len);
    let [short, long] = names;
    if long.len() < MIN_LETTERS {
        return None;
    } else if folded(one) == folded(other) {
        return Some(Likeness::Close);
    }
    let before = short.iter().zip(&long).take_while(|(a, b)| a == b).count();
    let ends = short[before..].iter().rev().zip(long.iter().rev());
    let after = ends.take_while(|(a, b)| a == b).count();
    let is_inside = before > 0 && after > 0;
    let is_close = match (&short[before..short.len() - after], &long[before..long.len() - after]) {
        ([a, b], [c, d]) if (a, b) == (d, c) && a.is_alphabetic() && b.is_alphabetic() => true,
        ([], [extra]) if extra.is_lowercase() => is_inside || before > 0 && !"sr".contains(*extra),
        ([], [extra]) if extra.is_uppercase() && is_inside => true,
        ([a], [b]) if a.is_lowercase() && b.is_lowercase() && before > 0 => {
            long[before - 1].is_alphabetic().then_some(())?;
            is_inside && long.len() > MIN_LETTERS_OF_A_CLOSE_MISS
        }
        _ => return None,
    };
    let is_sure = is_close && long.len() >= MIN_LETTERS_OF_A_CLOSE_MISS;
    Some(if is_sure { Likeness::Close } else { Likeness::Slight })
}

/// Whether two names differ by a letter inside them or by swapping their last two, and not only in
/// case or separators. Such names are seldom both meant, while `order_id` and `orderId` may belong to
/// two systems.
pub(crate) fn is_slip(one: &str, other: &str) -> bool {
    let last_two = |name: &str| (name.chars().nth_back(1), name.chars().next_back());
    let ((a, b), (c, d)) = (last_two(one), last_two(other));
    one.chars().next() == other.chars().next()
        && (b == d || (a, b) == (d, c))
        && likeness(one, other).is_some()
        && folded(one) != folded(other)
}

/// Whether two names differ only in the case of their letters.
pub(crate) fn differs_in_case(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other) && likeness(one, other).is_some()
}

/// The candidate that is most like the name, if any is.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(Likeness, &'a str)> {
    candidates.into_iter().filter_map(|it| Some((likeness(name, it)?, it))).max()
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Close, Slight};
    use super::likeness;

    #[test]
    fn slips_are_close_and_other_words_are_not() {
        for (one, other, expected) in [
            ("aproval", "approval", Some(Close)),
            ("chidl", "child", Some(Close)),
            ("order_id", "orderId", Some(Close)),
            ("approve", "approved", Some(Close)),
            ("custumer", "customer", Some(Close)),
            ("item", "items", Some(Slight)),
            ("date", "data", Some(Slight)),
            ("price", "prize", Some(Slight)),
            ("approved", "approver", Some(Slight)),
            ("order", "border", Some(Slight)),
            ("sender", "gender", None),
            ("step1", "step2", None),
            ("optionA", "optionB", None),
            ("check-a-result", "check-b-result", None),
            ("valid", "invalid", None),
            ("n", "N", None),
        ] {
            assert_eq!(likeness(one, other), expected, "{one} {other}");
            assert_eq!(likeness(other, one), expected, "{other} {one}");
        }
    }
}
