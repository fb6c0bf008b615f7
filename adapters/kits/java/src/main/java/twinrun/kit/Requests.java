package twinrun.kit;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads the parts of requests. An engine brings its own Jackson, and one from before 2.15 cannot
 * bind these names to records.
 */
final class Requests {
  /** The protocol leaves this limit out when it is the default. */
  private static final long DEFAULT_BATCH_LIMIT_BYTES = 4L << 20;

  private Requests() {}

  static Adapter.Settings settings(JsonNode json) {
    return new Adapter.Settings(
        json.get("batch_limit").asInt(),
        json.path("batch_limit_bytes").asLong(DEFAULT_BATCH_LIMIT_BYTES),
        json.get("partitions").asInt(),
        json.get("earlier_release").asBoolean());
  }

  static Adapter.Run run(JsonNode json) {
    List<Adapter.Command> commands = new ArrayList<>();
    for (JsonNode queued : json.get("commands")) {
      JsonNode given = queued.path("files");
      Map<String, String> files = new HashMap<>();
      given.fieldNames().forEachRemaining(name -> files.put(name, given.get(name).asText()));
      commands.add(
          new Adapter.Command(queued.get("ticket").asLong(), queued.get("command"), files));
    }
    return new Adapter.Run(
        json.get("now_ms").asLong(), commands, number(json, "steps"), json.get("budget").asLong());
  }

  static EventLog.Place place(JsonNode json) {
    return new EventLog.Place(json.get("partition").asInt(), json.get("position").asLong());
  }

  /** Null for none. */
  static EventLog.Snapshot snapshot(JsonNode json) {
    if (!json.isObject()) {
      return null;
    }
    return new EventLog.Snapshot(
        place(json.get("place")),
        json.get("content").asText(),
        number(json, "tail_after"),
        json.path("is_from_earlier_release").asBoolean());
  }

  static List<EventLog.Entry> entries(JsonNode json) {
    List<EventLog.Entry> entries = new ArrayList<>();
    for (JsonNode entry : json) {
      entries.add(
          new EventLog.Entry(
              entry.get("position").asLong(),
              entry.get("entry").asText(),
              entry.get("state"),
              number(entry, "digest"),
              entry.path("is_from_earlier_release").asBoolean()));
    }
    return entries;
  }

  private static Long number(JsonNode json, String field) {
    return json.hasNonNull(field) ? json.get(field).asLong() : null;
  }
}
