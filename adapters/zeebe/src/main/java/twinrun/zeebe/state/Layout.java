package twinrun.zeebe.state;

import static twinrun.zeebe.state.Packing.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** How the keys and values of a column family are encoded. */
public final class Layout {
  /** One field of a key or value. */
  public enum Part {
    LONG,
    INT,
    SHORT,
    BYTE,
    STRING,
    /** The rest is MessagePack. */
    OBJECT,
    /** The rest has no known form. */
    BYTES
  }

  private static final List<JsonNode> UNSET =
      List.of(JSON.numberNode(-1L), JSON.textNode(""), JSON.booleanNode(false), JSON.arrayNode());

  final String name;
  private final List<Part> key;
  private final List<Part> value;
  private final JsonNode defaults;

  /**
   * Describes a family.
   *
   * @param defaults for each property of a value that has a default, that default in MessagePack;
   *     for each nested object, a map of the same kind
   */
  public Layout(String name, List<Part> key, List<Part> value, Map<String, Object> defaults) {
    this.name = name;
    this.key = key;
    this.value = value;
    this.defaults = tree(defaults, "");
  }

  JsonNode key(byte[] bytes) {
    return decode(key, bytes);
  }

  JsonNode value(byte[] bytes) {
    return decode(value, bytes);
  }

  /** Leaves out what is at its default, so that a property that a release adds changes no row. */
  JsonNode withoutDefaults(JsonNode row) {
    return without(row, defaults);
  }

  private static JsonNode without(JsonNode row, JsonNode defaults) {
    if (!row.isObject() || defaults.isEmpty()) {
      return row;
    }
    ObjectNode rest = JSON.objectNode();
    for (var names = row.fieldNames(); names.hasNext(); ) {
      String name = names.next();
      JsonNode usual = defaults.path(name);
      JsonNode kept = without(row.get(name), usual);
      // No defaults are known for the items of a list, or a command that waits to be distributed.
      if (name.equals("commandValue") || kept.isArray() && !Packing.holdsUsersData(name)) {
        kept = withoutUnset(kept);
      }
      // An older release keeps a newer one's list, and does not know that it is empty by default.
      boolean isEmptyList = kept.isArray() && kept.isEmpty() && !Packing.holdsUsersData(name);
      boolean isEmptyObject = usual.isObject() && kept.isObject() && kept.isEmpty();
      if (!kept.equals(usual) && !isEmptyList && !isEmptyObject) {
        rest.set(name, kept);
      }
    }
    return rest;
  }

  /** Leaves out, at any depth, the one value of each type that Zeebe takes for "not set". */
  private static JsonNode withoutUnset(JsonNode node) {
    if (node.isArray()) {
      ArrayNode items = JSON.arrayNode();
      node.forEach(item -> items.add(withoutUnset(item)));
      return items;
    }
    if (!node.isObject()) {
      return node;
    }
    ObjectNode rest = JSON.objectNode();
    for (var names = node.fieldNames(); names.hasNext(); ) {
      String name = names.next();
      JsonNode value = node.get(name);
      if (!UNSET.contains(value)) {
        rest.set(name, Packing.holdsUsersData(name) ? value : withoutUnset(value));
      }
    }
    return rest;
  }

  private static JsonNode tree(Object defaults, String field) {
    if (!(defaults instanceof Map<?, ?> properties)) {
      return Packing.unpack((byte[]) defaults, field);
    }
    ObjectNode object = JSON.objectNode();
    properties.forEach((name, value) -> object.set((String) name, tree(value, (String) name)));
    return object;
  }

  private static JsonNode decode(List<Part> parts, byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    ArrayNode fields = JSON.arrayNode();
    for (Part part : parts) {
      switch (part) {
        case LONG -> fields.add(in.getLong());
        case INT -> fields.add(in.getInt());
        case SHORT -> fields.add(in.getShort());
        case BYTE -> fields.add(in.get());
        case STRING -> fields.add(new String(take(in, in.getInt()), StandardCharsets.UTF_8));
        case OBJECT -> fields.add(Packing.unpack(take(in, in.remaining())));
        case BYTES -> fields.add(Packing.opaque(take(in, in.remaining())));
      }
    }
    return fields.size() == 1 ? fields.get(0) : fields;
  }

  private static byte[] take(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }
}
