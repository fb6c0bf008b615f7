package twinrun.zeebe;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import twinrun.kit.Adapter;
import twinrun.kit.EventLog;
import twinrun.kit.Protocol;
import twinrun.zeebe.client.Gateway;
import twinrun.zeebe.cluster.Cluster;
import twinrun.zeebe.cluster.Recorder;
import twinrun.zeebe.cluster.Releases;
import twinrun.zeebe.cluster.Schedule;
import twinrun.zeebe.engine.EngineRelease;
import twinrun.zeebe.node.Release;

/** Zeebe's engine behind twinrun's protocol. */
public final class ZeebeAdapter implements Adapter {
  /** The first case of a release loads most of it, and that on a machine that may be busy. */
  private static final long TIMEOUT_MS = 120_000;

  private final Releases releases;
  private final ZeebeLog log;
  private Settings settings;
  private long startMs;
  private Recorder recorder;
  private Running running;

  private record Running(Cluster cluster, Gateway gateway, Schedule schedule) {}

  private ZeebeAdapter(Releases releases) {
    this.releases = releases;
    log = new ZeebeLog(releases);
  }

  public static void main(String[] arguments) throws InterruptedException {
    serve(new EngineRelease());
  }

  /** Serves this release until the input ends. The script `run` sets the properties. */
  public static void serve(Release release) throws InterruptedException {
    var adapter = new ZeebeAdapter(new Releases(release, System.getProperty("zeebe.earlier")));
    Thread thread =
        release.newThread(
            () -> {
              try {
                Protocol.serve(adapter);
              } catch (IOException error) {
                throw new UncheckedIOException(error);
              }
            });
    thread.setUncaughtExceptionHandler(
        (failed, error) -> {
          error.printStackTrace();
          System.exit(1);
        });
    thread.start();
    thread.join();
  }

  @Override
  public Hello hello(int worker) {
    List<String> features = new ArrayList<>(Declaration.FEATURES);
    features.removeAll(releases.get(false).lacks());
    if (!releases.hasEarlier()) {
      features.remove("upgrade");
    }
    return new Hello(
        "zeebe-" + System.getProperty("zeebe.release"),
        features,
        Map.of(
            "rules",
            Declaration.RULES,
            "has_zeebe_defects",
            true,
            "sight",
            Declaration.FULL_SIGHT,
            // The check of leftovers first deletes every definition.
            "leftovers",
            features.contains("delete-definition"),
            "timeout_ms",
            TIMEOUT_MS));
  }

  @Override
  public void reset(Settings settings, long nowMs) {
    this.settings = settings;
    startMs = nowMs;
    recorder = log.reset(settings, nowMs);
    if (running != null) {
      running.cluster().stop();
    }
    running = null;
  }

  @Override
  public Ran run(Run run) {
    Cluster cluster = running().cluster();
    Gateway gateway = running().gateway();
    cluster.setClock(run.nowMs());
    run.commands().forEach(gateway::submit);
    long commandsBefore = cluster.commands();
    boolean gaveUp = false;
    if (run.steps() == null) {
      gaveUp = !cluster.runUntilIdle(run.budget());
    } else {
      long left = run.steps();
      while (left > 0 && cluster.step()) {
        left--;
      }
    }
    Long spent = gaveUp ? cluster.commands() - commandsBefore : null;
    return new Ran(gateway.takeReplies(), gateway.observe(), gaveUp, spent, null);
  }

  @Override
  public boolean schedule(JsonNode choice) {
    return running().schedule().carryOut(choice);
  }

  @Override
  public Optional<Violation> leftover() {
    return Leftovers.find(running().cluster().stores());
  }

  @Override
  public Optional<EventLog> log() {
    return Optional.of(log);
  }

  /** A process that only hosts a replica never needs a cluster. */
  private Running running() {
    if (running == null) {
      var cluster = new Cluster(releases, settings, startMs, recorder);
      var gateway = new Gateway(cluster, settings.batchLimitBytes());
      cluster.setListener(gateway);
      running = new Running(cluster, gateway, new Schedule(cluster));
    }
    return running;
  }
}
