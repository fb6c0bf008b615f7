package example.mistakes;

import example.Shop;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;
import java.time.Instant;

/** Reads the machine's clock, where it should call {@code Workflow.currentTimeMillis}. */
@WorkflowInterface
public interface Reminder {
  @WorkflowMethod
  void run(String customer);

  @SignalMethod
  void paid();

  /** The implementation. */
  final class Impl implements Reminder {
    private final Shop shop = Shop.stub();
    private boolean isPaid;

    @Override
    public void run(String customer) {
      Instant due = Instant.now().plus(Duration.ofDays(1));
      while (!Workflow.await(Duration.ofDays(1), () -> isPaid)) {
        if (Instant.now().isAfter(due)) {
          shop.text(customer, "your account is closed");
          return;
        }
        shop.mail(customer, "please pay");
      }
    }

    @Override
    public void paid() {
      isPaid = true;
    }
  }
}
