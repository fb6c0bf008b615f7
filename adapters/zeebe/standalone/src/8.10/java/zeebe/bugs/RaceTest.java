package zeebe.bugs;

import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_ACTIVATED;
import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.broadcast;
import static zeebe.bugs.Command.cancel;
import static zeebe.bugs.Command.completeJob;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.deleteDefinition;
import static zeebe.bugs.Command.modify;
import static zeebe.bugs.Command.publish;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.intent.ErrorIntent;
import io.camunda.zeebe.protocol.record.intent.JobIntent;
import io.camunda.zeebe.protocol.record.intent.MessageIntent;
import io.camunda.zeebe.protocol.record.intent.TimerIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;

/**
 * Bugs that need a command to come between two batches. Each test passes while its bug is there.
 */
public final class RaceTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  @BatchLimit(1)
  public void childOutlivesScope() {
    zeebe.deploy("child-outlives-scope", "model.bpmn");

    zeebe.send(create("p", "stop", "gateway"));

    assertThat(log.live()).containsExactly("stop");
  }

  @Test
  @BatchLimit(2)
  public void closeOvertakesOpen() {
    zeebe.deploy("close-overtakes-open", "model_1.bpmn");
    zeebe.race(
        create("process_1"),
        1,
        () -> {
          long instance =
              RecordingExporter.processInstanceRecords(ELEMENT_ACTIVATED).getFirst().getKey();
          return modify(instance, List.of(), List.of(instance));
        });
    assertThat(log.live()).isEmpty();
    zeebe.send(create("process_1"));

    zeebe.send(publish("paid", "a"));

    assertThat(log.live()).containsExactly("process_1", "task_1");
  }

  @Test
  @BatchLimit(1)
  public void closingSubscriptionKeepsMessage() {
    zeebe.deploy("closing-subscription-keeps-message", "model_1.bpmn");
    zeebe.send(create("process_1"));
    zeebe.race(publish("paid", "a"), 7, () -> publish("paid", "a", Duration.ofHours(1), Map.of()));
    assertThat(log.completed()).contains("process_1").doesNotContain("boundary_18");

    zeebe.send(create("process_1"));

    assertThat(log.live()).containsExactly("process_1", "task_2");
  }

  @Test
  @BatchLimit(1)
  public void completionTakesWrongTrigger() {
    zeebe.deploy("completion-takes-wrong-trigger", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.sendAtOnce(completeJob(log.job()), publish("paid", "a", Duration.ZERO, Map.of("y", 1)));

    assertThat(log.completed()).contains("sub_1").doesNotContain("boundary_1");
    assertThat(log.variable("y")).containsExactly("1");
  }

  @Test
  @BatchLimit(1)
  public void deletionOvertakesCommand() {
    zeebe.deploy("deletion-overtakes-command", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.sendAtOnce(
        completeJob(log.job()),
        cancel(log.key("process_1")),
        deleteDefinition(log.definition("process_1")));

    assertThat(log.count(ErrorIntent.CREATED)).isOne();
  }

  @Test
  @BatchLimit(3)
  public void lateEventBlocksTermination() {
    engine.getClock().pinCurrentTime();
    zeebe.deploy("late-event-blocks-termination", "model_1.bpmn");
    zeebe.send(create("process_1"));

    engine.increaseTime(Duration.ofMinutes(1));
    RecordingExporter.timerRecords(TimerIntent.TRIGGERED).skip(1).await();
    zeebe.awaitIdle();

    assertThat(log.live()).containsExactly("process_1", "sub_1", "boundary_1");
  }

  @Test
  @BatchLimit(1)
  public void listenerOutlivesTask() {
    zeebe.deploy("listener-outlives-task", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.race(publish("paid", "a"), 1, () -> completeJob(log.job()));

    assertThat(log.count(ErrorIntent.CREATED)).isOne();
  }

  @Test
  @BatchLimit(1)
  public void listenerOutrunsTermination() {
    zeebe.deploy("listener-outruns-termination", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.sendAtOnce(cancel(log.key("process_1")), completeJob(log.job()));

    assertThat(log.live()).containsExactly("process_1");
  }

  @Test
  @BatchLimit(1)
  public void lostMessage() {
    zeebe.deploy("lost-message", "m.bpmn");
    zeebe.send(create("p"));

    zeebe.sendAtOnce(publish("m", "a"), publish("m", "a"));

    assertThat(log.count(MessageIntent.PUBLISHED)).isEqualTo(2);
    assertThat(log.live()).containsExactly("p", "t", "u");
  }

  @Test
  @BatchLimit(1)
  public void secondTerminationSkipsListeners() {
    zeebe.deploy("second-termination-skips-listeners", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.sendAtOnce(publish("paid", "-1"), publish("paid", "a"));

    assertThat(log.live()).doesNotContain("task_1");
    assertThat(log.count(JobIntent.COMPLETED)).as("completed listeners").isZero();
  }

  @Test
  @BatchLimit(1)
  public void signalTakenTooLate() {
    zeebe.deploy("signal-taken-too-late", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.sendAtOnce(broadcast("go", Map.of("x", 1)), broadcast("go", Map.of()));

    assertThat(log.count(ErrorIntent.CREATED)).isOne();
  }
}
