//! `for`, `some` and `every`.

use super::{Evaluated, Evaluator, Frame};
use crate::Text;
use crate::feel::{Datum, LoopKind, Number, Syntax, operators};

impl<'s> Evaluator<'s> {
    pub(super) fn count(&mut self, ends: &'s [Syntax; 2]) -> Evaluated<Datum<'s>> {
        let mut number = |end| Ok(self.evaluate(end)?.as_number());
        let Some((from, to)) = number(&ends[0])?.zip(number(&ends[1])?) else {
            return Ok(Datum::Null);
        };
        let distance = to.minus(from).and_then(Number::truncated).unwrap_or(i64::MAX);
        self.spend(distance.unsigned_abs())?;
        let steps = (0..=distance.abs()).map(|step| step * distance.signum());
        Ok(steps.map(|step| from.plus(step.into()).into()).collect())
    }

    pub(super) fn repeat(
        &mut self,
        kind: LoopKind,
        lists: &'s [(Text, Syntax)],
        body: &'s Syntax,
    ) -> Evaluated<Datum<'s>> {
        let sources = lists.iter().map(|(_, list)| Ok(self.evaluate(list)?.as_list().cloned()));
        let Some(sources) = sources.collect::<Evaluated<Option<Vec<_>>>>()? else {
            return Ok(Datum::Null);
        };
        let needs_partial = kind == LoopKind::For && body.mentions(Syntax::PARTIAL);
        let outer_frame_count = self.frames.len();
        let mut results = Vec::new();
        // An odometer: one open list a name, of which the last turns fastest.
        let mut open = Vec::new();
        loop {
            self.spend(1)?;
            if let Some(list) = sources.get(open.len()) {
                open.push(list.iter());
            } else if needs_partial {
                self.spend(results.len() as u64)?;
                let partial = Frame::One(Syntax::PARTIAL, results.iter().cloned().collect());
                results.push(self.within(partial, body)?);
            } else {
                results.push(self.evaluate(body)?);
            }
            let decisive = kind == LoopKind::Some;
            if kind != LoopKind::For && results.last().and_then(Datum::as_bool) == Some(decisive) {
                self.frames.truncate(outer_frame_count);
                break;
            }
            let item = loop {
                match open.last_mut().map(Iterator::next) {
                    Some(None) => drop(open.pop()),
                    next => break next.flatten(),
                }
            };
            self.frames.truncate(outer_frame_count + open.len().saturating_sub(1));
            let Some(item) = item else { break };
            self.frames.push(Frame::One(&lists[open.len() - 1].0, item));
        }
        let answers = results.iter().map(Datum::as_bool);
        Ok(match kind {
            LoopKind::For => results.into(),
            _ => operators::decide(kind == LoopKind::Some, answers).into(),
        })
    }
}
