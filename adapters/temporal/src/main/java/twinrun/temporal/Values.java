package twinrun.temporal;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import twinrun.kit.Schemas;
import twinrun.kit.Unusable;

/**
 * Which values steps have: those of their types, unless the file for {@code --values} has others.
 */
final class Values {
  /** A number is often a count of activities to start, so most stay small. */
  private static final int MAX_USUAL_NUMBER = 100;

  private final Path file;
  private final Map<String, JsonNode> given = new TreeMap<>();
  private final Set<String> unused = new TreeSet<>();

  /** Reads a file of schemas by step, class or field. With null there are none. */
  Values(Path file) {
    this.file = file;
    if (file == null) {
      return;
    }
    JsonNode root;
    try {
      root = new ObjectMapper().readTree(Files.readString(file));
    } catch (JsonProcessingException error) {
      throw new Unusable(
          file + ", line " + error.getLocation().getLineNr() + ": " + error.getOriginalMessage());
    } catch (IOException error) {
      throw new Unusable(file + " cannot be read: " + error);
    }
    if (!root.isObject() || !root.valueStream().allMatch(JsonNode::isObject)) {
      throw new Unusable(file + " must hold an object with a JSON Schema under each key.");
    }
    root.forEachEntry(given::put);
    unused.addAll(given.keySet());
  }

  /** The steps that the file names. */
  List<String> steps() {
    return given.keySet().stream().filter(key -> key.contains(":")).toList();
  }

  /** The file's schema under a key, or else the supplier's. */
  JsonNode take(String key, Supplier<JsonNode> otherwise) {
    unused.remove(key);
    return given.containsKey(key) ? given.get(key) : otherwise.get();
  }

  /** The schemas that the file gives for a failure's {@code type} and {@code details}. */
  static Map<String, JsonNode> fieldsOfFailure(String name, JsonNode schema) {
    Map<String, JsonNode> fields = new TreeMap<>();
    schema.path("properties").forEachEntry(fields::put);
    if (fields.isEmpty() || !Set.of("type", "details").containsAll(fields.keySet())) {
      throw new Unusable(
          "The \"properties\" of fail:" + name + " can be \"type\" and \"details\".");
    }
    return fields;
  }

  /** A misspelt key would change nothing. */
  void verifyAllUsed() {
    if (!unused.isEmpty()) {
      throw new Unusable(
          file + " names " + unused + ", but no step has such a name, class or field.");
    }
  }

  /** The schemas of types, whose texts and numbers are often those that the code compares with. */
  Schemas schemas(ObjectMapper json, Set<Object> constants) {
    return new Schemas(json, key -> take(key, () -> null), plain -> narrow(plain, constants));
  }

  private static ObjectNode narrow(ObjectNode plain, Set<Object> constants) {
    boolean isText = plain.get("type").asText().equals("string");
    ArrayNode telling = plain.arrayNode();
    for (Object constant : constants) {
      if (isText && constant instanceof String text) {
        telling.add(text);
      } else if (!isText && constant instanceof Number number && isPlausible(number)) {
        telling.add(number.longValue() - 1).add(number.longValue()).add(number.longValue() + 1);
      }
    }
    if (!isText) {
      plain.put("minimum", 0).put("maximum", MAX_USUAL_NUMBER);
    }
    if (telling.isEmpty()) {
      return plain;
    }
    ObjectNode either = plain.objectNode();
    either.putArray("anyOf").add(plain).addObject().set("enum", telling);
    return either;
  }

  private static boolean isPlausible(Number number) {
    return number.longValue() > 0 && number.longValue() < Integer.MAX_VALUE;
  }
}
