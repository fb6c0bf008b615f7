package example.broken;

import io.temporal.workflow.NexusServiceOptions;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;

/** Calls a Nexus operation, which the adapter does not support. */
@WorkflowInterface
public interface Remote {
  @WorkflowMethod
  void run();

  /** The implementation. */
  final class Impl implements Remote {
    @Override
    public void run() {
      var options = NexusServiceOptions.newBuilder().setEndpoint("billing").build();
      Workflow.newUntypedNexusServiceStub("Billing", options).execute("bill", String.class, "a");
    }
  }
}
