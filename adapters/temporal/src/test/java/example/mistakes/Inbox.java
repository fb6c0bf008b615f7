package example.mistakes;

import example.Shop;
import io.temporal.workflow.QueryMethod;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Changes its state in a query, of which the history has no trace. */
@WorkflowInterface
public interface Inbox {
  @WorkflowMethod
  void run();

  @SignalMethod
  void put(String note);

  @QueryMethod
  List<String> take(String reader);

  /** The implementation. */
  final class Impl implements Inbox {
    private final Shop shop = Shop.stub();
    private final List<String> notes = new ArrayList<>();

    @Override
    public void run() {
      Workflow.sleep(Duration.ofDays(1));
      if (!notes.isEmpty()) {
        shop.mail("owner", "you have unread notes");
      }
    }

    @Override
    public void put(String note) {
      notes.add(note);
    }

    @Override
    public List<String> take(String reader) {
      List<String> taken = List.copyOf(notes);
      notes.clear();
      return taken;
    }
  }
}
