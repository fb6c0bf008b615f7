package twinrun.kit;

import static twinrun.kit.Lines.DONE;
import static twinrun.kit.Lines.field;
import static twinrun.kit.Lines.unknown;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Answers the requests about a log and its replica, which every kind of system shares. */
final class LogRequests {
  private LogRequests() {}

  static Object answer(EventLog log, String name, JsonNode body) {
    switch (name) {
      case "history":
        return log.history();
      case "start_replica":
        log.startReplica(
            body.get("partition").asInt(),
            body.get("is_earlier_release").asBoolean(),
            Requests.snapshot(body.path("snapshot")));
        return withDigest(log, DONE);
      case "replay":
        return withDigest(log, field("stopped", log.replay(body.get("entry").asText())));
      case "replay_all":
        return withDigest(log, field("parting", replayAll(log, body.get("entries"))));
      case "replica_state":
        return Map.of("state", log.replicaState());
      case "replica_snapshot":
        return field("snapshot", log.replicaSnapshot());
      case "keep_whole_state":
        log.keepWholeState(Requests.place(body));
        return DONE;
      case "reprocess":
        return field(
            "entries",
            log.reprocess(body.get("partition").asInt(), Requests.entries(body.get("entries"))));
      case "describe":
        String entry = body.get("entry").asText();
        Map<String, String> files = log.files(entry);
        return new Described(log.describe(entry), files.isEmpty() ? null : files);
      case "explain":
        return log.explain(
            Requests.entries(body.get("entries")),
            body.get("family").asText(),
            body.get("key").asText());
      default:
        throw unknown(name);
    }
  }

  private record Described(List<String> lines, Map<String, String> files) {}

  /** The entry that the replica refused, or after which its digest was not the expected one. */
  private record Divergence(int index, String stopped) {}

  private static Optional<Divergence> replayAll(EventLog log, JsonNode entries) {
    for (int index = 0; index < entries.size(); index++) {
      JsonNode offered = entries.get(index);
      Optional<String> stopped = log.replay(offered.get("entry").asText());
      if (stopped.isPresent()
          || offered.hasNonNull("digest")
              && offered.get("digest").asLong() != log.replicaDigest().orElseThrow()) {
        return Optional.of(new Divergence(index, stopped.orElse(null)));
      }
    }
    return Optional.empty();
  }

  private static Map<String, Object> withDigest(EventLog log, Map<String, Object> fields) {
    Map<String, Object> reply = new LinkedHashMap<>(fields);
    log.replicaDigest().ifPresent(digest -> reply.put("digest", digest));
    return reply;
  }
}
