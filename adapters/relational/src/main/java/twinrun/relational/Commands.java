package twinrun.relational;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import twinrun.kit.Rejected;
import twinrun.kit.Unsupported;

/** Carries out twinrun's commands on an engine. */
final class Commands {
  private static final Pattern PROCESS_ID = Pattern.compile("<process [^>]*?\\bid=\"([^\"]*)\"");

  /** What was live when the engine was last idle, by id. */
  final Map<String, Engine.Instance> instances = new HashMap<>();

  final Map<String, Engine.Task> tasks = new TreeMap<>();

  /** The root instances that do not count as completed, if they are gone after this run. */
  final Set<String> canceled = new HashSet<>();

  private final Engine engine;
  private final Database database;
  private final Notes notes;

  Commands(Engine engine, Database database, Notes notes) {
    this.database = database;
    this.engine = engine;
    this.notes = notes;
  }

  /** Reads what is live. */
  void look() {
    instances.clear();
    database.instances().forEach(it -> instances.put(it.id(), it));
    tasks.clear();
    database.tasks(engine.workerTasks()).forEach(it -> tasks.put(it.id(), it));
  }

  /** The root instance of a task. */
  String rootOf(Engine.Task task) {
    Engine.Instance instance = instances.get(task.instance());
    if (instance == null || !instances.containsKey(instance.root())) {
      throw new IllegalStateException(task.element() + " waits in an instance that has ended");
    }
    return instance.root();
  }

  void execute(JsonNode command, Map<String, String> files) {
    Map<String, Object> variables = variablesOf(command);
    JsonNode at = command.path("at");
    switch (command.get("do").asText()) {
      case "deploy" -> deploy(files);
      case "create" -> create(command, variables);
      case "cancel" -> {
        engine.cancel(find(instances, at).id());
        canceled.add(at.asText());
      }
      case "complete_job", "complete_user_task" -> engine.complete(find(tasks, at), variables);
      case "throw_error" -> throwError(find(tasks, at), command.get("code").asText(), variables);
      case "set_variables" -> setVariables(at, variables);
      case "publish_message" -> publish(command.get("name").asText(), variables);
      case "correlate_message" -> {
        if (!publish(command.get("name").asText(), variables)) {
          throw new Rejected("NOT_FOUND");
        }
      }
      case "broadcast_signal" -> engine.signal(command.get("name").asText(), variables);
      case "evaluate_conditions" -> engine.startByCondition(variables);
      case "modify" -> modify(find(instances, at).id(), command);
      case "migrate" -> migrate(find(instances, at), command);
      default -> throw new Unsupported("the adapter has no command " + command.get("do").asText());
    }
  }

  private static <T> T find(Map<String, T> live, JsonNode handle) {
    if (!live.containsKey(handle.asText())) {
      throw new Rejected("NOT_FOUND");
    }
    return live.get(handle.asText());
  }

  private static Map<String, Object> variablesOf(JsonNode holder) {
    var type = new TypeReference<LinkedHashMap<String, Object>>() {};
    JsonNode variables = holder.path("variables");
    return variables.isObject() ? RelationalAdapter.JSON.convertValue(variables, type) : Map.of();
  }

  /**
   * As in Camunda 8, a deployment has each process once, and makes no version if it changes none.
   */
  private void deploy(Map<String, String> files) {
    Map<String, String> byProcess = new HashMap<>();
    for (var file : files.entrySet()) {
      for (MatchResult id : PROCESS_ID.matcher(file.getValue()).results().toList()) {
        if (byProcess.put(id.group(1), file.getKey() + file.getValue()) != null) {
          throw new Rejected("INVALID_ARGUMENT");
        }
      }
    }
    if (!notes.files.entrySet().containsAll(byProcess.entrySet())) {
      engine.deploy(new TreeMap<>(files));
      notes.files.putAll(byProcess);
      notes.deployed.addAll(files.values());
    }
  }

  private String definition(JsonNode command) {
    return database
        .definition(command.get("process").asText(), command.path("version").asInt())
        .orElseThrow(() -> new Rejected("NOT_FOUND"));
  }

  private void create(JsonNode command, Map<String, Object> variables) {
    List<String> elements = command.path("start_at").valueStream().map(JsonNode::asText).toList();
    String id = engine.start(definition(command), variables, elements);
    String label = command.get("instance").asText();
    notes.roots.put(id, new Notes.Root(label, command.get("process").asText()));
  }

  private void throwError(Engine.Task task, String code, Map<String, Object> variables) {
    if (!variables.isEmpty() && !task.instance().equals(rootOf(task))) {
      throw new Unsupported("an error's variables stay in the called instance");
    }
    engine.throwError(task, code, variables);
  }

  private void setVariables(JsonNode at, Map<String, Object> variables) {
    Engine.Task task = tasks.get(at.asText());
    engine.setVariables(task == null ? find(instances, at).id() : task.execution(), variables);
  }

  /**
   * These engines leave it to the client which subscription gets a message. As in Camunda 8, it is
   * one of each process, and a start event only if no instance waits. Says whether there was any.
   */
  private boolean publish(String name, Map<String, Object> variables) {
    Map<String, Engine.Subscription> byProcess = new TreeMap<>();
    database
        .subscriptions(name)
        .forEach(it -> byProcess.putIfAbsent(Engine.processOf(it.definition()), it));
    boolean hasDelivered = false;
    for (Engine.Subscription subscription : byProcess.values()) {
      // An earlier delivery may have ended what held it.
      if (database.subscriptions(name).contains(subscription)) {
        try {
          engine.deliver(subscription, name, variables);
        } catch (RuntimeException error) {
          // Each delivery is a transaction, so the message is now neither accepted nor rejected.
          throw hasDelivered && engine.isUncaughtError(error)
              ? new Unsupported("one process takes a message, and another rolls it back")
              : error;
        }
        hasDelivered = true;
      }
    }
    return !byProcess.isEmpty();
  }

  private void modify(String instance, JsonNode command) {
    List<Engine.Activation> activations = new ArrayList<>();
    for (JsonNode it : command.path("activate")) {
      JsonNode scoped = it.path("variables").path(0);
      if (scoped.has("scope")) {
        throw new Unsupported("a modification gives an element local variables");
      }
      String element = it.get("element").asText();
      activations.add(new Engine.Activation(element, variablesOf(scoped)));
    }
    List<Engine.Task> terminated =
        command
            .path("terminate")
            .valueStream()
            .map(it -> tasks.get(it.asText()))
            .distinct()
            .toList();
    if (terminated.stream().anyMatch(it -> it == null || !it.instance().equals(instance))) {
      throw new Unsupported("a modification terminates what is no task of the instance");
    }
    if (activations.isEmpty() && terminated.isEmpty()) {
      return;
    }
    engine.modify(instance, activations, terminated);
    if (activations.isEmpty()) {
      canceled.add(instance);
    }
  }

  private void migrate(Engine.Instance instance, JsonNode command) {
    Map<String, String> mappings = new LinkedHashMap<>();
    for (JsonNode it : command.get("mappings")) {
      mappings.put(it.get("source").asText(), it.get("target").asText());
    }
    engine.migrate(instance, definition(command), mappings);
    String label = notes.roots.get(instance.id()).label();
    notes.roots.put(instance.id(), new Notes.Root(label, command.get("process").asText()));
  }
}
