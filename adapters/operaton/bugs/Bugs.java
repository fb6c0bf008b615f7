import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.operaton.bpm.engine.ProcessEngine;
import org.operaton.bpm.engine.ProcessEngineConfiguration;
import org.operaton.bpm.engine.ProcessEngineException;
import org.operaton.bpm.engine.task.Task;

/**
 * Shows Operaton's bugs on an engine with default settings, and with no code of twinrun. Run {@code
 * adapters/operaton/run --bugs [NAME]...}. It exits with 1 if any of them shows.
 */
final class Bugs {
  private static final ProcessEngine ENGINE =
      ProcessEngineConfiguration.createStandaloneInMemProcessEngineConfiguration()
          .buildProcessEngine();

  private static final String ENDED = "the instance has ended";

  /** What BPMN requires, and the steps that give what the engine does. */
  private record Bug(String expected, Supplier<String> actual) {}

  private static final Map<String, Bug> BUGS =
      new TreeMap<>(
          Map.of(
              "join-counts-tokens", new Bug("waiting at [b]", Bugs::joinCountsTokens),
              "inclusive-swallows-token",
                  new Bug("waiting at [b, b]", Bugs::inclusiveSwallowsToken),
              "receive-handler-hangs", new Bug(ENDED, Bugs::receiveHandlerHangs),
              "own-signal-skips-handler", new Bug("waiting at [b]", Bugs::ownSignal)));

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

  /** An inclusive join takes two tokens of one flow for one of each flow, and lets one pass. */
  private static String inclusiveSwallowsToken() {
    return start(
        """
        <exclusiveGateway id='choice' default='choice-twice-1'/><task id='twice'/>
        <sequenceFlow id='never' sourceRef='choice' targetRef='join'>
          <conditionExpression>${false}</conditionExpression></sequenceFlow>
        <inclusiveGateway id='join'/><userTask id='b'/>\
        """,
        "start choice twice join b",
        "start twice");
  }

  /** A receive task that is a compensation handler does not complete on its message. */
  private static String receiveHandlerHangs() {
    start(
        """
        <task id='a'/><endEvent id='end'><compensateEventDefinition/></endEvent>
        <receiveTask id='undo' isForCompensation='true' messageRef='paid'/>
        <boundaryEvent id='undone' attachedToRef='a'><compensateEventDefinition/></boundaryEvent>
        <association id='tie' sourceRef='undone' targetRef='undo' associationDirection='One'/>\
        """,
        "start a end");
    ENGINE
        .getRuntimeService()
        .createMessageCorrelation("paid")
        .processInstanceId(instance)
        .correlateAll();
    return state();
  }

  /** A signal that an instance throws to its own event subprocess ends it without that handler. */
  private static String ownSignal() {
    return start(
        """
        <intermediateThrowEvent id='throw'><signalEventDefinition signalRef='go'/></intermediateThrowEvent>
        <userTask id='a'/>
        <subProcess id='handler' triggeredByEvent='true'>
          <startEvent id='caught'><signalEventDefinition signalRef='go'/></startEvent>
          <userTask id='b'/>%s
        </subProcess>\
        """
            .formatted(flows("caught b")),
        "start throw a");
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
        <definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='bug'
            xmlns:camunda='http://camunda.org/schema/1.0/bpmn'>
          <message id='paid' name='paid'/><signal id='go' name='go'/>
          <process id='process' isExecutable='true' camunda:historyTimeToLive='1'>
            <startEvent id='start'/>%s%s</process>
        </definitions>\
        """
            .formatted(flows(chains), elements);
    ENGINE.getRepositoryService().createDeployment().addString("bug.bpmn", xml).deploy();
    try {
      instance = ENGINE.getRuntimeService().startProcessInstanceByKey("process").getId();
    } catch (ProcessEngineException error) {
      return error.getMessage();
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
