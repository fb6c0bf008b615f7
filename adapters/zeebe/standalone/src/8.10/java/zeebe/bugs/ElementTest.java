package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.completeJob;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.resolveIncident;
import static zeebe.bugs.Command.setVariables;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.intent.ConditionalSubscriptionIntent;
import io.camunda.zeebe.protocol.record.intent.IncidentIntent;
import io.camunda.zeebe.protocol.record.intent.TimerIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.time.Duration;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;

/** Elements that give a wrong result. Each test passes while its bug is there. */
public final class ElementTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void adHocOutputTwice() {
    zeebe.deploy("ad-hoc-output-twice", "model.bpmn");
    zeebe.send(create("p"));
    zeebe.send(completeJob(log.job()));

    zeebe.send(setVariables(log.key("p"), Map.of("done", true)));
    zeebe.send(resolveIncident(log.key(IncidentIntent.CREATED)));

    assertThat(log.variable("results")).endsWith("[1,1]");
  }

  @Test
  public void bigNumberWraps() {
    zeebe.deploy("big-number-wraps", "model.bpmn");

    zeebe.send(create("p"));

    assertThat(log.variable("x")).as("10 ** 19").containsExactly("-8446744073709551616");
  }

  @Test
  public void compensatedTwice() {
    zeebe.deploy("compensated-twice", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.send(setVariables(log.key("process_1"), Map.of("x", 1)));
    zeebe.send(resolveIncident(log.key(IncidentIntent.CREATED)));

    assertThat(log.completed()).containsOnlyOnce("task_1").containsSubsequence("task_2", "task_2");
  }

  @Test
  public void halfSubscribed() {
    zeebe.deploy("half-subscribed", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.send(resolveIncident(log.key(IncidentIntent.CREATED)));

    assertThat(log.count(ConditionalSubscriptionIntent.CREATED)).isEqualTo(2);
    assertThat(log.count(ConditionalSubscriptionIntent.DELETED)).isZero();
  }

  @Test
  public void inclusiveJoinFiresEarly() {
    zeebe.deploy("inclusive-join-fires-early", "model_1.bpmn");

    zeebe.send(create("process_1"));

    assertThat(log.completed()).containsSubsequence("gateway_1", "gateway_1");
  }

  @Test
  public void lateCycleFiresTwice() {
    engine.getClock().pinCurrentTime();
    zeebe.deploy("late-cycle-fires-twice", "model.bpmn");
    zeebe.send(create("p"));

    engine.increaseTime(Duration.ofSeconds(35));
    // The checker leaves some time between two of its runs.
    RecordingExporter.timerRecords(TimerIntent.TRIGGERED).await();
    engine.increaseTime(Duration.ofSeconds(1));

    assertThat(RecordingExporter.timerRecords(TimerIntent.TRIGGERED).limit(2)).hasSize(2);
  }

  @Test
  public void listenerVariablesDropped() {
    zeebe.deploy("listener-variables-dropped", "model.bpmn");
    zeebe.send(create("p"));

    zeebe.send(completeJob(log.job(), Map.of("x", 1)));

    assertThat(log.jobTypes()).containsExactly("first", "second");
    assertThat(log.variable("x")).isEmpty();
  }

  @Test
  public void numericTypeFails() {
    new Client(engine)
        .deploy(Client.oneTask().serviceTask("next", it -> it.zeebeJobType("123")).done());
    zeebe.send(create("p"));

    zeebe.send(completeJob(log.job()));

    assertThat(log.jobTypes()).containsExactly("work");
    assertThat(log.count(IncidentIntent.CREATED)).isOne();
  }

  @Test
  public void outputListOneBehind() {
    zeebe.deploy("output-list-one-behind", "model.bpmn");
    zeebe.send(create("p"));

    zeebe.send(completeJob(log.job()));

    assertThat(log.variable("results")).endsWith("[1]");
    assertThat(log.variable("seen")).containsExactly("[null]");
  }

  @Test
  public void retrySkipsListeners() {
    zeebe.deploy("retry-skips-listeners", "model.bpmn");
    zeebe.send(create("p"));
    zeebe.send(completeJob(log.job()));
    zeebe.send(completeJob(log.job()));

    zeebe.send(resolveIncident(log.key(IncidentIntent.CREATED)));
    zeebe.send(completeJob(log.job()));

    assertThat(log.jobTypes()).containsExactly("first", "second", "first");
    assertThat(log.count(IncidentIntent.CREATED)).isEqualTo(2);
  }
}
