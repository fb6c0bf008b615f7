package twinrun.zeebe.state;

import com.fasterxml.jackson.databind.JsonNode;

/** A row, which never changes. It is decoded when it is first looked at. */
public final class Row {
  private final Table table;
  private final byte[] keyBytes;
  private final byte[] valueBytes;
  private JsonNode key;
  private JsonNode value;

  /** Whether its table holds it now. */
  boolean isLive;

  /** What it has added to its table's digest, or 0. */
  long counted;

  Row(Table table, byte[] keyBytes, byte[] valueBytes) {
    this.table = table;
    this.keyBytes = keyBytes;
    this.valueBytes = valueBytes;
  }

  public byte[] keyBytes() {
    return keyBytes;
  }

  public byte[] valueBytes() {
    return valueBytes;
  }

  public JsonNode key() {
    if (key == null) {
      key = table.layout.key(keyBytes);
    }
    return key;
  }

  public JsonNode value() {
    if (value == null) {
      value = table.layout.value(valueBytes);
    }
    return value;
  }

  /** The value as states are compared and shown. */
  public JsonNode compared() {
    return table.layout.withoutDefaults(value());
  }

  /** A hash of the compared form, which is the same in every process and release. */
  long hash() {
    return mix(mix(table.number + hash(key())) + hash(compared()));
  }

  private static long hash(JsonNode node) {
    long hash = node.getNodeType().name().hashCode();
    if (node.isObject()) {
      // A sum, since the order of properties means nothing.
      for (var names = node.fieldNames(); names.hasNext(); ) {
        String name = names.next();
        hash += mix(hash(name) + hash(node.get(name)));
      }
    } else if (node.isArray()) {
      for (JsonNode item : node) {
        hash = mix(hash) + hash(item);
      }
    } else {
      hash += node.isIntegralNumber() ? mix(node.longValue()) : hash(node.asText());
    }
    return mix(hash);
  }

  private static long hash(String text) {
    long hash = text.length();
    for (int index = 0; index < text.length(); index++) {
      hash = (hash ^ text.charAt(index)) * 0x100000001b3L;
    }
    return mix(hash);
  }

  private static long mix(long bits) {
    long mixed = (bits ^ (bits >>> 31)) * 0x9e3779b97f4a7c15L;
    return mixed ^ (mixed >>> 29);
  }
}
