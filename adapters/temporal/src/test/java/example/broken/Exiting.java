package example.broken;

import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;

/** Ends its process. */
@WorkflowInterface
public interface Exiting {
  @WorkflowMethod
  void run();

  /** The implementation. */
  final class Impl implements Exiting {
    @Override
    public void run() {
      System.exit(3);
    }
  }
}
