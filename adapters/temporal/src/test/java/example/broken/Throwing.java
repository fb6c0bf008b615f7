package example.broken;

import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.ArrayList;
import java.util.List;

/** Throws if its signal comes before its method has begun. */
@WorkflowInterface
public interface Throwing {
  @WorkflowMethod
  void run();

  @SignalMethod
  void add(String item);

  /** The implementation. */
  final class Impl implements Throwing {
    private List<String> items;

    @Override
    public void run() {
      items = new ArrayList<>();
      Workflow.await(() -> items.size() > 2);
    }

    @Override
    public void add(String item) {
      items.add(item);
    }
  }
}
