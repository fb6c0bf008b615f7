package twinrun.zeebe;

import java.util.List;
import java.util.Map;

/** What the adapter declares for the newest release. An older one takes away what it lacks. */
final class Declaration {
  static final List<String> FEATURES =
      words(
          """
          service-task send-task script-job business-rule-job script-task decision-task
          user-task user-task-job receive-task manual-task undefined-task
          exclusive-gateway parallel-gateway inclusive-gateway event-based-gateway
          sub-process event-sub-process call-activity call-binding ad-hoc-sub-process
          ad-hoc-worker parallel-multi-instance sequential-multi-instance
          output-collection completion-condition message-event message-throw timer-event
          timer-date timer-cycle timer-cron signal-event signal-throw error-event
          escalation-event catch-all link-event terminate-event compensation-event
          conditional-event none-throw typed-start catch-event boundary-event
          non-interrupting loop implicit-fork implicit-merge implicit-end two-tokens
          stuck-join crossing-flow overlapping-conditions input-mapping output-mapping
          rich-expression computed-attribute incident result-variables awkward-value
          execution-listener task-listener several-processes several-versions
          undeployable-file several-instances delete-definition start-instructions
          await-result cancel activate-jobs fail-job throw-error update-job
          resolve-incident set-variables message-buffer message-id correlate-message
          assign-user-task update-user-task modify migrate invalid-command ended-target
          unknown-target race batch-limit partitions sweep lost-send repeated-send
          reordered-send lagging-replay snapshot compaction restart failover upgrade
          pause injected-error batch-bytes decision form long-model long-path
          """);

  static final List<String> RULES =
      words(
          """
          last-true-flow incidents inclusive-join-waits shared-variables message-buffer
          one-correlation global-signals cycle-skips-missed-slots operation-limits simultaneous-signal
          concurrent-compensation concurrent-tokens one-catcher escalation-stops-thrower
          late-subscriptions equal-write-passes zeebe-catch-lookup loop-writes-propagate
          calls-keep-writes late-conditions lasting-boundaries lasting-handlers linked-forms
          joins-await-boundaries reentrant-handlers boundaries-skip-locals errors-carry-variables
          """);

  static final Map<String, Boolean> FULL_SIGHT =
      Map.of("scopes", true, "variables", true, "details", true, "all_completed", true);

  private Declaration() {}

  private static List<String> words(String text) {
    return List.of(text.strip().split("\\s+"));
  }
}
