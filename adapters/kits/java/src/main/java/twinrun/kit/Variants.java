package twinrun.kit;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.TreeMap;

/** The classes of a system's commands or events. In JSON, each has its simple name in a tag. */
final class Variants<T> {
  private final String tag;
  private final Map<String, Class<? extends T>> byName = new TreeMap<>();

  Variants(String tag) {
    this.tag = tag;
  }

  /** Adds a class, or all that a sealed type permits. */
  void add(Class<? extends T> type) {
    if (type.isSealed()) {
      for (Class<?> permitted : type.getPermittedSubclasses()) {
        add(permitted.asSubclass(type));
      }
      return;
    }
    Class<?> other = byName.put(type.getSimpleName(), type);
    if (other != null && other != type) {
      throw new IllegalArgumentException(type + " and " + other + " have the same simple name");
    }
  }

  Map<String, Class<? extends T>> byName() {
    return byName;
  }

  ObjectNode write(T value, ObjectMapper json) {
    String name = value.getClass().getSimpleName();
    if (byName.get(name) != value.getClass()) {
      throw new IllegalArgumentException(value.getClass() + " is not among " + byName.keySet());
    }
    ObjectNode fields = json.valueToTree(value);
    return json.createObjectNode().put(tag, name).setAll(fields);
  }

  T read(JsonNode line, ObjectMapper json) throws JsonProcessingException {
    ObjectNode fields = line.deepCopy();
    String name = fields.remove(tag).asText();
    if (!byName.containsKey(name)) {
      throw new IllegalArgumentException(name + " is not among " + byName.keySet());
    }
    return json.treeToValue(fields, byName.get(name));
  }
}
