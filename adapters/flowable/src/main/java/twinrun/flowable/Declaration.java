package twinrun.flowable;

import java.util.List;
import java.util.Map;
import twinrun.kit.Adapter;
import twinrun.relational.Database;

/** What Flowable has. */
final class Declaration {
  private static final String FEATURES =
      """
      service-task script-task user-task manual-task
      undefined-task exclusive-gateway parallel-gateway inclusive-gateway event-based-gateway
      sub-process event-sub-process call-activity call-binding parallel-multi-instance
      sequential-multi-instance completion-condition message-event timer-event
      timer-date timer-cycle timer-cron signal-event signal-throw error-event escalation-event
      catch-all terminate-event compensation-event conditional-event none-throw
      typed-start catch-event boundary-event non-interrupting loop implicit-fork implicit-merge
      implicit-end two-tokens stuck-join crossing-flow overlapping-conditions
      result-variables several-processes several-versions several-instances
      cancel throw-error set-variables correlate-message modify migrate ended-target unknown-target
      restart
      """;

  private static final List<String> RULES =
      List.of("shared-variables", "concurrent-tokens", "one-correlation", "global-signals");

  private static final List<String> EXCLUDES =
      List.of(
          // It compensates each child, as BPMN says, where Camunda 8 compensates the whole loop
          // once.
          "boundary-compensation on multi-instance",
          // It fires at every write while its condition holds, whichever variable is written.
          "conditional-event+non-interrupting",
          // It looks at conditions only between commands, so it misses what a script writes.
          "conditional-event with script-task",
          // A migration opens every subscription afresh, as the target model has it.
          "migrate with timer",
          "migrate with message",
          "migrate with signal",
          // It has no such events.
          "start-conditional",
          "end-signal",
          "end-compensation");

  static final Adapter.Hello HELLO =
      new Adapter.Hello(
          "flowable",
          List.of(FEATURES.strip().split("\\s+")),
          Map.of(
              "dialect",
              "flowable",
              "rules",
              RULES,
              "excludes",
              EXCLUDES,
              "hands_over",
              true,
              "clock_resolution_ms",
              Database.TICK_MS,
              "timeout_ms",
              30_000));

  private Declaration() {}
}
