package twinrun.temporal.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import twinrun.kit.States;
import twinrun.temporal.classes.ClassPath;

/**
 * What one run's code has asked for and answered. Temporal's replayer compares only the kinds and
 * names of commands, so it lets a workflow pass that replays to other values.
 */
public final class Observer {
  /** The families of its rows. Temporal allows a later build to change all of them. */
  public enum Family {
    ARGUMENTS,
    QUERIES,
    RESULTS,
    TIMERS
  }

  /**
   * One thing that the code asked for or answered.
   *
   * @param name such as {@code activity Charge}
   * @param site the line of the user's code, or null
   */
  public record Call(Family family, String name, JsonNode value, String site) {}

  /** By the name of a step, the types that the code reads its values as. */
  final Map<String, Type[]> types = new TreeMap<>();

  private final States states;
  private final List<Call> calls = new ArrayList<>();
  private volatile boolean isClosed;

  /** The kinds of step for which the code has a handler of any name, such as {@code signal}. */
  final List<String> dynamicKinds = new ArrayList<>();

  /** What the code used that the adapter does not support, or null. */
  String unsupported;

  /** What a query handler returned last. */
  Object answer;

  Observer(States states) {
    this.states = states;
  }

  /** Threads that are being destroyed run their {@code finally} blocks in any order. */
  void close() {
    isClosed = true;
  }

  void note(Family family, String name, Object value) {
    if (isClosed) {
      return;
    }
    JsonNode json;
    try {
      json = states.of(value);
    } catch (IllegalArgumentException unwritable) {
      // The data converter meets the same value next, and decides whether that is an error.
      json = JsonNodeFactory.instance.textNode("a value that is not compared");
    }
    if (family == Family.QUERIES) {
      sortLists(json);
    }
    String site =
        Arrays.stream(new Throwable().getStackTrace())
            .filter(ClassPath::holds)
            .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
            .findFirst()
            .orElse(null);
    calls.add(new Call(family, name, json, site));
  }

  /** A query may list a hash set, since nothing replays its answer. */
  private static void sortLists(JsonNode json) {
    json.forEach(Observer::sortLists);
    if (json instanceof ArrayNode list) {
      var items = list.valueStream().sorted(Comparator.comparing(JsonNode::toString)).toList();
      list.removeAll().addAll(items);
    }
  }

  /** Its calls so far, the oldest first. */
  public List<Call> calls() {
    return calls;
  }

  /** Its calls, each by the key of its row. */
  public Map<String, Call> byKey(String run) {
    Map<String, Integer> counts = new HashMap<>();
    Map<String, Call> rows = new HashMap<>();
    for (Call call : calls) {
      int count = counts.merge(call.name(), 1, Integer::sum);
      rows.put(run + ": " + call.name() + (count > 1 ? ", call " + count : ""), call);
    }
    return rows;
  }

  /** Adds its rows to a state. A row's one field has the call's name, which tells bugs apart. */
  public void addRows(String run, ObjectNode state) {
    byKey(run)
        .forEach(
            (key, call) ->
                state
                    .withObjectProperty(call.family().name())
                    .putObject(key)
                    .set(call.name(), call.value()));
  }
}
