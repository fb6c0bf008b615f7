package twinrun.kit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Puts a {@link SystemAdapter} behind twinrun's protocol. */
public final class SystemProtocol {
  private final SystemAdapter adapter;

  private SystemProtocol(SystemAdapter adapter) {
    this.adapter = adapter;
  }

  /** Answers requests until the input ends. Whatever else is printed goes to standard error. */
  public static void serve(SystemAdapter adapter) throws IOException {
    Lines.serve(new SystemProtocol(adapter)::dispatch);
  }

  private Object dispatch(String name, JsonNode body) {
    long nowMs = body.path("now_ms").asLong();
    switch (name) {
      case "hello":
        return hello(body.get("worker").asInt());
      case "reset":
        adapter.reset(body.path("settings").path("earlier_release").asBoolean(), nowMs);
        return Lines.DONE;
      case "submit":
        return submit((ObjectNode) body.get("command"), nowMs);
      case "show":
        return show(nowMs);
      case "schedule":
        return Map.of("done", adapter.schedule(body));
      case "save":
        return Map.of("saved", adapter.save());
      case "resume":
        adapter.resume(body.path("saved").textValue(), nowMs);
        return Lines.DONE;
      default:
        return LogRequests.answer(adapter.log().orElseThrow(() -> Lines.unknown(name)), name, body);
    }
  }

  private Map<String, Object> submit(ObjectNode command, long nowMs) {
    try {
      Object result = adapter.submit(command, nowMs);
      return Map.of("accepted", Objects.requireNonNullElse(result, NullNode.instance));
    } catch (Rejected rejected) {
      return Map.of("rejected", String.valueOf(rejected.getMessage()));
    }
  }

  private Object show(long nowMs) {
    try {
      return adapter.show(nowMs);
    } catch (Unusable unusable) {
      return Map.of("state", Lines.DONE, "unusable", unusable.getMessage());
    }
  }

  private Map<String, Object> hello(int worker) {
    SystemAdapter.Hello hello = adapter.hello(worker);
    Map<String, Object> reply = new LinkedHashMap<>();
    reply.put("version", Lines.VERSION);
    reply.put("name", hello.name());
    reply.put("commands", hello.commands());
    reply.put("log", adapter.log().isPresent());
    reply.put("replays_all", adapter.log().isPresent());
    reply.putAll(hello.options());
    return reply;
  }
}
