//! Cuts a text that is too long to show.

/// The first `max_characters` of a text, with `...` in the place of any more.
pub(crate) fn cut_after(mut text: String, max_characters: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(max_characters) {
        text.replace_range(end.., "...");
    }
    text
}
