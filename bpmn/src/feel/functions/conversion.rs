//! Functions that turn one type into another. Those for dates and durations are in `time`.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Builtin, Call};
use crate::Value;
use crate::feel::datum::Datum;
use crate::feel::{Number, Temporal};

/// Like Java's decoder, it needs no padding.
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) const ALL: &[Builtin] = &[
    ("string(from)", |call| match call.any(0)? {
        same @ (Datum::Null | Datum::String(_)) => Some(same.clone()),
        other => Some(other.to_string().into()),
    }),
    ("number(from, grouping separator?, decimal separator?)", number),
    ("to json(value)", |call| {
        Some(call.any(0)?.to_value_with(Temporal::in_json).to_string().into())
    }),
    ("from json(json)", |call| Some((&serde_json::from_str::<Value>(call.text(0)?).ok()?).into())),
    ("to base64(value)", |call| Some(BASE64_STANDARD.encode(call.text(0)?).into())),
    ("from base64(value)", |call| {
        Some(String::from_utf8_lossy(&LENIENT_BASE64.decode(call.text(0)?).ok()?).as_ref().into())
    }),
];

fn number<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let mut text = call.text(0)?.to_owned();
    // One of two separators may be null.
    let separators = &call.arguments[1..];
    let null_count = separators.iter().filter(|it| it.is_null()).count();
    let text_count = separators.iter().filter_map(Datum::as_text).count();
    (text_count + null_count == separators.len() && null_count <= text_count).then_some(())?;
    if let Some(grouping) = call.text(1) {
        matches!(grouping, " " | "," | "." if call.text(2) != Some(grouping)).then_some(())?;
        text = text.replace(grouping, "");
    }
    if let Some(point) = call.text(2) {
        matches!(point, "," | ".").then_some(())?;
        text = text.replace(point, ".");
    }
    Number::parse(&text).map(Datum::from)
}
