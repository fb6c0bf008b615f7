package example.patterns;

import example.Shop;
import io.temporal.workflow.QueryMethod;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;

/** A timer that signals can move. */
@WorkflowInterface
public interface Alarm {
  @WorkflowMethod
  void run(Duration delay);

  @SignalMethod
  void moveTo(Instant time);

  @QueryMethod
  Instant time();

  /** The implementation. */
  final class Impl implements Alarm {
    private final Shop shop = Shop.stub();
    private Instant time;
    private boolean isMoved;

    @Override
    public void run(Duration delay) {
      time = Objects.requireNonNullElse(time, now().plus(delay));
      while (now().isBefore(time)) {
        isMoved = false;
        Workflow.await(Duration.between(now(), time), () -> isMoved);
      }
      shop.text("owner", time);
    }

    private static Instant now() {
      return Instant.ofEpochMilli(Workflow.currentTimeMillis());
    }

    @Override
    public void moveTo(Instant later) {
      time = later;
      isMoved = true;
    }

    @Override
    public Instant time() {
      return time;
    }
  }
}
