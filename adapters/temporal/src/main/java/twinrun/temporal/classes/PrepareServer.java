package twinrun.temporal.classes;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A step of the build: puts those of Temporal's classes that use the machine on {@link
 * ServerMachine}.
 */
public final class PrepareServer {
  private static final List<String> CLASSES =
      List.of(
          "testservice/StateMachines",
          "testservice/TestWorkflowMutableStateImpl",
          "testservice/TestWorkflowService",
          // These two time a local activity, and write that into the history.
          "statemachines/LocalActivityStateMachine",
          "sync/SyncWorkflowContext");

  private PrepareServer() {}

  /** Writes them below the folder that is its argument. */
  public static void main(String[] arguments) throws IOException {
    var rewriter = new Rewriter(ServerMachine.class);
    for (String name : CLASSES) {
      String file = "io/temporal/internal/" + name + ".class";
      try (InputStream original = ClassLoader.getSystemResourceAsStream(file)) {
        Path path = Path.of(arguments[0], file);
        Files.createDirectories(path.getParent());
        Files.write(path, rewriter.rewrite(original.readAllBytes()));
      }
    }
  }
}
