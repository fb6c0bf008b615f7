package twinrun.operaton;

import java.util.List;
import java.util.Map;
import twinrun.kit.Adapter;
import twinrun.relational.Database;

/** What Operaton has. */
final class Declaration {
  private static final String FEATURES =
      """
      service-task send-task business-rule-job script-task user-task receive-task manual-task
      undefined-task exclusive-gateway parallel-gateway inclusive-gateway event-based-gateway
      sub-process event-sub-process call-activity call-binding parallel-multi-instance
      sequential-multi-instance completion-condition message-event message-throw timer-event
      timer-date timer-cycle timer-cron signal-event signal-throw error-event escalation-event
      catch-all link-event terminate-event compensation-event conditional-event none-throw
      typed-start catch-event boundary-event non-interrupting loop implicit-fork implicit-merge
      implicit-end two-tokens stuck-join crossing-flow overlapping-conditions input-mapping
      result-variables several-processes several-versions several-instances start-instructions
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
          // It runs what a modification starts before it terminates, which may empty a scope.
          "modify with sub-process",
          // It fires at every write while its condition holds, whichever variable is written.
          "conditional-event+non-interrupting");

  static final Adapter.Hello HELLO =
      new Adapter.Hello(
          "operaton",
          List.of(FEATURES.strip().split("\\s+")),
          Map.of(
              "dialect",
              "camunda-7",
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
