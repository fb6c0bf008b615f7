//! Functions that turn one type into another. Those for dates and durations are in `time`.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Builtin, Call};
use crate::Value;
use crate::feel::Number;
use crate::feel::datum::Datum;

pub(super) const ALL: &[Builtin] = &[
    ("string(from)", |call| match call.any(0)? {
        same @ (Datum::Null | Datum::String(_)) => Some(same.clone()),
        other => Some(other.to_string().into()),
    }),
    ("number(from, grouping separator?, decimal separator?)", number),
    ("to json(value)", |call| Some(call.any(0)?.to_value().to_string().into())),
    ("from json(value)", |call| Some((&serde_json::from_str::<Value>(call.text(0)?).ok()?).into())),
    ("to base64(value)", |call| Some(BASE64_STANDARD.encode(call.text(0)?).into())),
    ("from base64(value)", |call| {
        String::from_utf8(BASE64_STANDARD.decode(call.text(0)?).ok()?).ok().map(Datum::from)
    }),
];

fn number<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let mut text = call.text(0)?.to_owned();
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
