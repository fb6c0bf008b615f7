package example.broken;

import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;

/** Writes to the process's standard output, past {@code System.out}. */
@WorkflowInterface
public interface Scribbling {
  @WorkflowMethod
  void run();

  /** The implementation. */
  final class Impl implements Scribbling {
    @Override
    public void run() {
      new PrintStream(new FileOutputStream(FileDescriptor.out), true).println("junk");
    }
  }
}
