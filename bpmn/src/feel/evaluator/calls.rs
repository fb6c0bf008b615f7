//! Makes functions and calls them.

use super::{Evaluated, Evaluator, Frame};
use crate::Text;
use crate::feel::{Body, Datum, Entries, EvaluationError, Function, Syntax, functions};

impl<'s> Evaluator<'s> {
    pub(super) fn close_over(
        &self,
        parameters: &'s [Text],
        body: &'s Syntax,
    ) -> Evaluated<Datum<'s>> {
        Ok(Function { parameters, body: Body::Syntax(body), captured: self.capture(body)? }.into())
    }

    /// The present values of the names in a function's body.
    pub(crate) fn capture(&self, body: &'s Syntax) -> Evaluated<Entries<'s>> {
        let mut captured = Entries::new();
        let mut pending = vec![body];
        while let Some(syntax) = pending.pop() {
            self.spend(1)?;
            if let Syntax::Name(name) = syntax {
                captured.extend(self.look_up(name).map(|value| (name.clone(), value)));
            }
            syntax.for_each_child(&mut |child| pending.push(child));
        }
        Ok(captured)
    }

    pub(super) fn call(
        &mut self,
        function: &'s Syntax,
        arguments: &'s [(Option<Text>, Syntax)],
    ) -> Evaluated<Datum<'s>> {
        let names: Vec<_> = arguments.iter().filter_map(|(name, _)| name.as_deref()).collect();
        let own = match function {
            Syntax::Name(name) => self.look_up_local(name),
            _ => Some(self.evaluate(function)?),
        };
        match (own, function) {
            (Some(Datum::Function(own)), _) => {
                let parameters: Vec<_> = own.content.parameters.iter().map(Text::as_str).collect();
                let values = self.arguments(arguments)?;
                match values.and_then(|values| functions::arrange(&parameters, &names, values)) {
                    Some(arranged) => self.invoke(&own.content, arranged),
                    None => Ok(Datum::Null),
                }
            }
            (_, Syntax::Name(name))
                if let Some(overload) = functions::find(name, arguments.len(), &names) =>
            {
                match self.arguments(arguments)? {
                    Some(values) => functions::call(self, name, overload, &names, values),
                    None => Ok(Datum::Null),
                }
            }
            (_, Syntax::Name(_)) => Ok(Datum::Null),
            _ => Err(EvaluationError("it calls an entry that is not a function".into())),
        }
    }

    fn arguments(
        &mut self,
        arguments: &'s [(Option<Text>, Syntax)],
    ) -> Evaluated<Option<Vec<Datum<'s>>>> {
        let mut values = Vec::with_capacity(arguments.len());
        for (_, argument) in arguments {
            values.push(match self.evaluate(argument)? {
                // Strings can be tested against a range, but make none that a function takes.
                Datum::Range(range) if range.content.ends[0].as_text().is_some() => {
                    return Ok(None);
                }
                value => value,
            });
        }
        Ok(Some(values))
    }

    pub(in crate::feel) fn invoke(
        &mut self,
        function: &Function<'s>,
        arguments: Vec<Datum<'s>>,
    ) -> Evaluated<Datum<'s>> {
        if arguments.len() != function.parameters.len() {
            return Ok(Datum::Null);
        }
        self.spend(function.captured.len() as u64)?;
        let mut bound = function.captured.clone();
        bound.extend(function.parameters.iter().cloned().zip(arguments));
        // A function sees the names that were bound where it was made, not those of its caller.
        let callers_frames = std::mem::take(&mut self.frames);
        let result = match function.body {
            Body::Syntax(body) => self.within(Frame::Many(bound), body),
            Body::Foreign(body) => {
                Ok(self.scoped(bound, |evaluator| body.evaluate(evaluator)).unwrap_or_default())
            }
        };
        self.frames = callers_frames;
        result
    }
}
