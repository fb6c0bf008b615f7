package twinrun.temporal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.temporal.activity.ActivityInterface;
import io.temporal.common.metadata.POJOActivityInterfaceMetadata;
import io.temporal.common.metadata.POJOWorkflowInterfaceMetadata;
import io.temporal.common.metadata.POJOWorkflowMethodMetadata;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import twinrun.kit.Schemas;
import twinrun.kit.Unusable;
import twinrun.temporal.classes.Survey;
import twinrun.temporal.worker.Build;
import twinrun.temporal.worker.Code;
import twinrun.temporal.worker.Run;

/** The steps that the workflows' interfaces allow, each with a schema of its values. */
final class Steps {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final int SEED_COUNT = 100;

  private final Values values;

  /** Two workflows or two builds may give one name different types. */
  private final SortedMap<String, Set<ObjectNode>> schemas = new TreeMap<>();

  /** Why no result can be made for an activity. That matters only once it is called. */
  private final Map<String, String> obstacles = new TreeMap<>();

  Steps(List<Build> builds, Values values) {
    this.values = values;
    List.of("cancel", "fire-timer", "pause-worker").forEach(step -> add(step, Map.of()));
    builds.forEach(this::addAll);
    Survey survey = builds.getFirst().survey();
    for (String step : values.steps()) {
      String name = step.substring(step.indexOf(':') + 1);
      if (step.startsWith("complete:") && !has(step)) {
        addAnswers(name, () -> null, List.of(), survey);
      } else if (step.matches("(signal|update):.*") && !has(step)) {
        add(step, Map.of("input", values.take(step, () -> null)));
      }
    }
    values.verifyAllUsed();
  }

  private void addAll(Build build) {
    Code code = build.load(false);
    Survey survey = build.survey();
    Schemas types = values.schemas(code.json(), survey.comparedConstants());
    for (String name : survey.interfaces()) {
      Class<?> type = code.load(name);
      if (type.isAnnotationPresent(ActivityInterface.class)) {
        for (var activity : POJOActivityInterfaceMetadata.newInstance(type).getMethodsMetadata()) {
          addCalled(activity.getActivityTypeName(), activity.getMethod(), types, survey);
        }
        continue;
      }
      var workflow = POJOWorkflowInterfaceMetadata.newInstance(type, false);
      for (POJOWorkflowMethodMetadata method : workflow.getMethodsMetadata()) {
        switch (method.getType()) {
          case WORKFLOW -> {
            if (!code.byType().containsKey(method.getName())) {
              addCalled(method.getName(), method.getWorkflowMethod(), types, survey);
            }
          }
          case SIGNAL, UPDATE, QUERY -> addRequest(method, types);
          default -> {}
        }
      }
    }
    code.byType()
        .values()
        .forEach(it -> it.getWorkflowMethods().forEach(start -> addRequest(start, types)));
  }

  /** Adds what a client can send: a start, a signal, an update or a query. */
  private void addRequest(POJOWorkflowMethodMetadata method, Schemas types) {
    String step = Run.stepOf(method);
    Map<String, JsonNode> fields = new TreeMap<>();
    Type[] parameters = method.getWorkflowMethod().getGenericParameterTypes();
    try {
      if (parameters.length > 0) {
        fields.put("input", values.take(step, () -> listOf(parameters, types)));
      }
    } catch (IllegalArgumentException obstacle) {
      throw new Unusable(advice(step, obstacle.getMessage()));
    }
    if (step.startsWith("start:")) {
      ArrayNode seeds = JSON.arrayNode();
      IntStream.rangeClosed(1, SEED_COUNT).forEach(seeds::add);
      fields.put("seed", JSON.objectNode().set("enum", seeds));
    }
    add(step, fields);
  }

  private static JsonNode listOf(Type[] parameters, Schemas types) {
    ObjectNode list = JSON.objectNode().put("type", "array");
    list.put("minItems", parameters.length).put("maxItems", parameters.length);
    for (Type parameter : parameters) {
      list.withArray("prefixItems").add(types.of(parameter));
    }
    return list;
  }

  /** Adds the answers to an activity or a child, if a workflow may call it. */
  private void addCalled(String name, Method method, Schemas types, Survey survey) {
    Type result = method.getGenericReturnType();
    boolean isVoid = result == void.class || result == Void.class;
    try {
      if (survey.mayCall(method.getName())) {
        addAnswers(
            name,
            () -> isVoid ? null : types.of(result),
            List.of(method.getExceptionTypes()),
            survey);
      }
    } catch (IllegalArgumentException obstacle) {
      obstacles.put(name, obstacle.getMessage());
    }
  }

  private void addAnswers(
      String name, Supplier<JsonNode> ownResult, List<Class<?>> thrown, Survey survey) {
    JsonNode result = values.take("complete:" + name, ownResult);
    add("complete:" + name, result == null ? Map.of() : Map.of("result", result));

    // A workflow tells failures apart by comparing their type with a text.
    ArrayNode kinds = JSON.arrayNode().add("Failure");
    thrown.forEach(exception -> kinds.add(exception.getName()));
    survey.comparedConstants().stream()
        .filter(String.class::isInstance)
        .forEach(it -> kinds.add((String) it));
    Map<String, JsonNode> failure = new TreeMap<>();
    failure.put("type", JSON.objectNode().set("enum", kinds));
    if (values.take("fail:" + name, () -> null) instanceof JsonNode own) {
      failure.putAll(Values.fieldsOfFailure(name, own));
    }
    add("fail:" + name, failure);
    add("time-out:" + name, Map.of());
  }

  private void add(String step, Map<String, JsonNode> fields) {
    ObjectNode object = JSON.objectNode();
    object.putObject("properties").setAll(fields);
    fields.keySet().forEach(object.putArray("required")::add);
    schemas.computeIfAbsent(step, it -> new LinkedHashSet<>()).add(Schemas.command(step, object));
  }

  boolean has(String step) {
    return schemas.containsKey(step);
  }

  /** The names that begin with this, such as {@code signal:}. */
  List<String> beginningWith(String kind) {
    return schemas.keySet().stream().filter(step -> step.startsWith(kind)).toList();
  }

  /** Ends the run if no step can answer this activity or child. */
  void verifyAnswerable(String name) {
    if (!has("complete:" + name)) {
      String obstacle =
          obstacles.getOrDefault(name, "no interface that was found declares " + name);
      throw new Unusable(advice("complete:" + name, obstacle));
    }
  }

  private static String advice(String step, String obstacle) {
    return "no values can be made for %s, since %s. Give \"%s\" a schema in a file for --values."
        .formatted(step, obstacle, step);
  }

  /** The JSON Schema of all steps. */
  JsonNode schema() {
    ObjectNode all = JSON.objectNode();
    schemas.values().forEach(all.putArray("anyOf")::addAll);
    return all;
  }
}
