package twinrun.kit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Puts {@link Handlers} behind twinrun's JSON lines on standard input and output. */
public final class HandlerProtocol {
  private static final ObjectMapper PAYLOADS = new ObjectMapper().findAndRegisterModules();

  private final Function<Clock, Handlers> create;
  private Handlers handlers;
  private volatile long nowMs;
  private volatile boolean hasReadClock;

  // A sweep reports each event that it sends, then its end, and waits in between.
  private volatile CompletableFuture<Object> report;
  private volatile CompletableFuture<Void> goOn;

  private interface Work {
    void run() throws Exception;
  }

  private HandlerProtocol(Function<Clock, Handlers> create) {
    this.create = create;
  }

  /**
   * Answers requests until the input ends, and then ends the process. The function is called once,
   * with the check's clock. Whatever is printed goes to standard error.
   */
  public static void serve(Function<Clock, Handlers> create) throws IOException {
    Lines.serve(new HandlerProtocol(create)::dispatch);
    // A pool's or a framework's threads would keep it alive.
    System.exit(0);
  }

  private Object dispatch(String name, JsonNode body) {
    return switch (name) {
      case "hello" -> {
        InstantSource clock = this::now;
        handlers = create.apply(clock.withZone(ZoneOffset.UTC));
        yield Map.of("version", Lines.VERSION);
      }
      case "reset" -> run(body, () -> handlers.reset(body.get("node").asText()));
      case "handle" -> run(body, () -> handlers.handle(event(body.get("event"))));
      case "sweep" -> nextReport(() -> Thread.ofPlatform().start(() -> sweep(body)));
      case "go_on" -> nextReport(() -> goOn.complete(null));
      default -> throw Lines.unknown(name);
    };
  }

  private Instant now() {
    hasReadClock = true;
    return Instant.ofEpochMilli(nowMs);
  }

  private Object run(JsonNode body, Work work) {
    nowMs = body.get("now_ms").asLong();
    hasReadClock = false;
    try {
      work.run();
      return Map.of("has_read_clock", hasReadClock);
    } catch (Exception | AssertionError | LinkageError | StackOverflowError error) {
      // Frameworks wrap a driver's exception, and only the innermost says what happened.
      Throwable cause = error;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      return Map.of("error", cause.toString());
    }
  }

  private void sweep(JsonNode body) {
    Object end = run(body, () -> handlers.sweep(this::send));
    report.complete(end);
  }

  private void send(String type, String stream, Object payload) {
    var wait = new CompletableFuture<Void>();
    goOn = wait;
    JsonNode json = PAYLOADS.valueToTree(payload);
    report.complete(Map.of("sends", Map.of("type", type, "stream", stream, "payload", json)));
    wait.join();
  }

  private Object nextReport(Runnable move) {
    report = new CompletableFuture<>();
    move.run();
    return report.join();
  }

  private static Handlers.Event event(JsonNode json) {
    return new Handlers.Event(
        json.get("type").asText(),
        json.get("stream").asText(),
        json.get("position").asLong(),
        Instant.ofEpochMilli(json.get("timestamp_ms").asLong()),
        json.get("payload"));
  }
}
