package twinrun.zeebe.client;

import static twinrun.zeebe.state.Packing.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.state.Packing;
import twinrun.zeebe.state.Store;

/** Follows the engine's events, to label instances and to tell what has completed. */
final class Tracker {
  private final Map<Long, String> labels = new HashMap<>();
  private ArrayNode completed = JSON.arrayNode();
  private ArrayNode results = JSON.arrayNode();

  /** Reads a batch. If its command creates an instance, that gets this label. */
  void read(List<LogRecord> records, String label) {
    for (LogRecord record : records) {
      if (record.isEvent("PROCESS_INSTANCE_CREATION", "CREATED") && !label.isEmpty()) {
        labels.put(Packing.unpack(record.value()).get("processInstanceKey").asLong(), label);
        // A later instance of the same batch was started by a signal.
        label = "";
      } else if (record.isEvent("PROCESS_INSTANCE", "ELEMENT_ACTIVATING")) {
        labelIfNew(Packing.unpack(record.value()));
      } else if (record.isEvent("PROCESS_INSTANCE", "ELEMENT_COMPLETED")) {
        JsonNode value = Packing.unpack(record.value());
        if (!Trees.isInnerScope(value)) {
          String instance = label(value.get("processInstanceKey").asLong());
          completed.addArray().add(instance).add(value.get("elementId"));
        }
      }
    }
  }

  /** A called instance shares its caller's label. One that an event started has its own kind. */
  private void labelIfNew(JsonNode element) {
    String callers = labels.get(element.get("parentProcessInstanceKey").asLong());
    labels.putIfAbsent(
        element.get("processInstanceKey").asLong(),
        callers != null ? callers : "@" + element.get("bpmnProcessId").asText());
  }

  String label(long processInstanceKey) {
    return labels.getOrDefault(processInstanceKey, "");
  }

  void noteResult(String label, JsonNode variables) {
    results.addArray().add(label).add(variables);
  }

  JsonNode observe(List<Store> stores) {
    ObjectNode observation = JSON.objectNode();
    ArrayNode instances = observation.putArray("instances");
    boolean hasBan = false;
    for (Store store : stores) {
      for (ObjectNode root : Trees.roots(store)) {
        instances.addObject().put("label", label(root.get("handle").asLong())).set("root", root);
      }
      hasBan |= !store.rows("BANNED_INSTANCE").isEmpty() || !store.rows("BLACKLIST").isEmpty();
    }
    observation.put("has_ban", hasBan).set("completed", completed);
    observation.set("results", results);
    completed = JSON.arrayNode();
    results = JSON.arrayNode();
    return observation;
  }
}
