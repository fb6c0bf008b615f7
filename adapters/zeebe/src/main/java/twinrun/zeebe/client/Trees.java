package twinrun.zeebe.client;

import static twinrun.zeebe.state.Packing.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import twinrun.zeebe.state.Row;
import twinrun.zeebe.state.Store;

/** A partition's live instances, read from its rows, as the trees that an observation holds. */
final class Trees {
  /** The types of incident that the protocol names. It calls the others UNKNOWN. */
  private static final Set<String> ERROR_TYPES =
      Set.of(
          "JOB_NO_RETRIES",
          "EXECUTION_LISTENER_NO_RETRIES",
          "TASK_LISTENER_NO_RETRIES",
          "AD_HOC_SUB_PROCESS_NO_RETRIES",
          "IO_MAPPING_ERROR",
          "CONDITION_ERROR",
          "EXTRACT_VALUE_ERROR",
          "CALLED_ELEMENT_ERROR",
          "CALLED_DECISION_ERROR",
          "DECISION_EVALUATION_ERROR",
          "FORM_NOT_FOUND",
          "UNHANDLED_ERROR_EVENT",
          "MESSAGE_SIZE_EXCEEDED");

  private final Store store;
  private final Map<Long, ObjectNode> elements = new HashMap<>();

  private Trees(Store store) {
    this.store = store;
  }

  static List<ObjectNode> roots(Store store) {
    var trees = new Trees(store);
    List<ObjectNode> roots = trees.addElements();
    trees.addVariables();
    trees.addJobs();
    trees.addUserTasks();
    trees.addIncidents();
    trees.addSubscriptions();
    return roots;
  }

  static boolean isInnerScope(JsonNode element) {
    return element.get("bpmnElementType").asText().equals("AD_HOC_SUB_PROCESS_INNER_INSTANCE");
  }

  private List<ObjectNode> addElements() {
    List<ObjectNode> roots = new ArrayList<>();
    store.rows("ELEMENT_INSTANCE_KEY").forEach(row -> elements.put(key(row), JSON.objectNode()));
    for (Row row : store.rows("ELEMENT_INSTANCE_KEY")) {
      JsonNode record = row.value().get("elementRecord").get("processInstanceRecord");
      String id = record.get("elementId").asText();
      ObjectNode element = elements.get(key(row)).put("handle", key(row));
      element.put("element", isInnerScope(record) ? id.replace("#innerInstance", "") : id);
      boolean isProcess = record.get("bpmnElementType").asText().equals("PROCESS");
      if (isProcess) {
        element.set("version", record.get("version"));
      }
      // An instance that has lost its parent is shown as a root, so that it is not overlooked.
      JsonNode parentKey = record.get(isProcess ? "parentElementInstanceKey" : "flowScopeKey");
      ObjectNode parent = elements.get(parentKey.asLong());
      if (parent == null) {
        roots.add(element);
      } else {
        parent.withArray("/children").add(element);
      }
    }
    return roots;
  }

  private void addVariables() {
    for (Row row : store.rows("VARIABLES")) {
      owner(row.key().get(0))
          .withObject("/variables")
          .set(row.key().get(1).asText(), row.value().get("value"));
    }
  }

  private void addJobs() {
    Map<Long, String> states = states("JOB_STATES", "jobState");
    Map<Long, JsonNode> backoffs = new HashMap<>();
    store
        .rows("JOB_BACKOFF")
        .forEach(it -> backoffs.put(it.key().get(1).asLong(), it.key().get(0)));
    for (Row row : store.rows("JOBS")) {
      JsonNode record = row.value().get("jobRecord");
      ObjectNode job = owner(record.get("elementInstanceKey")).putObject("job");
      job.put("handle", key(row)).set("job_type", record.get("type"));
      job.set("retries", record.get("retries"));
      if (record.path("jobKind").asText().endsWith("LISTENER")) {
        job.put("listener", lower(record.get("jobListenerEventType").asText()));
      }
      String state = states.get(key(row));
      if (state.equals("activated")) {
        job.putObject("state").putObject(state).set("deadline_ms", record.get("deadline"));
      } else if (state.equals("failed") && backoffs.containsKey(key(row))) {
        job.putObject("state").putObject("backoff").set("until_ms", backoffs.get(key(row)));
      } else {
        job.put("state", state);
      }
    }
  }

  private void addUserTasks() {
    Map<Long, String> states = states("USER_TASK_STATES", "userTaskLifecycleState");
    for (Row row : store.rows("USER_TASKS")) {
      JsonNode record = row.value().get("userTaskRecord");
      ObjectNode task = owner(record.get("elementInstanceKey")).putObject("user_task");
      task.put("handle", key(row));
      Commands.USER_TASK_ATTRIBUTES.forEach(it -> task.set(it.getKey(), record.get(it.getValue())));
      String state = states.get(key(row));
      if (!state.equals("created")) {
        task.put("transition", state.equals("claiming") ? "assigning" : state);
      }
    }
  }

  private void addIncidents() {
    for (Row row : store.rows("INCIDENTS")) {
      JsonNode record = row.value().get("incidentRecord");
      String type = record.get("errorType").asText();
      owner(record.get("elementInstanceKey"))
          .withArray("/incidents")
          .addObject()
          .put("handle", key(row))
          .put("error_type", ERROR_TYPES.contains(type) ? type : "UNKNOWN");
    }
  }

  private void addSubscriptions() {
    for (Row row : store.rows("TIMERS")) {
      JsonNode timer = row.value();
      event(timer, "elementInstanceKey", "handlerNodeId", "timer")
          .set("due_ms", timer.get("dueDate"));
    }
    for (Row row : store.rows("PROCESS_SUBSCRIPTION_BY_KEY")) {
      JsonNode record = row.value().get("record");
      if (!row.value().get("state").asText().equals("STATE_CLOSING")) {
        event(record, "elementInstanceKey", "elementId", "message")
            .put("name", record.get("messageName").asText())
            .put("key", record.get("correlationKey").asText());
      }
    }
    for (Row row : store.rows("SIGNAL_SUBSCRIPTION_BY_NAME_AND_KEY")) {
      JsonNode record = row.value().get("signalSubscriptionRecord");
      event(record, "catchEventInstanceKey", "catchEventId", "signal")
          .set("name", record.get("signalName"));
    }
    for (Row row : store.rows("CONDITIONAL_SUBSCRIPTION_BY_SUBSCRIPTION_KEY")) {
      JsonNode record = row.value().get("conditionalSubscriptionRecord");
      awaited(record, "elementInstanceKey", "catchEventId").put("event", "condition");
    }
  }

  private ObjectNode event(JsonNode record, String ownerField, String idField, String kind) {
    return awaited(record, ownerField, idField).putObject("event").putObject(kind);
  }

  private ObjectNode awaited(JsonNode record, String ownerField, String idField) {
    return owner(record.get(ownerField))
        .withArray("/awaits")
        .addObject()
        .put("element", record.get(idField).asText());
  }

  /** A row of a start event, or one that was left behind, has no owner and is not shown. */
  private ObjectNode owner(JsonNode key) {
    ObjectNode element = elements.get(key.asLong());
    return element != null ? element : JSON.objectNode();
  }

  private Map<Long, String> states(String family, String field) {
    Map<Long, String> states = new HashMap<>();
    store.rows(family).forEach(row -> states.put(key(row), lower(row.value().get(field).asText())));
    return states;
  }

  private static long key(Row row) {
    return row.key().asLong();
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
