package twinrun.zeebe.engine;

import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.impl.SubscriptionUtil;
import io.camunda.zeebe.util.buffer.BufferUtil;
import java.util.Arrays;
import java.util.Set;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.node.Release;
import twinrun.zeebe.reuse.Pool;
import twinrun.zeebe.state.Store;

/** The release of Zeebe that this class was loaded with. */
public class EngineRelease implements Release {
  /** All that the start of an empty engine depends on. */
  private record Placement(int partition, int partitions) {}

  static {
    RememberingParser.install();
  }

  private final Pool<Placement, EngineNode> emptyEngines = new Pool<>();
  private final int lastFamily =
      Arrays.stream(ZbColumnFamilies.values()).mapToInt(Wiring::number).max().orElseThrow();

  @Override
  public int lastFamily() {
    return lastFamily;
  }

  @Override
  public EngineNode start(Node.Config config, String snapshot, long nowMs) {
    // A new engine looks up its services, such as DMN's mapping of values, in the thread's loader.
    Thread.currentThread().setContextClassLoader(EngineRelease.class.getClassLoader());
    if (snapshot != null) {
      return new EngineNode(config, Store.restore(snapshot), nowMs);
    }
    var placement = new Placement(config.partition(), config.partitions());
    EngineNode node = emptyEngines.take(placement, () -> EngineNode.empty(config, nowMs));
    node.setLimits(config);
    node.setClock(nowMs);
    return node;
  }

  @Override
  public void stop(Node node) {
    emptyEngines.giveBack((EngineNode) node);
  }

  @Override
  public String resource(String file) {
    return Wiring.resource(file);
  }

  @Override
  public int partitionOf(String correlationKey, int partitions) {
    return SubscriptionUtil.getSubscriptionPartitionId(
        BufferUtil.wrapString(correlationKey), partitions);
  }

  @Override
  public Thread newThread(Runnable work) {
    return Wiring.newThread(work);
  }

  @Override
  public Set<String> lacks() {
    return Wiring.LACKS;
  }
}
