import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import twinrun.kit.Adapter;
import twinrun.kit.EventLog;
import twinrun.kit.Protocol;
import twinrun.kit.Rejected;
import twinrun.kit.Unsupported;

/** Puts the engine behind twinrun's protocol. */
final class MyAdapter implements Adapter {
  private static final List<String> FEATURES =
      List.of(
          "service-task", "several-instances", "cancel", "unknown-target", "restart", "snapshot");

  private final MyLog log = new MyLog();
  private ToyEngine engine;

  public static void main(String[] arguments) throws IOException {
    Protocol.serve(new MyAdapter());
  }

  @Override
  public Hello hello(int worker) {
    return new Hello("my-engine", FEATURES, Map.of("dialect", "camunda-7", "hands_over", true));
  }

  @Override
  public void reset(Settings settings, long nowMs) {
    log.entries.clear();
    log.snapshots.clear();
    start(null);
  }

  private void start(String snapshot) {
    engine = new ToyEngine(snapshot, entry -> log.append(entry, engine.state));
  }

  /** The toy engine has no clock, and works within each command. Yours may fire timers here. */
  @Override
  public Ran run(Run run) {
    List<Reply> replies = run.commands().stream().map(this::replyTo).toList();
    return new Ran(replies, observe(), false, null, null);
  }

  private Reply replyTo(Command queued) {
    JsonNode command = queued.command();
    try {
      switch (command.get("do").asText()) {
        case "deploy" -> queued.files().values().forEach(engine::deploy);
        case "create" -> create(command.get("instance").asText(), command.get("process").asText());
        case "complete_job" -> engine.completeTask(find("job", command.get("at").asLong()));
        case "cancel" -> engine.cancel(find("key", command.get("at").asLong()));
        default -> throw new Unsupported("the engine has no command " + command.get("do").asText());
      }
      return Reply.accepted(queued.ticket());
    } catch (Rejected rejection) {
      return Reply.rejected(queued.ticket(), rejection.getMessage());
    }
  }

  private void create(String label, String process) {
    if (!engine.state.get("PROCESSES").has(process)) {
      throw new Rejected("NOT_FOUND");
    }
    engine.create(label, process);
  }

  /** The label of the instance that has this handle. */
  private String find(String field, long handle) {
    return engine.state.get("INSTANCES").properties().stream()
        .filter(it -> it.getValue().get(field).asLong() == handle)
        .findAny()
        .orElseThrow(() -> new Rejected("NOT_FOUND"))
        .getKey();
  }

  private JsonNode observe() {
    ObjectNode observation = ToyEngine.JSON.createObjectNode();
    for (var it : engine.state.get("INSTANCES").properties()) {
      long job = it.getValue().get("job").asLong();
      ObjectNode instance =
          observation.withArray("instances").addObject().put("label", it.getKey());
      ObjectNode root = instance.putObject("root");
      root.put("element", it.getValue().get("process").asText());
      root.put("handle", it.getValue().get("key").asLong());
      ObjectNode task = root.putArray("children").addObject();
      task.put("element", engine.elementOf(it.getKey())).put("handle", job);
      task.putObject("job").put("handle", job);
    }
    observation.putPOJO("completed", List.copyOf(engine.completed));
    engine.completed.clear();
    return observation;
  }

  @Override
  public boolean schedule(JsonNode choice) {
    boolean isSnapshot =
        choice.get("do").asText().equals("snapshot") && choice.get("of").asText().equals("leader");
    if (isSnapshot) {
      log.addSnapshot(engine.state.toString());
    }
    return isSnapshot;
  }

  @Override
  public String save() {
    return ToyEngine.JSON.valueToTree(log.history()).toString();
  }

  /** Recovers from the newest snapshot, and the log after it. */
  @Override
  public void resume(String saved, Settings settings, long nowMs) {
    var history = ToyEngine.JSON.convertValue(ToyEngine.parse(saved), EventLog.History.class);
    reset(settings, nowMs);
    log.entries.addAll(history.logs().getFirst());
    log.snapshots.addAll(history.snapshots());
    long position = 0;
    if (!log.snapshots.isEmpty()) {
      start(log.snapshots.getLast().content());
      position = log.snapshots.getLast().place().position();
    }
    log.entries.stream().skip(position).forEach(it -> engine.replay(it.entry()));
  }

  @Override
  public Optional<EventLog> log() {
    return Optional.of(log);
  }
}
