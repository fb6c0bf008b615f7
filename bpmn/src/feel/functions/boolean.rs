//! Functions on truth and null.

use super::{Builtin, Call};
use crate::feel::EvaluationError;
use crate::feel::datum::Datum;

pub(super) const ALL: &[Builtin] = &[
    ("not(negand)", |call| Some((!call.any(0)?.as_bool()?).into())),
    ("is defined(value)", |call| Some((!call.any(0)?.is_null()).into())),
    ("get or else(value, default)", |call| {
        call.arguments.iter().find(|one| !one.is_null()).cloned()
    }),
    ("assert(value, condition, cause?)", assert),
    // Its other arguments only describe the value to a language model.
    ("fromAi(value, description?, type?, schema?, options?)", |call| call.any(0).cloned()),
];

fn assert<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    if call.any(1)?.as_bool() != Some(true) {
        call.failure = Some(EvaluationError(call.text(2).unwrap_or("an assertion failed").into()));
    }
    call.any(0).cloned()
}
