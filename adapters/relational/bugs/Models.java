package bugs;

import java.util.ArrayList;
import java.util.List;

/** Pieces of BPMN's XML, from which the tests of bugs make their models. */
final class Models {
  static final String PAID = "<messageEventDefinition messageRef='paid'/>";
  static final String SENT = "<messageEventDefinition messageRef='sent'/>";
  static final String SIGNAL = "<signalEventDefinition signalRef='go'/>";
  static final String ERROR = "<errorEventDefinition errorRef='broken'/>";
  static final String ESCALATION = "<escalationEventDefinition escalationRef='urgent'/>";
  static final String COMPENSATE = "<compensateEventDefinition/>";
  static final String TERMINATE = "<terminateEventDefinition/>";

  private Models() {}

  /** A file whose process has the start event {@code start}, and these elements. */
  static String file(String elements) {
    return """
    <definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='bug'
        xmlns:camunda='http://camunda.org/schema/1.0/bpmn' xmlns:flowable='http://flowable.org/bpmn'>
      <message id='paid' name='paid'/><message id='sent' name='sent'/><signal id='go' name='go'/>
      <error id='broken' errorCode='broken'/><escalation id='urgent' escalationCode='urgent'/>
      <process id='process' isExecutable='true' camunda:historyTimeToLive='1'>
        <startEvent id='start'/>%s</process>
    </definitions>\
    """
        .formatted(elements);
  }

  static String element(String tag, String id, String content) {
    return "<%s id='%s'>%s</%1$s>".formatted(tag, id, content);
  }

  /** An empty element for each of these ids, such as "a b". */
  static String each(String tag, String ids) {
    return String.join(
        "", List.of(ids.split(" ")).stream().map(it -> element(tag, it, "")).toList());
  }

  /** Tasks that pass straight through. */
  static String tasks(String ids) {
    return each("task", ids);
  }

  /** Tasks that wait. */
  static String userTasks(String ids) {
    return each("userTask", ids);
  }

  /** A task that sets a variable. Each engine reads only the attribute with its own prefix. */
  static String script(String id, String variable, String formula) {
    return """
    <scriptTask id='%s' scriptFormat='juel' camunda:resultVariable='%s'
        flowable:resultVariable='%2$s'><script>${%s}</script></scriptTask>
    """
        .formatted(id, variable, formula);
  }

  static String throwing(String id, String definition) {
    return element("intermediateThrowEvent", id, definition);
  }

  static String catching(String id, String definition) {
    return element("intermediateCatchEvent", id, definition);
  }

  static String end(String id, String definition) {
    return element("endEvent", id, definition);
  }

  static String boundary(String id, String activity, String definition) {
    return "<boundaryEvent id='%s' attachedToRef='%s'>%s</boundaryEvent>"
        .formatted(id, activity, definition);
  }

  /** A subprocess, whose start event has its id and {@code -start}. */
  static String subProcess(String id, String content) {
    return element("subProcess", id, each("startEvent", id + "-start") + content);
  }

  /** An event subprocess, whose start event has its id and {@code -start}. */
  static String handler(String id, String definition, String content) {
    return "<subProcess id='%s' triggeredByEvent='true'>%s%s</subProcess>"
        .formatted(id, element("startEvent", id + "-start", definition), content);
  }

  /** Makes the first event subprocess in this XML one that does not interrupt. */
  static String nonInterrupting(String xml) {
    return xml.replaceFirst("<startEvent", "$0 isInterrupting='false'");
  }

  /** The marker of an activity that runs this often. */
  static String loop(int count, boolean isSequential) {
    return "<multiInstanceLoopCharacteristics isSequential='%s'><loopCardinality>%d</loopCardinality></multiInstanceLoopCharacteristics>"
        .formatted(isSequential, count);
  }

  /**
   * Makes an element with the id {@code undo} the compensation handler of an activity. The schema
   * wants this after the scope's other elements.
   */
  static String compensation(String activity, String handler) {
    return handler.replaceFirst("id='undo'", "$0 isForCompensation='true'")
        + boundary("undone", activity, COMPENSATE)
        + "<association id='tie' sourceRef='undone' targetRef='undo' associationDirection='One'/>";
  }

  /** Sequence flows along chains of ids, such as "start a end". */
  static String flows(String... chains) {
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
}
