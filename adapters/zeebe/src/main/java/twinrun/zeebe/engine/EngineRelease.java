package twinrun.zeebe.engine;

import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.impl.SubscriptionUtil;
import io.camunda.zeebe.util.buffer.BufferUtil;
import java.util.Arrays;
import java.util.Set;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.node.Release;
import twinrun.zeebe.state.Store;

/** The release of Zeebe that this class was loaded with. */
public class EngineRelease implements Release {
  private final int lastFamily =
      Arrays.stream(ZbColumnFamilies.values()).mapToInt(Wiring::number).max().orElseThrow();

  @Override
  public int lastFamily() {
    return lastFamily;
  }

  @Override
  public EngineNode start(Node.Config config, Store store, long nowMs) {
    return new EngineNode(config, store, nowMs);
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
