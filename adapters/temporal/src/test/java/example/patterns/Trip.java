package example.patterns;

import example.Shop;
import io.temporal.failure.ActivityFailure;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.workflow.Saga;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.List;

/** A saga: when a booking fails, those before it are undone, even after a cancellation. */
@WorkflowInterface
public interface Trip {
  @WorkflowMethod
  String run(String customer, boolean undoesInParallel);

  /** The implementation. */
  final class Impl implements Trip {
    private final Shop shop = Shop.stub();

    @Override
    public String run(String customer, boolean undoesInParallel) {
      var saga =
          new Saga(new Saga.Options.Builder().setParallelCompensation(undoesInParallel).build());
      try {
        for (String part : List.of("car", "hotel", "flight")) {
          saga.addCompensation(shop::release, part);
          if (!shop.reserve(part)) {
            throw ApplicationFailure.newFailure("no " + part, "SoldOut");
          }
        }
        return shop.charge(customer, shop.price("trip"), Workflow.getInfo().getWorkflowId());
      } catch (ActivityFailure | ApplicationFailure | CanceledFailure failure) {
        Workflow.newDetachedCancellationScope(() -> undo(saga)).run();
        throw failure;
      }
    }

    private static void undo(Saga saga) {
      try {
        saga.compensate();
      } catch (Saga.CompensationException failure) {
        throw ApplicationFailure.newFailureWithCause("a booking stays", "NotUndone", failure);
      }
    }
  }
}
