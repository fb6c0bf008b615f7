package twinrun.temporal;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import twinrun.temporal.worker.Pending;
import twinrun.temporal.worker.Worker;

/**
 * The steps that make sense at one moment of a case. One that is listed more often is drawn more
 * often.
 *
 * <p>If every activity could fail, few cases would get past the first ones. So three starts in four
 * go well up to an activity that their seed picks, and that one is likely to go wrong.
 */
final class Offers {
  private static final int RARE = 1;
  private static final int USUAL = 3;
  private static final int LIKELY = 9;

  /** One start in so many has trouble from its beginning. */
  private static final int RESTLESS_PERIOD = 4;

  /** A cancellation or a pause fits at any moment, so it is offered only at every so many steps. */
  private static final int INTERRUPTION_PERIOD = 4;

  private final List<ObjectNode> offers = new ArrayList<>();

  private Offers() {}

  static List<ObjectNode> in(Case running, Steps steps) {
    var all = new Offers();
    int seed = running.seed();
    int activities = Math.max(1, steps.beginningWith("complete:").size());
    int calmAnswers = seed % RESTLESS_PERIOD == 0 ? -1 : seed / RESTLESS_PERIOD % activities;
    int toGo = calmAnswers - running.answerCount();
    int trouble = toGo > 0 ? 0 : toGo == 0 ? LIKELY : RARE;

    Worker worker = running.worker();
    List<Pending> pending = worker.pending();
    all.addAnswers(pending, trouble, steps);
    // A workflow that waits for no activity most likely waits for one of these.
    int request = pending.isEmpty() ? USUAL : RARE;
    if (worker.msToNextTimer().isPresent()) {
      all.add("fire-timer", pending.isEmpty() ? USUAL - 1 : RARE);
    }
    boolean interrupts = (running.stepCount() + seed) % INTERRUPTION_PERIOD == 0;
    for (String kind : List.of("signal:", "update:", "query:")) {
      for (String step : steps.beginningWith(kind)) {
        if (running.current().filter(run -> run.handles(step)).isPresent()) {
          all.add(step, !kind.equals("query:") ? request : interrupts ? RARE : 0);
        }
      }
    }
    if (running.current().isEmpty()) {
      worker.code().byType().keySet().forEach(type -> all.add("start:" + type, LIKELY));
    }
    if (interrupts) {
      all.add("cancel", trouble > 0 && running.cancelable().isPresent() ? RARE : 0);
      all.add("pause-worker", running.isPaused() ? 0 : RARE);
    }
    return all.offers;
  }

  private void addAnswers(List<Pending> pending, int trouble, Steps steps) {
    Map<String, Integer> counts = new HashMap<>();
    for (Pending waiting : pending) {
      String name = waiting.name();
      steps.verifyAnswerable(name);
      int nth = counts.merge(name, 1, Integer::sum) - 1;
      add("complete:" + name, nth, USUAL);
      add("fail:" + name, nth, trouble);
      add("time-out:" + name, nth, waiting.canTimeOut() ? Math.ceilDiv(trouble, 2) : 0);
    }
  }

  private void add(String step, int weight) {
    add(step, 0, weight);
  }

  private void add(String step, int nth, int weight) {
    ObjectNode offer = JsonNodeFactory.instance.objectNode().put("do", step);
    offers.addAll(Collections.nCopies(weight, nth == 0 ? offer : offer.put("nth", nth)));
  }
}
