package twinrun.operaton;

import java.util.List;
import twinrun.kit.Adapter;
import twinrun.relational.Declarations;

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
      output-mapping restart
      """;

  private static final List<String> EXCLUDES =
      List.of(
          // It tests the condition once the child's own variables have gone.
          "completion-condition+input-mapping",
          // A handler's outputs go to the scope that it compensates, which has ended.
          "compensation-handler+output-mapping");

  // It does not follow calls-keep-writes: a called process that ends with an error passes its
  // writes.
  static final Adapter.Hello HELLO =
      Declarations.hello("operaton", "camunda-7", FEATURES, List.of(), EXCLUDES);

  private Declaration() {}
}
