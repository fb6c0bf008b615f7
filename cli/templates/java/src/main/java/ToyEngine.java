import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A toy engine for chains of service tasks. Only {@link #replay} changes its state. */
final class ToyEngine {
  static final ObjectMapper JSON = new ObjectMapper();
  private static final String EMPTY = "{\"PROCESSES\": {}, \"INSTANCES\": {}, \"KEYS\": {}}";

  final ObjectNode state;
  final List<List<String>> completed = new ArrayList<>();
  private final Consumer<String> onEvent;

  /** Starts from a snapshot, or empty if that is null. */
  ToyEngine(String snapshot, Consumer<String> onEvent) {
    this.state = (ObjectNode) parse(snapshot == null ? EMPTY : snapshot);
    this.onEvent = onEvent;
  }

  void deploy(String xml) {
    List<String> sources = attributes(xml, "sequenceFlow", "sourceRef");
    List<String> targets = attributes(xml, "sequenceFlow", "targetRef");
    List<String> chain = new ArrayList<>(attributes(xml, "startEvent", "id"));
    while (sources.contains(chain.getLast())) {
      chain.add(targets.get(sources.indexOf(chain.getLast())));
    }
    emit(event("deployed", attributes(xml, "process", "id").getFirst()).putPOJO("chain", chain));
  }

  void create(String label, String process) {
    emit(event("created", label).put("process", process));
    moveOn(label);
  }

  void completeTask(String label) {
    completed.add(List.of(label, elementOf(label)));
    moveOn(label);
  }

  void cancel(String label) {
    emit(event("ended", label));
  }

  String elementOf(String label) {
    JsonNode instance = state.get("INSTANCES").get(label);
    JsonNode chain = state.get("PROCESSES").get(instance.get("process").asText());
    return chain.get(instance.get("place").asInt()).asText();
  }

  void replay(String entry) {
    JsonNode event = parse(entry);
    String name = event.get("name").asText();
    int key = event.get("key").asInt();
    ObjectNode instances = state.withObjectProperty("INSTANCES");
    state.withObjectProperty("KEYS").put("last", key);
    switch (event.get("type").asText()) {
      case "deployed" -> state.withObjectProperty("PROCESSES").set(name, event.get("chain"));
      case "created" ->
          instances.putObject(name).put("key", key).set("process", event.get("process"));
      case "moved" -> {
        ObjectNode instance = instances.withObjectProperty(name);
        instance.put("place", instance.path("place").asInt() + 1).put("job", key);
      }
      default -> instances.remove(name);
    }
  }

  static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void moveOn(String label) {
    emit(event("moved", label));
    JsonNode instance = state.get("INSTANCES").get(label);
    String process = instance.get("process").asText();
    if (instance.get("place").asInt() == state.get("PROCESSES").get(process).size() - 1) {
      completed.addAll(List.of(List.of(label, elementOf(label)), List.of(label, process)));
      emit(event("ended", label));
    }
  }

  private ObjectNode event(String type, String name) {
    int key = state.get("KEYS").path("last").asInt() + 1;
    return JSON.createObjectNode().put("type", type).put("name", name).put("key", key);
  }

  private void emit(ObjectNode event) {
    replay(event.toString());
    onEvent.accept(event.toString());
  }

  /** An attribute of each element with this name. A real engine has a parser for XML. */
  private static List<String> attributes(String xml, String element, String attribute) {
    Pattern pattern = Pattern.compile("<" + element + "\\b[^>]*? " + attribute + "=\"([^\"]*)\"");
    return pattern.matcher(xml).results().map(it -> it.group(1)).toList();
  }
}
