package twinrun.zeebe.cluster;

import java.util.ArrayList;
import java.util.List;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.Node;

/** Rebuilds a log from its commands alone, each at its recorded time. */
public final class Reprocessing {
  private Reprocessing() {}

  public static List<Batch> redo(
      Releases releases, boolean isEarlier, Node.Config config, List<Batch> log) {
    List<Batch> written = new ArrayList<>();
    var partition =
        new Partition(releases, isEarlier, config, log.getFirst().timestampMs(), written::add);
    for (Batch batch : log) {
      if (batch.source() < 0) {
        partition.write(batch.records(), batch.timestampMs());
      }
      // The commands before a batch's own left no record.
      while (partition.nextCommand() <= batch.source()) {
        int failAfter = partition.nextCommand() == batch.source() ? batch.failAfter() : Batch.NEVER;
        partition.process(batch.timestampMs(), failAfter);
      }
    }
    return written;
  }
}
