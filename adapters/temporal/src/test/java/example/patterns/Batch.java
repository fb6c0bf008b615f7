package example.patterns;

import example.Shop;
import io.temporal.workflow.Async;
import io.temporal.workflow.ChildWorkflowOptions;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** Works through a list of any length: a page in each run, and a child for each item. */
@WorkflowInterface
public interface Batch {
  @WorkflowMethod
  int run(int offset);

  /** The implementation. */
  final class Impl implements Batch {
    private final Shop shop = Shop.stub();

    @Override
    public int run(int offset) {
      List<String> page = shop.page(offset);
      if (page.isEmpty()) {
        return offset;
      }
      List<Promise<BigDecimal>> children = new ArrayList<>();
      for (String product : page) {
        String id = Workflow.getInfo().getWorkflowId() + "/" + (offset + children.size());
        var options =
            ChildWorkflowOptions.newBuilder().setWorkflowId(id).setTaskQueue("items").build();
        children.add(
            Async.function(Workflow.newChildWorkflowStub(Quote.class, options)::run, product));
      }
      Promise.allOf(children).get();
      return Workflow.newContinueAsNewStub(Batch.class).run(offset + page.size());
    }
  }
}
