package twinrun.zeebe.cluster;

import java.util.ArrayList;
import java.util.List;
import twinrun.kit.Adapter;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.node.Node.Send;
import twinrun.zeebe.node.Node.Sweep;
import twinrun.zeebe.node.Release;
import twinrun.zeebe.state.Store;

/** The partitions of one case, and the sends in flight between them. They count from 0 here. */
public final class Cluster {
  /**
   * What is due for a banned instance stays due, and a resend may never be answered. So the cluster
   * is idle once this many rounds of sweeps in a row have led to no event.
   */
  private static final int MAX_FRUITLESS_ROUNDS = 2;

  /** Hears of each command that a partition has processed. */
  public interface Listener {
    void processed(int partition, long position, Node.Outcome outcome);
  }

  final List<Partition> partitions = new ArrayList<>();
  final List<Send> inFlight = new ArrayList<>();
  final List<Send> delivered = new ArrayList<>();
  final Recorder recorder;
  int failAfter = Node.NEVER;

  private Listener listener;
  private long nowMs;
  private long commands;
  private long events;

  public Cluster(Releases releases, Adapter.Settings settings, long nowMs, Recorder recorder) {
    this.nowMs = nowMs;
    this.recorder = recorder;
    for (int index = 0; index < settings.partitions(); index++) {
      int partition = index;
      partitions.add(
          new Partition(
              releases,
              settings.earlierRelease(),
              config(settings, partition),
              nowMs,
              batch -> recorder.noteBatch(batch, partitions.get(partition).leader())));
    }
  }

  public static Node.Config config(Adapter.Settings settings, int partition) {
    int count = Math.max(settings.partitions(), partition + 1);
    return new Node.Config(partition + 1, count, settings.batchLimit(), settings.batchLimitBytes());
  }

  public void setListener(Listener listener) {
    this.listener = listener;
  }

  /** Ends the case. */
  public void stop() {
    partitions.forEach(Partition::stop);
  }

  public long nowMs() {
    return nowMs;
  }

  /** How many commands it has processed. */
  public long commands() {
    return commands;
  }

  public void setClock(long nowMs) {
    this.nowMs = nowMs;
  }

  /** The leaders' stores. */
  public List<Store> stores() {
    return partitions.stream().map(Partition::store).toList();
  }

  /** The release that leads now. */
  public Release release() {
    return partitions.getFirst().leader().release;
  }

  public int partitionOf(String correlationKey) {
    return release().partitionOf(correlationKey, partitions.size()) - 1;
  }

  /** Logs a client's command, and gives its position. */
  public long write(int index, Node.Command command, long request, long timestampMs) {
    Partition partition = partitions.get(index);
    partition.write(List.of(partition.node(nowMs).command(command, request)), timestampMs);
    return partition.end();
  }

  /** Processes a batch on the first partition that has one, or else delivers the oldest send. */
  public boolean step() {
    for (int index = 0; index < partitions.size(); index++) {
      if (process(index)) {
        return true;
      }
    }
    if (inFlight.isEmpty()) {
      return false;
    }
    deliver(inFlight.removeFirst());
    return true;
  }

  /** Steps and sweeps, and says whether it got idle within so many commands. */
  public boolean runUntilIdle(long budget) {
    partitions.forEach(partition -> partition.setPaused(false, nowMs));
    long maxCommands = commands + budget;
    if (!drain(maxCommands)) {
      return false;
    }
    for (int fruitless = 0; fruitless < MAX_FRUITLESS_ROUNDS; ) {
      long eventsBefore = events;
      boolean hasFound = false;
      for (Sweep sweep : Sweep.values()) {
        hasFound |= sweep(sweep);
        if (!drain(maxCommands)) {
          return false;
        }
      }
      if (!hasFound) {
        break;
      }
      fruitless = events == eventsBefore ? fruitless + 1 : 0;
    }
    return true;
  }

  private boolean drain(long maxCommands) {
    while (step()) {
      if (commands > maxCommands) {
        return false;
      }
    }
    return true;
  }

  boolean process(int index) {
    Partition.Processed processed = partitions.get(index).process(nowMs, failAfter);
    if (processed == null) {
      return false;
    }
    failAfter = Node.NEVER;
    commands += processed.outcome().commands();
    events += processed.outcome().records().stream().filter(LogRecord::isEvent).count();
    collectSends(index);
    listener.processed(index, processed.source(), processed.outcome());
    return true;
  }

  /** Runs one kind of checker on every partition that is not paused. Says if it found work. */
  boolean sweep(Sweep sweep) {
    boolean hasFound = false;
    for (int index = 0; index < partitions.size(); index++) {
      Partition partition = partitions.get(index);
      if (!partition.isPaused()) {
        List<List<LogRecord>> batches = partition.node(nowMs).sweep(sweep);
        batches.forEach(batch -> partition.write(batch, nowMs));
        hasFound |= collectSends(index) || !batches.isEmpty();
      }
    }
    return hasFound;
  }

  void deliver(Send send) {
    delivered.add(send);
    recorder.noteDelivery();
    log(send);
  }

  void log(Send send) {
    write(send.partition() - 1, send.command(), -1, nowMs);
  }

  private boolean collectSends(int index) {
    List<Send> sends = partitions.get(index).node(nowMs).takeSends();
    for (Send send : sends) {
      if (send.partition() - 1 == index) {
        log(send);
      } else {
        inFlight.add(send);
      }
    }
    return !sends.isEmpty();
  }
}
