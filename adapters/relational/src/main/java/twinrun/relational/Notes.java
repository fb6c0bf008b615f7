package twinrun.relational;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** What the adapter knows of a case beside the database. The engine's listeners write to it. */
public final class Notes {
  /** Ids of equal length sort as their numbers do, also as texts. */
  private static final long FIRST_ID = 1_000_000;

  /** A step of these engines is a whole element or job, which does the work of many commands. */
  private static final int COMMANDS_IN_A_STEP = 20;

  /** What a restart carries to another process. */
  record Saved(
      long lastId, Map<String, Root> roots, Map<String, String> files, List<String> deployed) {}

  /** A root instance that has not been seen to end. */
  record Root(String label, String process) {}

  /** An element that has completed in a root instance, or in one that it called. */
  record Completion(String root, String element) {}

  final Map<String, Root> roots = new LinkedHashMap<>();
  final List<Completion> completed = new ArrayList<>();

  /** The XML of the newest version of each process. */
  final Map<String, String> files = new LinkedHashMap<>();

  /** The XML of every version. */
  final List<String> deployed = new ArrayList<>();

  /** The commands that are left to the current run. */
  long budget = Long.MAX_VALUE;

  private long lastId = FIRST_ID;

  /** The engine's next id. Ids are the same in every run of a case, and serve as handles. */
  public String nextId() {
    return Long.toString(++lastId);
  }

  /**
   * An instance or an element has started. Only a throw can stop an engine that never goes idle.
   */
  public void started(String root, String definition) {
    // The first element of a tree of instances is in its root. `create` then gives its own label.
    String process = Engine.processOf(definition);
    roots.putIfAbsent(root, new Root("@" + process, process));
    spend();
  }

  /** A task or a none end event has completed. */
  public void completed(String root, String element) {
    completed.add(new Completion(root, element));
  }

  /** What is left of the budget. A caller can tell by it whether the engine has done anything. */
  public long budget() {
    return budget;
  }

  /** Whether any file of the case has had this text. */
  public boolean hasDeployed(String text) {
    return deployed.stream().anyMatch(it -> it.contains(text));
  }

  /** Does one transaction of the engine. If it is rolled back, so is what was noted in it. */
  <T> T during(Supplier<T> transaction) {
    Set<String> rootsBefore = Set.copyOf(roots.keySet());
    int completedBefore = completed.size();
    try {
      return transaction.get();
    } catch (RuntimeException error) {
      roots.keySet().retainAll(rootsBefore);
      completed.subList(completedBefore, completed.size()).clear();
      throw error;
    }
  }

  void spend() {
    if ((budget -= COMMANDS_IN_A_STEP) < 0) {
      throw new IllegalStateException("the budget is spent");
    }
  }

  Saved save() {
    return new Saved(lastId, roots, files, deployed);
  }

  void clear() {
    restore(new Saved(FIRST_ID, Map.of(), Map.of(), List.of()));
  }

  void restore(Saved saved) {
    lastId = saved.lastId();
    completed.clear();
    roots.clear();
    roots.putAll(saved.roots());
    deployed.clear();
    deployed.addAll(saved.deployed());
    files.clear();
    files.putAll(saved.files());
  }
}
