package bugs;

import static bugs.BugTests.ENDED;
import static bugs.Models.*;

/** Flowable's bugs. Run {@code adapters/flowable/run --bugs [NAME]...}. */
final class Bugs {
  private static final FlowableClient ENGINE = new FlowableClient();
  private static final BugTests TESTS = new BugTests(ENGINE);

  private Bugs() {}

  public static void main(String[] names) {
    gateways();
    scopes();
    events();
    compensations();
    TESTS.run(names);
  }

  private static void gateways() {
    // A parallel join fires on two tokens of one flow, while its other flow has none.
    TESTS.add(
        "join-counts-tokens",
        "waiting at [b]",
        tasks("a twice")
            + userTasks("b c")
            + each("parallelGateway", "join")
            + flows("start a twice join c", "start twice", "start b join"));
    // Of two tokens that reach a parallel gateway with no outgoing flow, one stays for ever.
    TESTS.add(
        "gateway-keeps-token",
        ENDED,
        tasks("twice")
            + each("parallelGateway", "gateway")
            + flows("start twice gateway", "start twice"));
    // An inclusive gateway with one incoming flow lets only one of two tokens pass.
    TESTS.add(
        "inclusive-swallows-token",
        "waiting at [b, b]",
        tasks("a twice")
            + each("inclusiveGateway", "gateway")
            + userTasks("b")
            + flows("start a twice gateway b", "start twice"));
    // An inclusive gateway with one incoming flow holds a token back while another may follow it.
    TESTS.add(
        "inclusive-waits-needlessly",
        "waiting at [a, b]",
        tasks("twice")
            + each("inclusiveGateway", "gateway")
            + userTasks("a b")
            + flows("start a twice gateway b", "start twice"));
  }

  private static void scopes() {
    // A subprocess with a boundary event and an event subprocess does not end with its last path.
    TESTS.add(
        "scope-never-ends",
        ENDED,
        subProcess("sub", handler("handler", SIGNAL, ""))
            + boundary("event", "sub", PAID)
            + flows("start sub"));
    // An event subprocess does not end when its last path ends at a boundary event.
    TESTS.add(
        "handler-never-ends",
        ENDED,
        end("end", ERROR)
            + handler(
                "handler",
                ERROR,
                userTasks("a") + boundary("event", "a", PAID) + flows("handler-start a"))
            + flows("start end"),
        () -> ENGINE.publish("paid"));
    // A non-interrupting event subprocess ends with the first of its two paths.
    String paths = userTasks("b") + end("end", "") + flows("handler-start b", "handler-start end");
    TESTS.add(
        "handler-ends-early",
        "waiting at [a, b]",
        userTasks("a") + nonInterrupting(handler("handler", PAID, paths)) + flows("start a"),
        () -> ENGINE.publish("paid"));
    // Two tokens that reach a terminate end event together complete their subprocess twice.
    TESTS.add(
        "terminate-runs-twice",
        "waiting at [b]",
        subProcess("sub", end("end", TERMINATE) + flows("sub-start end", "sub-start end"))
            + userTasks("b")
            + flows("start sub b"));
    // A token goes on in a subprocess that another token has interrupted, and the engine throws.
    TESTS.add(
        "interrupted-token-throws",
        "waiting at [b]",
        subProcess("sub", end("end", ESCALATION) + flows("sub-start end", "sub-start end"))
            + boundary("event", "sub", ESCALATION)
            + userTasks("b")
            + flows("start sub", "event b"));
    // An interrupting event subprocess leaves the token at a join, so the instance never ends.
    TESTS.add(
        "interruption-keeps-join-token",
        ENDED,
        tasks("a")
            + boundary("event", "a", SENT)
            + each("parallelGateway", "join")
            + handler("handler", PAID, "")
            + flows("start a", "start join", "event join"),
        () -> ENGINE.publish("paid"));
    // A parallel loop ends with its first child, if its collection has become empty since it began.
    String marker =
        """
        <multiInstanceLoopCharacteristics><loopCardinality>${count}</loopCardinality>
        </multiInstanceLoopCharacteristics>
        """;
    TESTS.add(
        "loop-counts-again",
        "waiting at [a]",
        script("two", "count", "2")
            + element("userTask", "a", marker)
            + userTasks("b")
            + script("none", "count", "0")
            + flows("start two a", "two b none"),
        () -> ENGINE.complete("b"),
        () -> ENGINE.complete("a"));
  }

  private static void events() {
    // An event subprocess catches its own error, and starts again.
    TESTS.add(
        "handler-catches-itself",
        "waiting at [b]",
        subProcess(
                "sub",
                end("fail", ERROR)
                    + handler(
                        "handler",
                        ERROR,
                        userTasks("a") + end("again", ERROR) + flows("handler-start a again"))
                    + flows("sub-start fail"))
            + boundary("event", "sub", ERROR)
            + userTasks("b")
            + flows("start sub", "event b"),
        () -> ENGINE.complete("a"));
    // An event subprocess inside another never starts.
    String inner = handler("inner", SENT, userTasks("c") + flows("inner-start c"));
    TESTS.add(
        "nested-handler-never-starts",
        "waiting at [c]",
        userTasks("a")
            + handler("outer", PAID, userTasks("b") + inner + flows("outer-start b"))
            + flows("start a"),
        () -> ENGINE.publish("paid"),
        () -> ENGINE.publish("sent"));
    // An error throws, if an event subprocess that catches it has another inside it.
    String middle = handler("middle", ERROR, handler("inmost", ERROR, ""));
    TESTS.add(
        "nested-handler-throws",
        ENDED,
        end("fail", ERROR)
            + handler("outer", ERROR, end("again", ERROR) + middle + flows("outer-start again"))
            + flows("start fail"));
    // An interrupting event subprocess starts afresh each time that its condition is evaluated.
    String condition =
        "<conditionalEventDefinition><condition>${true}</condition></conditionalEventDefinition>";
    TESTS.add(
        "condition-restarts-handler",
        "waiting at [c]",
        userTasks("a")
            + handler("handler", condition, userTasks("b c") + flows("handler-start b c"))
            + flows("start a"),
        ENGINE::evaluateConditions,
        () -> ENGINE.complete("b"),
        ENGINE::evaluateConditions);
    // A condition starts the event subprocess of a subprocess that no token has reached.
    String later =
        subProcess(
            "later", handler("handler", condition, userTasks("b") + flows("handler-start b")));
    TESTS.add(
        "condition-starts-absent-handler",
        "waiting at [a]",
        subProcess("sub", userTasks("a") + later + flows("sub-start a later")) + flows("start sub"),
        ENGINE::evaluateConditions);
    // The path that throws an escalation goes on beside the event subprocess that interrupts it.
    TESTS.add(
        "escalation-does-not-interrupt",
        "waiting at [b]",
        throwing("throw", ESCALATION)
            + userTasks("a")
            + handler("handler", ESCALATION, userTasks("b") + flows("handler-start b"))
            + flows("start throw a"));
  }

  private static void compensations() {
    // A task with a compensation boundary event and another boundary event cannot start.
    TESTS.add(
        "compensation-beside-boundary",
        ENDED,
        flows("start a")
            + tasks("a")
            + compensation("a", tasks("undo"))
                .replace("<association", boundary("event", "a", PAID) + "<association"));
    // An instance does not end at a throw event that compensates a subprocess.
    TESTS.add(
        "compensation-never-ends",
        ENDED,
        subProcess("sub", tasks("a") + flows("sub-start a") + compensation("a", tasks("undo")))
            + throwing("throw", COMPENSATE)
            + flows("start sub throw"));
    // A compensation throw event completes while its handler still runs.
    TESTS.add(
        "compensation-does-not-wait",
        "waiting at [undo]",
        tasks("a")
            + userTasks("b")
            + throwing("throw", COMPENSATE)
            + flows("start a throw b")
            + compensation("a", userTasks("undo")));
    // A throw event in one child of a loop also compensates what the other child has done.
    TESTS.add(
        "compensation-crosses-children",
        "waiting at [b, undo]",
        element(
                "subProcess",
                "sub",
                loop(2, false)
                    + each("startEvent", "inner")
                    + tasks("a")
                    + userTasks("b c")
                    + throwing("throw", COMPENSATE)
                    + flows("inner a b throw c")
                    + compensation("a", userTasks("undo")))
            + flows("start sub"),
        () -> ENGINE.complete("b"));
    // An inclusive gateway never fires after a subprocess that has something to compensate.
    TESTS.add(
        "inclusive-after-compensable",
        "waiting at [b]",
        subProcess("sub", tasks("a") + flows("sub-start a") + compensation("a", tasks("undo")))
            + each("inclusiveGateway", "gateway")
            + userTasks("b")
            + flows("start sub gateway b"));
  }
}
