import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.flowable.common.engine.api.FlowableException;
import org.flowable.engine.ProcessEngine;
import org.flowable.engine.ProcessEngineConfiguration;
import org.flowable.task.api.Task;

/**
 * Shows Flowable's bugs on an engine with default settings, and with no code of twinrun. Run {@code
 * adapters/flowable/run --bugs [NAME]...}. It exits with 1 if any of them shows.
 */
final class Bugs {
  private static final ProcessEngine ENGINE =
      ProcessEngineConfiguration.createStandaloneInMemProcessEngineConfiguration()
          .buildProcessEngine();

  private static final String ENDED = "the instance has ended";
  private static final String MESSAGE = "<messageEventDefinition messageRef='paid'/>";

  /** What BPMN requires, and the steps that give what the engine does. */
  private record Bug(String expected, Supplier<String> actual) {}

  private static final Map<String, Bug> BUGS =
      new TreeMap<>(
          Map.of(
              "join-counts-tokens", new Bug("waiting at [b]", Bugs::joinCountsTokens),
              "gateway-keeps-token", new Bug(ENDED, Bugs::gatewayKeepsToken),
              "inclusive-swallows-token",
                  new Bug("waiting at [b, b]", Bugs::inclusiveSwallowsToken),
              "scope-never-ends", new Bug(ENDED, Bugs::scopeNeverEnds),
              "handler-never-ends", new Bug(ENDED, Bugs::handlerNeverEnds),
              "nested-handler-never-starts", new Bug("waiting at [c]", Bugs::nestedHandler),
              "escalation-does-not-interrupt", new Bug("waiting at [b]", Bugs::escalation),
              "compensation-beside-boundary", new Bug(ENDED, Bugs::besideBoundary),
              "compensation-never-ends", new Bug(ENDED, Bugs::compensationNeverEnds),
              "compensation-does-not-wait", new Bug("waiting at [undo]", Bugs::doesNotWait)));

  private static String instance;

  /** A parallel join fires on two tokens of one flow, while its other flow has none. */
  private static String joinCountsTokens() {
    return start(
        "<task id='a'/><task id='twice'/><userTask id='b'/><parallelGateway id='join'/><userTask"
            + " id='c'/>",
        "start a twice join c",
        "start twice",
        "start b join");
  }

  /** Of two tokens that reach a parallel gateway with no outgoing flow, one stays for ever. */
  private static String gatewayKeepsToken() {
    return start(
        "<task id='twice'/><parallelGateway id='gateway'/>", "start twice gateway", "start twice");
  }

  /** An inclusive gateway with one incoming flow lets only one of two tokens pass. */
  private static String inclusiveSwallowsToken() {
    return start(
        "<task id='a'/><task id='twice'/><inclusiveGateway id='gateway'/><userTask id='b'/>",
        "start a twice gateway b",
        "start twice");
  }

  /** A subprocess with a boundary event and an event subprocess does not end with its last path. */
  private static String scopeNeverEnds() {
    return start(
        "<subProcess id='sub'><startEvent id='inner'/>"
            + handler("handler", "<signalEventDefinition signalRef='go'/>", "")
            + "</subProcess><boundaryEvent id='event' attachedToRef='sub'>"
            + MESSAGE
            + "</boundaryEvent>",
        "start sub");
  }

  /** An event subprocess does not end when its last path ends at a boundary event. */
  private static String handlerNeverEnds() {
    String error = "<errorEventDefinition errorRef='broken'/>";
    String content =
        "<userTask id='a'/><boundaryEvent id='event' attachedToRef='a'>"
            + MESSAGE
            + "</boundaryEvent>"
            + flows("handler-start a");
    start(
        "<endEvent id='end'>" + error + "</endEvent>" + handler("handler", error, content),
        "start end");
    return publish("paid");
  }

  /** An event subprocess inside another never starts. */
  private static String nestedHandler() {
    String inner =
        handler(
            "inner",
            "<messageEventDefinition messageRef='sent'/>",
            "<userTask id='c'/>" + flows("inner-start c"));
    start(
        "<userTask id='a'/>"
            + handler("outer", MESSAGE, "<userTask id='b'/>" + inner + flows("outer-start b")),
        "start a");
    publish("paid");
    return publish("sent");
  }

  /** The path that throws an escalation goes on beside the event subprocess that interrupts it. */
  private static String escalation() {
    String escalation = "<escalationEventDefinition escalationRef='urgent'/>";
    return start(
        "<intermediateThrowEvent id='throw'>"
            + escalation
            + "</intermediateThrowEvent><userTask id='a'/>"
            + handler("handler", escalation, "<userTask id='b'/>" + flows("handler-start b")),
        "start throw a");
  }

  /** A task with a compensation boundary event and another boundary event cannot start. */
  private static String besideBoundary() {
    return start(
        "<task id='a'/>"
            + compensation("a", "task")
                .replace(
                    "<association",
                    "<boundaryEvent id='event' attachedToRef='a'>"
                        + MESSAGE
                        + "</boundaryEvent><association"),
        "start a");
  }

  /** An instance does not end at a throw event that compensates a subprocess. */
  private static String compensationNeverEnds() {
    return start(
        "<subProcess id='sub'><startEvent id='inner'/><task id='a'/>"
            + flows("inner a")
            + compensation("a", "task")
            + "</subProcess>"
            + compensate(),
        "start sub throw");
  }

  /** A compensation throw event completes while its handler still runs. */
  private static String doesNotWait() {
    return start(
        "<task id='a'/><userTask id='b'/>" + compensate() + compensation("a", "userTask"),
        "start a throw b");
  }

  private static String handler(String id, String definition, String content) {
    return "<subProcess id='%s' triggeredByEvent='true'><startEvent id='%1$s-start'>%s</startEvent>%s</subProcess>"
        .formatted(id, definition, content);
  }

  private static String compensate() {
    return "<intermediateThrowEvent"
        + " id='throw'><compensateEventDefinition/></intermediateThrowEvent>";
  }

  /** The handler {@code undo} of a task. The schema wants it after the scope's other elements. */
  private static String compensation(String task, String kind) {
    return """
    <%s id='undo' isForCompensation='true'/>
    <boundaryEvent id='undone' attachedToRef='%s'><compensateEventDefinition/></boundaryEvent>
    <association id='tie' sourceRef='undone' targetRef='undo' associationDirection='One'/>\
    """
        .formatted(kind, task);
  }

  /** Sequence flows along chains of ids, such as "start a end". */
  private static String flows(String... chains) {
    List<String> flows = new ArrayList<>();
    for (String chain : chains) {
      String[] ids = chain.split(" ");
      for (int index = 1; index < ids.length; index++) {
        String flow = "<sequenceFlow id='%s-%s-%d' sourceRef='%1$s' targetRef='%2$s'/>";
        flows.add(flow.formatted(ids[index - 1], ids[index], flows.size()));
      }
    }
    return String.join("", flows);
  }

  private static String start(String elements, String... chains) {
    String xml =
        """
        <definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='bug'>
          <message id='paid' name='paid'/><message id='sent' name='sent'/><signal id='go' name='go'/>
          <error id='broken' errorCode='broken'/><escalation id='urgent' escalationCode='urgent'/>
          <process id='process' isExecutable='true'><startEvent id='start'/>%s%s</process>
        </definitions>\
        """
            .formatted(flows(chains), elements);
    ENGINE.getRepositoryService().createDeployment().addString("bug.bpmn", xml).deploy();
    try {
      instance = ENGINE.getRuntimeService().startProcessInstanceByKey("process").getId();
    } catch (FlowableException error) {
      return error.getMessage();
    }
    return state();
  }

  private static String publish(String message) {
    var waiting = ENGINE.getRuntimeService().createExecutionQuery().processInstanceId(instance);
    for (var execution : waiting.messageEventSubscriptionName(message).list()) {
      ENGINE.getRuntimeService().messageEventReceived(message, execution.getId());
    }
    return state();
  }

  private static String state() {
    if (ENGINE.getRuntimeService().createExecutionQuery().executionId(instance).count() == 0) {
      return ENDED;
    }
    List<Task> tasks = ENGINE.getTaskService().createTaskQuery().processInstanceId(instance).list();
    return "waiting at " + tasks.stream().map(Task::getTaskDefinitionKey).sorted().toList();
  }

  public static void main(String[] names) {
    boolean hasShown = false;
    for (String name : names.length > 0 ? List.of(names) : BUGS.keySet()) {
      Bug bug = BUGS.get(name);
      if (bug == null) {
        System.err.println("There is no bug " + name + ". These are known: " + BUGS.keySet());
        System.exit(2);
      }
      String actual = bug.actual().get();
      boolean shows = !actual.equals(bug.expected());
      hasShown |= shows;
      String verdict = shows ? "shows" : "does not show";
      System.out.printf(
          "%s %s%n  expected %s%n  actual   %s%n", name, verdict, bug.expected(), actual);
    }
    System.exit(hasShown ? 1 : 0);
  }
}
