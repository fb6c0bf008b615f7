package zeebe.bugs;

import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_TERMINATED;
import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.cancel;
import static zeebe.bugs.Command.completeJob;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.modify;
import static zeebe.bugs.Command.publish;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.intent.IncidentIntent;
import io.camunda.zeebe.protocol.record.intent.JobIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceCreationIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceModificationIntent;
import io.camunda.zeebe.protocol.record.intent.ProcessMessageSubscriptionIntent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;

/** Bugs of modifications and start instructions. Each test passes while its bug is there. */
public final class ModificationTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void adHocWithoutOutputList() {
    zeebe.deploy("ad-hoc-without-output-list", "model.bpmn");
    zeebe.send(create("p", "t"));

    zeebe.send(completeJob(log.job()));

    assertThat(log.rejections(JobIntent.COMPLETE))
        .singleElement()
        .asString()
        .startsWith("PROCESSING_ERROR");
  }

  @Test
  public void joinTokenUncounted() {
    zeebe.deploy("join-token-uncounted", "model_1.bpmn");
    zeebe.send(create("process_1"));
    zeebe.send(modify(log.key("process_1"), List.of(), List.of(log.key("task_1"))));
    assertThat(log.live()).as("the token at the join keeps it alive").containsExactly("process_1");

    zeebe.send(modify(log.key("process_1"), List.of("end_1"), List.of()));

    assertThat(log.completed()).contains("process_1").doesNotContain("gateway_1");
  }

  @Test
  public void modifyEntersClosedScope() {
    zeebe.deploy("modify-enters-closed-scope", "model_1.bpmn");
    zeebe.send(create("process_1"));

    zeebe.send(modify(log.key("process_1"), List.of("end_1"), List.of()));
    zeebe.send(completeJob(log.job()));

    assertThat(log.live()).containsExactly("process_1", "sub_1");
  }

  @Test
  @BatchLimit(2)
  public void modifyLosesTrigger() {
    zeebe.deploy("modify-loses-trigger", "model.bpmn");
    zeebe.send(create("p"));

    zeebe.sendAtOnce(publish("m", "k"), modify(log.key("p"), List.of("u"), List.of(log.key("t"))));

    assertThat(log.count(ProcessMessageSubscriptionIntent.CORRELATED)).isOne();
    assertThat(log.live()).containsExactly("p", "u");
  }

  @Test
  public void modifySkipsBufferedMessage() {
    zeebe.deploy("modify-skips-buffered-message", "model.bpmn");
    zeebe.send(publish("m", "k", Duration.ofHours(1), Map.of()));
    zeebe.send(publish("m", "k", Duration.ofHours(1), Map.of()));

    zeebe.send(modify(log.key("p"), List.of(), List.of(log.key("t"))));

    assertThat(log.live()).isEmpty();
  }

  @Test
  public void modifyTerminatesStranger() {
    zeebe.deploy("modify-terminates-stranger", "model.bpmn");
    zeebe.send(create("p"));
    long first = log.key("p");
    zeebe.send(create("p"));

    zeebe.send(modify(first, List.of(), List.of(log.key("t"))));

    assertThat(log.key(ELEMENT_TERMINATED)).isEqualTo(log.key("p")).isNotEqualTo(first);
  }

  @Test
  public void operatesOnTerminating() {
    zeebe.deploy("operates-on-terminating", "model_1.bpmn");
    zeebe.send(create("process_1"));
    zeebe.send(cancel(log.key("process_1")));

    zeebe.send(modify(log.key("process_1"), List.of(), List.of(log.key("sub_1"))));

    assertThat(log.rejections(ProcessInstanceModificationIntent.MODIFY)).isEmpty();
    assertThat(log.live()).as("the task outlives its instance").containsExactly("task_1");
  }

  @Test
  public void reopenedScopeCatchesNothing() {
    zeebe.deploy("reopened-scope-catches-nothing", "model.bpmn");
    zeebe.send(create("p"));
    zeebe.send(completeJob(log.job()));

    zeebe.send(modify(log.key("p"), List.of("fail"), List.of()));

    assertThat(log.live()).containsExactly("p", "handler", "u", "fail");
    assertThat(log.count(IncidentIntent.CREATED)).isZero();
  }

  @Test
  public void startAtInclusiveGateway() {
    zeebe.deploy("start-at-inclusive-gateway", "model.bpmn");

    zeebe.send(create("p", "gateway"));

    assertThat(log.live()).containsExactly("p");
  }

  @Test
  public void terminatedHandlerBlocksThrow() {
    zeebe.deploy("terminated-handler-blocks-throw", "model.bpmn");
    zeebe.send(create("p"));
    zeebe.send(completeJob(log.job()));

    zeebe.send(modify(log.key("p"), List.of(), List.of(log.key("undo"))));

    assertThat(log.live()).containsExactly("p", "throw");
  }

  @Test
  public void wrongElementNotRefused() {
    zeebe.deploy("wrong-element-not-refused", "model.bpmn");

    zeebe.send(create("p", "p"));

    assertThat(log.rejections(ProcessInstanceCreationIntent.CREATE)).isEmpty();
    assertThat(log.live()).contains("t");
  }
}
