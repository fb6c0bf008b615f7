package twinrun.zeebe;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import twinrun.kit.Adapter.Violation;
import twinrun.zeebe.state.Store;

/** Finds rows that are left once instances are canceled, definitions deleted, messages expired. */
final class Leftovers {
  /** Counters, settings, bans, and the list of deployments, which no command deletes. */
  private static final Set<String> MEANT_TO_STAY =
      Set.of(
          "KEY",
          "PROCESS_VERSION",
          "ROUTING",
          "MESSAGE_STATS",
          "USAGE_METRICS",
          "DEPLOYMENT_RAW",
          "BANNED_INSTANCE",
          "SCALING_STARTED_AT",
          "JOB_METRICS",
          "JOB_METRICS_META",
          "JOB_METRICS_STRING_ENCODING",
          "ACTIVE_PROCESS_INSTANCE_COUNT");

  private Leftovers() {}

  static Optional<Violation> find(List<Store> stores) {
    for (Store store : stores) {
      JsonNode state = store.state();
      for (var families = state.fieldNames(); families.hasNext(); ) {
        String family = families.next();
        if (!MEANT_TO_STAY.contains(family) && !isOfDecisionsOrForms(family)) {
          String key = state.get(family).fieldNames().next();
          String row = key + " " + state.get(family).get(key);
          return Optional.of(new Violation(family, family + " still has a row", List.of(row)));
        }
      }
    }
    return Optional.empty();
  }

  /** A case has no command that deletes these. */
  private static boolean isOfDecisionsOrForms(String family) {
    return family.startsWith("DMN_") || family.startsWith("FORM");
  }
}
