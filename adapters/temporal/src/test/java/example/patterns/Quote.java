package example.patterns;

import example.Shop;
import io.temporal.activity.ActivityCancellationType;
import io.temporal.activity.ActivityOptions;
import io.temporal.workflow.Async;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Asks two suppliers at once, takes the first answer, and cancels the other. */
@WorkflowInterface
public interface Quote {
  @WorkflowMethod
  BigDecimal run(String product);

  /** The implementation. */
  final class Impl implements Quote {
    private final Shop shop =
        Workflow.newActivityStub(
            Shop.class,
            ActivityOptions.newBuilder()
                .setScheduleToCloseTimeout(Duration.ofMinutes(5))
                .setHeartbeatTimeout(Duration.ofSeconds(10))
                .setCancellationType(ActivityCancellationType.WAIT_CANCELLATION_COMPLETED)
                .build());

    @Override
    public BigDecimal run(String product) {
      List<Promise<BigDecimal>> answers = new ArrayList<>();
      CancellationScope scope =
          Workflow.newCancellationScope(
              () -> {
                answers.add(Async.function(shop::price, "near " + product));
                answers.add(Async.function(shop::price, "far " + product));
              });
      scope.run();
      BigDecimal first = Promise.anyOf(answers).get();
      scope.cancel();
      answers.forEach(Promise::getFailure);
      return first;
    }
  }
}
