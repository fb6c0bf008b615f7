package twinrun.zeebe.client;

import static twinrun.zeebe.state.Packing.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import twinrun.zeebe.node.Node.Command;
import twinrun.zeebe.state.Packing;

/**
 * A case's command as the record that Zeebe's gateway would write. Values are built by the names of
 * their properties, which stay the same from release to release.
 */
final class Commands {
  private static final long NO_KEY = -1;
  private static final String ERROR_MESSAGE = "it went wrong";

  /** The attributes of a user task, by their names in a case and in Zeebe. */
  static final List<Map.Entry<String, String>> USER_TASK_ATTRIBUTES =
      List.of(
          Map.entry("assignee", "assignee"),
          Map.entry("candidate_users", "candidateUsersList"),
          Map.entry("candidate_groups", "candidateGroupsList"),
          Map.entry("due_date", "dueDate"),
          Map.entry("follow_up_date", "followUpDate"),
          Map.entry("priority", "priority"));

  private final JsonNode step;
  private final long at;
  private final ObjectNode value = JSON.objectNode();

  private Commands(JsonNode step) {
    this.step = step;
    at = step.path("at").asLong(NO_KEY);
  }

  /** The function gives the key of the definition that a step names. */
  static Command translate(
      JsonNode step, Map<String, String> files, ToLongFunction<JsonNode> definitionKey) {
    return new Commands(step).translate(files, definitionKey);
  }

  private Command translate(Map<String, String> files, ToLongFunction<JsonNode> definitionKey) {
    if (step.has("variables")) {
      value.put("variables", Packing.pack(step.get("variables")));
    }
    return switch (step.get("do").asText()) {
      case "deploy" -> deploy(files);
      case "delete_definition" -> {
        value.put("resourceKey", definitionKey.applyAsLong(step));
        yield command("RESOURCE_DELETION", "DELETE");
      }
      case "create" -> create();
      case "cancel" -> {
        value.put("processInstanceKey", at);
        yield command("PROCESS_INSTANCE", "CANCEL");
      }
      case "activate_jobs" -> {
        copy("job_type", "type").copy("max", "maxJobsToActivate").copy("timeout_ms", "timeout");
        copy("fetch", "variables").value.put("worker", "twinrun");
        yield command("JOB_BATCH", "ACTIVATE");
      }
      case "complete_job" -> completeJob();
      case "fail_job" -> {
        copy("retries", "retries").copy("backoff_ms", "retryBackoff");
        value.put("errorMessage", ERROR_MESSAGE);
        yield command("JOB", "FAIL");
      }
      case "throw_error" -> {
        copy("code", "errorCode").value.put("errorMessage", ERROR_MESSAGE);
        yield command("JOB", "THROW_ERROR");
      }
      case "update_job" -> updateJob();
      case "resolve_incident" -> command("INCIDENT", "RESOLVE");
      case "set_variables" -> {
        value.put("scopeKey", at);
        value.put("updateSemantics", step.path("local").asBoolean() ? "LOCAL" : "PROPAGATE");
        yield new Command("VARIABLE_DOCUMENT", "UPDATE", NO_KEY, Packing.pack(value));
      }
      case "publish_message" -> {
        copy("name", "name").copy("key", "correlationKey").copy("id", "messageId");
        value.put("timeToLive", step.path("time_to_live_ms").asLong());
        yield command("MESSAGE", "PUBLISH");
      }
      case "correlate_message" ->
          copy("name", "name")
              .copy("key", "correlationKey")
              .command("MESSAGE_CORRELATION", "CORRELATE");
      case "broadcast_signal" -> copy("name", "signalName").command("SIGNAL", "BROADCAST");
      case "evaluate_conditions" -> command("CONDITIONAL_EVALUATION", "EVALUATE");
      case "assign_user_task" ->
          copy("assignee", "assignee")
              .userTask(step.path("claim").asBoolean() ? "CLAIM" : "ASSIGN");
      case "update_user_task" -> {
        // The gateway's request for an update has no assignee.
        ObjectNode changes = step.get("changes").deepCopy();
        value.set("changedAttributes", setAttributes(changes.without("assignee"), value));
        yield userTask("UPDATE");
      }
      case "complete_user_task" -> userTask("COMPLETE");
      case "activate_ad_hoc" -> {
        value.put("adHocSubProcessInstanceKey", at);
        value.set("activateElements", elements(step.get("elements")));
        yield command("AD_HOC_SUB_PROCESS_INSTRUCTION", "ACTIVATE");
      }
      case "modify" -> modify();
      case "migrate" -> migrate(definitionKey.applyAsLong(step));
      default -> throw new IllegalArgumentException("unknown command: " + step);
    };
  }

  private Command deploy(Map<String, String> files) {
    ArrayNode resources = value.putArray("resources");
    for (JsonNode name : step.get("files")) {
      byte[] content = files.getOrDefault(name.asText(), "").getBytes(StandardCharsets.UTF_8);
      resources.addObject().put("resourceName", name.asText()).put("resource", content);
    }
    return command("DEPLOYMENT", "CREATE");
  }

  private Command create() {
    copy("process", "bpmnProcessId").copy("version", "version");
    value.set("startInstructions", elements(step.path("start_at")));
    boolean awaits = step.path("await_result").asBoolean();
    return command("PROCESS_INSTANCE_CREATION", awaits ? "CREATE_WITH_AWAITING_RESULT" : "CREATE");
  }

  private Command completeJob() {
    JsonNode given = step.path("result");
    if (given.isTextual()) {
      value.putObject("result").put("type", "USER_TASK").put("denied", true);
    } else if (given.has("correct")) {
      ObjectNode result = value.putObject("result").put("type", "USER_TASK");
      ArrayNode names = setAttributes(given.get("correct"), result.putObject("corrections"));
      result.set("correctedAttributes", names);
    } else if (given.has("ad_hoc")) {
      JsonNode adHoc = given.get("ad_hoc");
      ObjectNode result = value.putObject("result").put("type", "AD_HOC_SUB_PROCESS");
      result.set("activateElements", elements(adHoc.get("activate")));
      result.set("isCompletionConditionFulfilled", adHoc.get("complete"));
      result.set("isCancelRemainingInstances", adHoc.get("cancel_remaining"));
    }
    return command("JOB", "COMPLETE");
  }

  private Command updateJob() {
    copy("retries", "retries").copy("timeout_ms", "timeout");
    // Every release has the first intent. Only newer ones can change a time-out.
    if (!value.has("timeout")) {
      return command("JOB", "UPDATE_RETRIES");
    }
    if (!value.has("retries")) {
      return command("JOB", "UPDATE_TIMEOUT");
    }
    value.putArray("changedAttributes").add("retries").add("timeout");
    return command("JOB", "UPDATE");
  }

  private Command modify() {
    value.put("processInstanceKey", at);
    ArrayNode activations = value.putArray("activateInstructions");
    for (JsonNode given : step.path("activate")) {
      ObjectNode activation = activations.addObject();
      activation.put("elementId", given.get("element").asText());
      activation.put("ancestorScopeKey", given.path("ancestor").asLong(NO_KEY));
      ArrayNode variables = activation.putArray("variableInstructions");
      for (JsonNode scoped : given.path("variables")) {
        variables
            .addObject()
            .put("elementId", scoped.path("scope").asText(""))
            .put("variables", Packing.pack(scoped.get("variables")));
      }
    }
    ArrayNode terminations = value.putArray("terminateInstructions");
    step.path("terminate").forEach(key -> terminations.addObject().set("elementInstanceKey", key));
    return command("PROCESS_INSTANCE_MODIFICATION", "MODIFY");
  }

  private Command migrate(long targetKey) {
    value.put("processInstanceKey", at).put("targetProcessDefinitionKey", targetKey);
    ArrayNode mappings = value.putArray("mappingInstructions");
    for (JsonNode given : step.get("mappings")) {
      mappings
          .addObject()
          .put("sourceElementId", given.get("source").asText())
          .put("targetElementId", given.get("target").asText());
    }
    return command("PROCESS_INSTANCE_MIGRATION", "MIGRATE");
  }

  private Command userTask(String intent) {
    value.put("userTaskKey", at);
    return command("USER_TASK", intent);
  }

  /** Sets a user task's attributes on the target, and gives their names. */
  private static ArrayNode setAttributes(JsonNode changes, ObjectNode target) {
    ArrayNode names = JSON.arrayNode();
    for (var attribute : USER_TASK_ATTRIBUTES) {
      if (changes.hasNonNull(attribute.getKey())) {
        target.set(attribute.getValue(), changes.get(attribute.getKey()));
        names.add(attribute.getValue());
      }
    }
    return names;
  }

  private static ArrayNode elements(JsonNode ids) {
    ArrayNode elements = JSON.arrayNode();
    ids.forEach(id -> elements.addObject().set("elementId", id));
    return elements;
  }

  private Commands copy(String field, String property) {
    if (step.hasNonNull(field)) {
      value.set(property, step.get(field));
    }
    return this;
  }

  private Command command(String valueType, String intent) {
    return new Command(valueType, intent, at, Packing.pack(value));
  }
}
