package twinrun.zeebe;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import twinrun.kit.EventLog.Explanation;
import twinrun.zeebe.cluster.Member;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.state.Packing;
import twinrun.zeebe.state.Row;

/** Zeebe's records and rows in a person's words, for the screen of a failure. */
final class Words {
  private Words() {}

  static List<String> describe(Batch batch) {
    List<String> lines = new ArrayList<>();
    for (LogRecord record : batch.records()) {
      JsonNode value = Packing.unpack(record.value());
      String element = value.has("elementId") ? " " + value.get("elementId").asText() : "";
      String rejection = record.isRejection() ? " rejected with " + record.rejectionType() : "";
      long position = batch.firstPosition() + lines.size();
      lines.add(
          "%d %s %s%s%s, key %d %s"
              .formatted(
                  position,
                  record.valueType(),
                  record.intent(),
                  element,
                  rejection,
                  record.key(),
                  value));
    }
    return lines;
  }

  /** Replays a log record by record, to learn what its keys stand for and what wrote a row. */
  static Explanation explain(Member replica, List<Batch> log, String family, String key) {
    Map<Long, String> names = new HashMap<>();
    String writer = "no event writes it on replay";
    JsonNode before = null;
    for (Batch batch : log) {
      for (int index = 0; index < batch.records().size(); index++) {
        LogRecord record = batch.records().get(index);
        if (record.isEvent() && record.key() >= 0) {
          names.computeIfAbsent(record.key(), absent -> name(record));
        }
        replica.replay(batch.only(index), batch.timestampMs());
        Row row = find(replica, family, key);
        JsonNode after = row == null ? null : row.value();
        if (after == null ? before != null : !after.equals(before)) {
          writer =
              "last written by %s %s, position %d"
                  .formatted(record.valueType(), record.intent(), batch.firstPosition() + index);
        }
        before = after;
      }
    }
    return new Explanation(subject(key, names), writer, names);
  }

  private static Row find(Member replica, String family, String key) {
    return replica.store().rows(family).stream()
        .filter(row -> row.key().toString().equals(key))
        .findFirst()
        .orElse(null);
  }

  /** A row's key, with a name in place of each of Zeebe's keys that has one. */
  private static String subject(String key, Map<Long, String> names) {
    String subject = key.replaceAll("^\\[|]$", "").replace(",", ", ");
    for (var name : names.entrySet()) {
      subject = subject.replace(name.getKey().toString(), name.getValue());
    }
    return subject;
  }

  /** What the key of an entity's first event stands for, such as `job of task_1`. */
  private static String name(LogRecord record) {
    JsonNode value = Packing.unpack(record.value());
    String kind = record.valueType().toLowerCase(Locale.ROOT).replace('_', ' ');
    if (value.has("elementId")) {
      String element = value.get("elementId").asText();
      return kind.equals("process instance") ? element : kind + " of " + element;
    }
    String name = value.path("name").asText(value.path("bpmnProcessId").asText());
    return kind + " " + (name.isEmpty() ? "#" + (record.key() & Integer.MAX_VALUE) : name);
  }
}
