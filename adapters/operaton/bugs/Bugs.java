package bugs;

import static bugs.BugTests.ENDED;
import static bugs.Models.*;

/** Operaton's bugs. Run {@code adapters/operaton/run --bugs [NAME]...}. */
final class Bugs {
  private static final Client ENGINE = new OperatonClient();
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
    // An inclusive join takes two tokens of one flow for one of each flow, and lets one pass.
    TESTS.add(
        "inclusive-swallows-token",
        "waiting at [b, b]",
        """
        <exclusiveGateway id='choice' default='choice-twice-1'/>
        <sequenceFlow id='never' sourceRef='choice' targetRef='join'>
          <conditionExpression>${false}</conditionExpression></sequenceFlow>
        """
            + tasks("twice")
            + each("inclusiveGateway", "join")
            + userTasks("b")
            + flows("start choice twice join b", "start twice"));
    // An inclusive join waits for ever, if the branch that it waits for takes another way.
    TESTS.add(
        "inclusive-join-hangs",
        "waiting at [b]",
        userTasks("a b")
            + boundary("event", "a", PAID)
            + each("inclusiveGateway", "join")
            + end("end", "")
            + flows("start a join b", "start join", "event end"),
        () -> ENGINE.publish("paid"));
  }

  private static void scopes() {
    // A task with an output mapping throws as it completes, if no flow leaves it.
    String mapping =
        """
        <extensionElements><camunda:inputOutput>
          <camunda:outputParameter name='x'>1</camunda:outputParameter>
        </camunda:inputOutput></extensionElements>
        """;
    TESTS.add(
        "output-at-end-throws",
        ENDED,
        element("userTask", "a", mapping) + flows("start a"),
        () -> ENGINE.complete("a"));
    // A subprocess that can be compensated runs its output mapping again as the instance ends.
    String inside = each("startEvent", "inner") + tasks("a") + flows("inner a");
    TESTS.add(
        "output-of-compensable-throws",
        ENDED,
        element("subProcess", "sub", mapping + inside + compensation("a", tasks("undo")))
            + end("end", "")
            + flows("start sub end"));
  }

  private static void events() {
    // A signal that an instance throws to its own event subprocess ends it without that handler.
    TESTS.add(
        "own-signal-skips-handler",
        "waiting at [b]",
        throwing("throw", SIGNAL)
            + userTasks("a")
            + handler("handler", SIGNAL, userTasks("b") + flows("handler-start b"))
            + flows("start throw a"));
    // A scope that one event subprocess has interrupted still starts another.
    TESTS.add(
        "interrupted-scope-catches",
        ENDED,
        end("fail", ERROR)
            + handler("first", ERROR, end("raise", ESCALATION) + flows("first-start raise"))
            + handler("second", ESCALATION, userTasks("a") + flows("second-start a"))
            + flows("start fail"));
    // An interrupting event subprocess starts again on the signal that it throws.
    String again =
        """
        <exclusiveGateway id='round' default='round-throw-2'/>
        <sequenceFlow id='second' sourceRef='round' targetRef='again'>
          <conditionExpression>${rounds > 1}</conditionExpression></sequenceFlow>
        """
            + script("count", "rounds", "rounds + 1")
            + throwing("throw", SIGNAL)
            + userTasks("b again")
            + flows("handler-start count round throw b");
    TESTS.add(
        "signal-handler-restarts",
        "waiting at [b]",
        script("none", "rounds", "0")
            + userTasks("a")
            + handler("handler", SIGNAL, again)
            + flows("start none a"),
        () -> ENGINE.signal("go"));
    // A signal goes on to an instance that an earlier receiver has ended, and the engine throws.
    TESTS.add(
        "signal-to-ended-instance",
        ENDED,
        catching("wait", SIGNAL)
            + end("end", SIGNAL)
            + nonInterrupting(handler("handler", SIGNAL, ""))
            + flows("start wait end"),
        Bugs::signalManyTimes);
  }

  /** The order of a signal's receivers hangs on their ids, so one broadcast may not show a bug. */
  private static void signalManyTimes() {
    for (int round = 0; round < 30; round++) {
      for (int instance = 0; instance < 4; instance++) {
        ENGINE.start();
      }
      ENGINE.signal("go");
    }
  }

  private static void compensations() {
    // An instance that can be compensated throws, if its last event starts an event subprocess.
    TESTS.add(
        "interrupted-compensable-throws",
        ENDED,
        userTasks("a")
            + end("end", SIGNAL)
            + handler("handler", SIGNAL, "")
            + flows("start a end")
            + compensation("a", tasks("undo")),
        () -> ENGINE.complete("a"));
    // An inclusive join does not wait for a token that waits for a compensation handler.
    TESTS.add(
        "inclusive-ignores-compensation",
        "waiting at [undo]",
        tasks("a")
            + throwing("throw", COMPENSATE)
            + each("inclusiveGateway", "join")
            + userTasks("b")
            + flows("start a throw join b", "a join")
            + compensation("a", userTasks("undo")));
    // A receive task that is a compensation handler does not complete on its message.
    TESTS.add(
        "receive-handler-hangs",
        ENDED,
        tasks("a")
            + end("end", COMPENSATE)
            + flows("start a end")
            + compensation("a", "<receiveTask id='undo' messageRef='paid'/>"),
        () -> ENGINE.publish("paid"));
    // A subprocess that is a compensation handler throws, if it has two paths.
    TESTS.add(
        "handler-with-fork-throws",
        ENDED,
        tasks("a")
            + end("end", COMPENSATE)
            + flows("start a end")
            + compensation(
                "a",
                subProcess(
                    "undo",
                    each("endEvent", "one two") + flows("undo-start one", "undo-start two"))));
    // A compensation handler with a multi-instance marker runs once, whatever the marker says.
    TESTS.add(
        "handler-ignores-loop",
        "waiting at [undo, undo]",
        tasks("a")
            + end("end", COMPENSATE)
            + flows("start a end")
            + compensation("a", element("userTask", "undo", loop(2, false))));
  }
}
