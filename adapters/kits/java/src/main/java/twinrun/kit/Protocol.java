package twinrun.kit;

import static twinrun.kit.Lines.DONE;
import static twinrun.kit.Lines.field;
import static twinrun.kit.Lines.unknown;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** Puts a BPMN engine's {@link Adapter} behind twinrun's protocol. */
public final class Protocol {
  private final Adapter adapter;

  private Protocol(Adapter adapter) {
    this.adapter = adapter;
  }

  /** Answers requests until the input ends. Whatever else is printed goes to standard error. */
  public static void serve(Adapter adapter) throws IOException {
    Lines.serve(new Protocol(adapter)::dispatch);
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
      case "save":
        return Map.of("saved", adapter.save());
      case "resume":
        adapter.resume(
            body.path("saved").textValue(),
            Requests.settings(body.get("settings")),
            body.get("now_ms").asLong());
        return DONE;
      case "leftover":
        return field("violation", adapter.leftover());
      default:
        return LogRequests.answer(adapter.log().orElseThrow(() -> unknown(name)), name, body);
    }
  }

  private Map<String, Object> hello(int worker) {
    Adapter.Hello hello = adapter.hello(worker);
    Map<String, Object> reply = new LinkedHashMap<>();
    reply.put("version", Lines.VERSION);
    reply.put("name", hello.name());
    reply.put("features", hello.features());
    reply.put("log", adapter.log().isPresent());
    reply.put("replays_all", adapter.log().isPresent());
    reply.putAll(hello.options());
    return reply;
  }
}
