package twinrun.kit;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Puts an {@link Adapter} behind twinrun's JSON lines on standard input and output. */
public final class Protocol {
  private static final int VERSION = 1;
  private static final Map<String, Object> DONE = Map.of();

  private final ObjectMapper json =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);
  private final Adapter adapter;

  private Protocol(Adapter adapter) {
    this.adapter = adapter;
  }

  /** Answers requests until the input ends. Whatever else is printed goes to standard error. */
  public static void serve(Adapter adapter) throws IOException {
    OutputStream output = new FileOutputStream(FileDescriptor.out);
    System.setOut(System.err);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var protocol = new Protocol(adapter);
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      output.write((protocol.answer(line) + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }

  private String answer(String line) throws JsonProcessingException {
    JsonNode request = json.readTree(line);
    String name = request.fieldNames().next();
    try {
      return json.writeValueAsString(dispatch(name, request.get(name)));
    } catch (RuntimeException | StackOverflowError | AssertionError error) {
      error.printStackTrace();
      String kind = error.getClass().getSimpleName();
      return json.writeValueAsString(Map.of("error", error.toString(), "kind", kind));
    }
  }

  private Object dispatch(String name, JsonNode body) {
    switch (name) {
      case "hello":
        return hello(body.get("worker").asInt());
      case "reset":
        adapter.reset(Requests.settings(body.get("settings")), body.get("now_ms").asLong());
        return DONE;
      case "run":
        return adapter.run(Requests.run(body));
      case "schedule":
        return Map.of("done", adapter.schedule(body));
      case "leftover":
        return field("violation", adapter.leftover());
      default:
        return dispatchToLog(adapter.log().orElseThrow(() -> unknown(name)), name, body);
    }
  }

  private Object dispatchToLog(EventLog log, String name, JsonNode body) {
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
        return Map.of("lines", log.describe(body.get("entry").asText()));
      case "explain":
        return log.explain(
            Requests.entries(body.get("entries")),
            body.get("family").asText(),
            body.get("key").asText());
      default:
        throw unknown(name);
    }
  }

  private Map<String, Object> hello(int worker) {
    Adapter.Hello hello = adapter.hello(worker);
    Map<String, Object> reply = new LinkedHashMap<>();
    reply.put("version", VERSION);
    reply.put("name", hello.name());
    reply.put("features", hello.features());
    reply.put("log", adapter.log().isPresent());
    reply.put("replays_all", adapter.log().isPresent());
    reply.putAll(hello.options());
    return reply;
  }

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

  private static Map<String, Object> field(String name, Optional<?> value) {
    return value.isPresent() ? Map.of(name, value.get()) : DONE;
  }

  private static RuntimeException unknown(String request) {
    return new UnsupportedOperationException("this adapter does not answer `" + request + "`");
  }
}
