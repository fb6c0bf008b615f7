package example;

import io.temporal.testing.WorkflowReplayer;
import java.io.File;

/** Hands history files to Temporal's own replayer, with nothing of twinrun's in between. */
public final class OpenHistory {
  private OpenHistory() {}

  /** Takes pairs of a file and a workflow's class, and prints a line for each. */
  public static void main(String[] arguments) throws ClassNotFoundException {
    for (int index = 0; index < arguments.length; index += 2) {
      Class<?> workflow = Class.forName(arguments[index + 1]);
      try {
        WorkflowReplayer.replayWorkflowExecution(new File(arguments[index]), workflow);
        System.out.println("replays");
      } catch (Exception error) {
        boolean differs = error.toString().contains("NonDeterministicException");
        System.out.println(
            differs ? "nondeterministic" : error.toString().lines().findFirst().get());
      }
    }
    System.exit(0);
  }
}
