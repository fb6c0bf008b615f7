package twinrun.zeebe.planted;

import io.camunda.zeebe.engine.Engine;
import io.camunda.zeebe.engine.state.TypedEventApplier;
import io.camunda.zeebe.protocol.impl.record.value.job.JobBatchRecord;
import io.camunda.zeebe.protocol.record.intent.JobBatchIntent;
import java.lang.reflect.Field;
import java.time.InstantSource;
import java.util.Map;
import twinrun.zeebe.ZeebeAdapter;
import twinrun.zeebe.engine.EngineNode;
import twinrun.zeebe.engine.EngineRelease;
import twinrun.zeebe.node.Node;

/**
 * Zeebe with a planted replay bug, which twinrun must find: the applier of an activation takes each
 * job's deadline from its own clock, and not from the event.
 */
public final class DeadlineFromClock extends EngineRelease {
  public static void main(String[] arguments) throws InterruptedException {
    ZeebeAdapter.serve(new DeadlineFromClock());
  }

  @Override
  public EngineNode start(Node.Config config, String snapshot, long nowMs) {
    EngineNode node = super.start(config, snapshot, nowMs);
    activationAppliers(node.engine()).replaceAll((version, applier) -> wrap(applier, node.clock()));
    return node;
  }

  private static TypedEventApplier<JobBatchIntent, JobBatchRecord> wrap(
      TypedEventApplier<JobBatchIntent, JobBatchRecord> applier, InstantSource clock) {
    return (key, batch) -> {
      batch.jobs().forEach(job -> job.setDeadline(clock.millis() + batch.getTimeout()));
      applier.applyState(key, batch);
    };
  }

  @SuppressWarnings("unchecked") // The engine keeps its appliers by intent, and then by version.
  private static Map<Integer, TypedEventApplier<JobBatchIntent, JobBatchRecord>> activationAppliers(
      Engine engine) {
    var byIntent = (Map<?, ?>) field(field(engine, "eventApplier"), "mapping");
    return (Map<Integer, TypedEventApplier<JobBatchIntent, JobBatchRecord>>)
        byIntent.get(JobBatchIntent.ACTIVATED);
  }

  private static Object field(Object owner, String name) {
    try {
      Field field = owner.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return field.get(owner);
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }
}
