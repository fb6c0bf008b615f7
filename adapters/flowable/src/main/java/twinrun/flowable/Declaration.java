package twinrun.flowable;

import java.util.List;
import twinrun.kit.Adapter;
import twinrun.relational.Declarations;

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

  private static final List<String> EXCLUDES =
      List.of(
          // It looks at conditions only between commands, so it misses what a script writes.
          "conditional-event with script-task",
          // A migration opens every subscription afresh, as the target model has it.
          "migrate with timer",
          "migrate with message",
          "migrate with signal",
          // It also starts a loop afresh.
          "migrate with multi-instance",
          // It has no such events.
          "start-conditional",
          "end-signal",
          "end-compensation");

  static final Adapter.Hello HELLO =
      Declarations.hello("flowable", "flowable", FEATURES, List.of("calls-keep-writes"), EXCLUDES);

  private Declaration() {}
}
