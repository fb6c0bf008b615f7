package example.broken;

import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.concurrent.locks.LockSupport;

/** Waits in a loop of its own, so its workflow task never ends. */
@WorkflowInterface
public interface Spinning {
  @WorkflowMethod
  void run();

  /** The implementation. */
  final class Impl implements Spinning {
    @Override
    public void run() {
      long startMs = Workflow.currentTimeMillis();
      while (Workflow.currentTimeMillis() == startMs) {
        LockSupport.parkNanos(1_000_000);
      }
    }
  }
}
