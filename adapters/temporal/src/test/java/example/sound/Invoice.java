package example.sound;

import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.LocalDate;
import java.util.Optional;

/** A child whose code is elsewhere, perhaps in another language. */
@WorkflowInterface
public interface Invoice {
  @WorkflowMethod
  Optional<LocalDate> send(String receipt);

  @SignalMethod
  void note(String text);
}
