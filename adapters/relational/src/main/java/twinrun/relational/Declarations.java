package twinrun.relational;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import twinrun.kit.Adapter;

/** What holds for every engine that descends from Activiti. */
public final class Declarations {
  private static final List<String> RULES =
      words(
          """
          shared-variables concurrent-tokens one-correlation global-signals loop-writes-propagate
          """);

  private static final List<String> EXCLUDES =
      List.of(
          // They compensate each child, as BPMN says, where Camunda 8 compensates the loop once.
          "boundary-compensation on multi-instance",
          // They fire at every write while the condition holds, whichever variable is written.
          "conditional-event+non-interrupting",
          // A task need not have a scope of its own.
          "local-variables",
          // A token at a join does not know its flow, and the join does not notice a migration.
          "migrate with parallel-join",
          "migrate with inclusive-join",
          // A migration arms the event subprocesses of a scope that one of them has interrupted.
          "migrate with event-sub-process",
          // BPMN does not say how a compensation is compensated.
          "boundary-compensation in compensation-handler");

  /**
   * BPMN does not define what it means to put a token somewhere, or to take one away. At these
   * elements the engines have other answers than Camunda 8.
   */
  private static final List<String> WITHOUT_MOVED_TOKENS =
      List.of(
          // They run the mappings of a scope that they make, and make one afresh that was emptied.
          "sub-process",
          "event-sub-process",
          // They count a terminated child of a loop as completed, or not at all.
          "multi-instance",
          // A token that is put at a join waits there, and a join does not notice one that goes.
          "parallel-join",
          "inclusive-join",
          // A link is no element to them.
          "link",
          // A handler runs only for a throw event.
          "compensation");

  private Declarations() {}

  /**
   * The reply to {@code hello} of an engine with these features, and rules and exclusions of its
   * own.
   */
  public static Adapter.Hello hello(
      String name,
      String dialect,
      String features,
      List<String> ownRules,
      List<String> ownExcludes) {
    List<String> excludes = new ArrayList<>(EXCLUDES);
    excludes.addAll(ownExcludes);
    for (String element : WITHOUT_MOVED_TOKENS) {
      excludes.addAll(List.of("modify with " + element, "start-at with " + element));
    }
    Map<String, Object> options = new HashMap<>();
    options.put("dialect", dialect);
    options.put("rules", Stream.concat(RULES.stream(), ownRules.stream()).toList());
    options.put("excludes", excludes);
    options.put("hands_over", true);
    options.put("clock_resolution_ms", Database.TICK_MS);
    options.put("timeout_ms", 30_000);
    return new Adapter.Hello(name, words(features), options);
  }

  private static List<String> words(String text) {
    return List.of(text.strip().split("\\s+"));
  }
}
