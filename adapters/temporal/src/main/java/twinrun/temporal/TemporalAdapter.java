package twinrun.temporal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import twinrun.kit.EventLog;
import twinrun.kit.SystemAdapter;
import twinrun.kit.SystemProtocol;
import twinrun.kit.Unusable;
import twinrun.temporal.classes.Machine;
import twinrun.temporal.history.CaseLog;
import twinrun.temporal.worker.Build;
import twinrun.temporal.worker.Observer;
import twinrun.temporal.worker.Run;
import twinrun.temporal.worker.Worker;

/** Puts a user's Temporal workflows behind twinrun's protocol. See {@code docs/temporal.md}. */
public final class TemporalAdapter implements SystemAdapter {
  private static final int MIN_USUAL_STEPS = 20;
  private static final int MAX_USUAL_STEPS = 120;
  private static final int STEPS_AN_ACTIVITY = 4;

  private final Options options;
  private final Build current;
  private final Build earlier;
  private final Steps steps;
  private final CaseLog log;
  private boolean beganEarlier;

  /** It is made at the first step, since a process that only replays is reset too. */
  private Case running;

  /** twinrun's clock. Timers and time-outs move the server's further. */
  private long toldMs;

  private Unusable obstacle;

  private TemporalAdapter(Options options) throws IOException {
    this.options = options;
    current = new Build(options.classPath(), options);
    current.verifyNames();
    earlier = options.earlier() == null ? null : new Build(options.earlier(), options);
    var builds = earlier == null ? List.of(current) : List.of(current, earlier);
    steps = new Steps(builds, new Values(options.values()));
    log = new CaseLog(current, earlier, () -> running().worker().runs());
  }

  /** Serves the workflows that the command line names, or says why it cannot. */
  public static void main(String[] arguments) throws IOException {
    System.setOut(System.err);
    try {
      SystemProtocol.serve(new TemporalAdapter(Options.parse(List.of(arguments))));
    } catch (UnsupportedClassVersionError error) {
      exit("Set JAVA_HOME to a JDK as new as the one that compiled your classes.\n" + error);
    } catch (LinkageError | TypeNotPresentException error) {
      exit("A class cannot be loaded. Does --classpath have all that yours need?\n" + error);
    } catch (Unusable | IllegalArgumentException error) {
      exit(error.getMessage());
    }
    // A workflow may have started a thread of its own.
    System.exit(0);
  }

  private static void exit(String cause) {
    System.err.println(cause);
    System.exit(2);
  }

  @Override
  public Hello hello(int worker) {
    int activities = steps.beginningWith("complete:").size();
    return new Hello(
        ("temporal " + String.join(" ", options.workflows())).strip(),
        steps.schema(),
        Map.ofEntries(
            Map.entry("offers", true),
            Map.entry("audits", true),
            Map.entry("timeout_ms", options.timeoutMs()),
            Map.entry("schedules", earlier == null ? List.of() : List.of("upgrade")),
            Map.entry(
                "usual_steps",
                Math.clamp(STEPS_AN_ACTIVITY * activities, MIN_USUAL_STEPS, MAX_USUAL_STEPS)),
            // A side effect may give another value in each run, and no rejected step reaches a
            // workflow.
            Map.entry("skips", List.of("rerun", "rejection")),
            Map.entry(
                "archive", Map.of("keeps_all", true, "leaves_out", Observer.Family.values()))));
  }

  @Override
  public void reset(boolean isEarlierRelease, long nowMs) {
    if (running != null) {
      running.worker().close();
    }
    running = null;
    beganEarlier = isEarlierRelease;
    toldMs = nowMs;
    log.reset(isEarlierRelease);
  }

  private Case running() {
    if (running == null) {
      Machine.become(false, 0);
      running = new Case(new Worker((beganEarlier ? earlier : current).load(false), toldMs));
    }
    return running;
  }

  @Override
  public Object submit(ObjectNode command, long nowMs) {
    keepingObstacle(() -> running().take(command));
    return null;
  }

  @Override
  public boolean schedule(JsonNode upgrade) {
    Worker worker = running().worker();
    if (!log.upgrade()) {
      return false;
    }
    worker.upgrade(current.load(false));
    keepingObstacle(worker::settle);
    return true;
  }

  /** Only the reply to {@code show}, which follows every step, can name an obstacle. */
  private void keepingObstacle(Runnable work) {
    try {
      work.run();
    } catch (Unusable met) {
      obstacle = met;
    }
  }

  @Override
  public Shown show(long nowMs) {
    if (obstacle != null) {
      throw obstacle;
    }
    Worker worker = running().worker();
    if (nowMs > toldMs) {
      worker.passTime(nowMs - toldMs, () -> true);
      toldMs = nowMs;
    }
    ObjectNode state = JsonNodeFactory.instance.objectNode();
    for (Run run : worker.runs()) {
      state
          .withObjectProperty("EVENTS")
          .put(run.onServer().id().getRunId(), run.onServer().history().size());
    }
    return new Shown(state, Offers.in(running, steps), worker.violation());
  }

  @Override
  public Optional<EventLog> log() {
    return Optional.of(log);
  }
}
