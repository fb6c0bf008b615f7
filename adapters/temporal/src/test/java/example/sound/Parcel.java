package example.sound;

import example.Shop;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;

/** A child of {@link Order}, which runs beside it. Its static counter decides nothing. */
@WorkflowInterface
public interface Parcel {
  @WorkflowMethod
  boolean run(int weight);

  /** The implementation. */
  final class Impl implements Parcel {
    private static int started;

    private final Shop shop = Shop.stub();

    @Override
    public boolean run(int weight) {
      started++;
      Workflow.sleep(Duration.ofMinutes(weight));
      return shop.reserve("van");
    }
  }
}
