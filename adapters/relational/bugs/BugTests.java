package bugs;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Runs tests that show an engine's bugs, on default settings and with no code of twinrun. */
final class BugTests {
  static final String ENDED = "the instance has ended";

  /** What BPMN requires after these steps on this model. */
  private record Bug(String expected, String elements, Runnable[] steps) {}

  private final Map<String, Bug> bugs = new TreeMap<>();
  private final Client engine;

  BugTests(Client engine) {
    this.engine = engine;
  }

  /** Adds a test, which starts a process with these elements and then takes the steps. */
  void add(String name, String expected, String elements, Runnable... steps) {
    bugs.put(name, new Bug(expected, elements, steps));
  }

  /** Runs the tests with these names, or all. It exits with 1 if any bug shows. */
  void run(String[] names) {
    boolean hasShown = false;
    for (String name : names.length > 0 ? List.of(names) : bugs.keySet()) {
      Bug bug = bugs.get(name);
      if (bug == null) {
        System.err.println("There is no bug " + name + ". These are known: " + bugs.keySet());
        System.exit(2);
      }
      String actual = outcome(bug);
      boolean shows = !actual.equals(bug.expected());
      hasShown |= shows;
      String verdict = shows ? "shows" : "does not show";
      System.out.printf(
          "%s %s%n  expected %s%n  actual   %s%n", name, verdict, bug.expected(), actual);
    }
    System.exit(hasShown ? 1 : 0);
  }

  private String outcome(Bug bug) {
    // A model that the engine refuses is a mistake in the test, so it must not count as the bug.
    engine.deploy(Models.file(bug.elements()));
    try {
      engine.start();
      List.of(bug.steps()).forEach(Runnable::run);
    } catch (RuntimeException | StackOverflowError error) {
      return "it throws " + error;
    }
    return engine.hasEnded() ? ENDED : "waiting at " + engine.tasks().stream().sorted().toList();
  }
}
