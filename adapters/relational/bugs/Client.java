package bugs;

import java.util.List;

/** The calls of an engine's public API that the tests of its bugs make. */
interface Client {
  /** Deploys a file, on an engine that holds nothing else. */
  void deploy(String xml);

  /** Starts an instance of the process {@code process}. The other calls are for that one. */
  void start();

  /** Delivers a message to all that waits for it. */
  void publish(String message);

  /** Broadcasts a signal. */
  void signal(String name);

  /** Completes one user task of this element. */
  void complete(String element);

  /** Whether the instance has ended. */
  boolean hasEnded();

  /** The element of each user task that waits. */
  List<String> tasks();
}
