//! Gateways, and the forks and merges that need none.

use super::script::{Step, complete, create, publish, resolve, set};
use super::scripts;

scripts! {
    an_exclusive_gateway_takes_the_last_true_flow: r#"<startEvent id="start"/>
        <exclusiveGateway id="choice"/><endEvent id="small"/><endEvent id="large"/>
        start -> choice -> small if n > 1
        choice -> large if n > 2"#,
        [create(""), set(r#""n": 0"#), resolve("choice"), set(r#""n": 3"#), resolve("choice")];

    a_parallel_join_counts_tokens_by_flow: r#"<startEvent id="start"/>
        <task id="extra"/><exclusiveGateway id="merge"/><parallelGateway id="join"/>
        jobs slow
        start -> merge -> join
        start -> extra -> merge
        start -> slow -> join"#,
        [create(""), complete("slow", "")];

    an_inclusive_join_fires_when_the_other_token_turns_away: r#"<startEvent id="start"/>
        <inclusiveGateway id="join"/><exclusiveGateway id="choice"/><endEvent id="away"/>
        jobs slow
        start -> join
        start -> slow -> choice -> join if false
        choice -> away if true"#,
        [create(""), complete("slow", "")];

    an_inclusive_join_fires_again_for_a_surplus_token: r#"<startEvent id="start"/>
        <task id="extra"/><exclusiveGateway id="merge"/><inclusiveGateway id="join"/>
        jobs slow
        start -> merge -> join
        start -> extra -> merge
        start -> slow -> join"#,
        [create(""), complete("slow", "")];

    an_event_based_gateway_takes_the_first_event: r#"<startEvent id="start"/>
        <eventBasedGateway id="race"/>
        <intermediateCatchEvent id="reply"><messageEventDefinition messageRef="m"/></intermediateCatchEvent>
        <intermediateCatchEvent id="late">
          <timerEventDefinition><timeDuration>PT1S</timeDuration></timerEventDefinition>
        </intermediateCatchEvent>
        start -> race -> reply
        race -> late"#,
        [create(""), publish(r#""answer": 1"#), Step::Advance(1000)];
}
