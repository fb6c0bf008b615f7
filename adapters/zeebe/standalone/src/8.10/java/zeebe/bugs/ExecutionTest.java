package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Client.oneTask;

import io.camunda.zeebe.engine.state.immutable.JobState;
import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.RejectionType;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.junit.Rule;
import org.junit.Test;

/** Instances that hang or fail. Each test passes while its bug is there. */
public final class ExecutionTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  private final Client client = new Client(engine);

  @Test
  public void backoffNeverEnds() {
    engine.getClock().pinCurrentTime();
    client.deploy(oneTask().done());
    // The first backoff wakes the checker, which then runs in the millisecond that ends the second.
    fail(client.create(), Duration.ofSeconds(20));
    long job = fail(client.create(), Duration.ofSeconds(30));

    engine.increaseTime(Duration.ofSeconds(30));

    assertThat(RecordingExporter.jobRecords().onlyCommandRejections().getFirst().getKey())
        .isEqualTo(job);
    client.deploy(
        Bpmn.createExecutableProcess("p")
            .startEvent()
            .intermediateCatchEvent("later")
            .timerWithDuration("PT1H")
            .done());
    client.create();
    engine.increaseTime(Duration.ofHours(2));
    client.await("later", ProcessInstanceIntent.ELEMENT_COMPLETED);
    client.awaitIdle();
    assertThat(engine.getProcessingState().getJobState().getState(job))
        .isEqualTo(JobState.State.FAILED);
  }

  @Test
  public void cancelHangsAfterCompensation() {
    var process = Bpmn.createExecutableProcess("p");
    process.eventSubProcess(
        "handler",
        handler ->
            handler
                .startEvent()
                .message(it -> it.name("m").zeebeCorrelationKey("=\"k\""))
                .endEvent()
                .compensateEventDefinition());
    long instance =
        client.deployAndCreate(
            process
                .startEvent()
                .task("done")
                .boundaryEvent()
                .compensation(it -> it.serviceTask("undo").zeebeJobType("undo"))
                .moveToActivity("done")
                .serviceTask("task")
                .zeebeJobType("work")
                .done());
    client.publish("m");
    client.await("undo", ProcessInstanceIntent.ELEMENT_ACTIVATED);

    engine.processInstance().withInstanceKey(instance).expectTerminating().cancel();

    client.await("undo", ProcessInstanceIntent.ELEMENT_TERMINATED);
    assertThat(client.isLive(instance)).isTrue();
  }

  @Test
  public void adHocInMultiInstance() {
    client.deploy(
        Bpmn.createExecutableProcess("p")
            .startEvent()
            .adHocSubProcess(
                "sub",
                sub -> {
                  sub.multiInstance(it -> it.zeebeInputCollectionExpression("[1]"));
                  sub.zeebeActiveElementsCollectionExpression("[\"a\", \"b\", \"c\"]");
                  sub.manualTask("a").multiInstance().zeebeInputCollectionExpression("[]");
                  sub.task("b");
                  sub.task("c");
                })
            .done());

    engine.processInstance().ofBpmnProcessId("p").expectRejection().create();

    var rejection = RecordingExporter.records().onlyCommandRejections().getFirst();
    assertThat(rejection.getRejectionType()).isEqualTo(RejectionType.PROCESSING_ERROR);
    assertThat(rejection.getRejectionReason()).contains("exception occurred with message '-1'");
  }

  @Test
  public void inclusiveJoinHangs() {
    long instance =
        client.deployAndCreate(
            Bpmn.createExecutableProcess("p")
                .startEvent("start")
                .inclusiveGateway("join")
                .moveToNode("start")
                .serviceTask("task", it -> it.zeebeJobType("work"))
                .connectTo("join")
                .moveToActivity("task")
                .boundaryEvent("leave")
                .message(it -> it.name("m").zeebeCorrelationKey("=\"k\""))
                .done());

    client.publish("m");

    client.await("leave", ProcessInstanceIntent.ELEMENT_COMPLETED);
    assertOnlyTheProcessIsLive(instance);
  }

  @Test
  public void inclusiveJoinSurplusToken() {
    long instance =
        client.deployAndCreate(
            Bpmn.createExecutableProcess("p")
                .startEvent("start")
                .serviceTask("a", it -> it.zeebeJobType("a"))
                .inclusiveGateway("join")
                .moveToNode("start")
                .serviceTask("b", it -> it.zeebeJobType("b"))
                .task("merge")
                .connectTo("join")
                .moveToActivity("b")
                .boundaryEvent()
                .cancelActivity(false)
                .message(it -> it.name("m").zeebeCorrelationKey("=\"k\""))
                .connectTo("merge")
                .done());

    client.publish("m");
    client.complete(instance, "b");
    client.complete(instance, "a");

    client.await("join", ProcessInstanceIntent.ELEMENT_COMPLETED);
    assertOnlyTheProcessIsLive(instance);
  }

  @Test
  public void eventDefinitionWithoutId() {
    String model =
        """
        <definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="t">
          <process id="p" isExecutable="true">
            <startEvent id="start"/>
            <sequenceFlow id="flow" sourceRef="start" targetRef="end"/>
            <endEvent id="end"><compensateEventDefinition %s/></endEvent>
          </process>
        </definitions>
        """;
    engine
        .deployment()
        .withXmlResource(model.formatted("id='d'").getBytes(StandardCharsets.UTF_8))
        .deploy();

    var rejection =
        engine
            .deployment()
            .withXmlResource(model.formatted("").getBytes(StandardCharsets.UTF_8))
            .expectRejection()
            .deploy();

    assertThat(rejection.getRejectionReason()).contains("is null");
  }

  /** Gives the key of the job. */
  private long fail(long instance, Duration backoff) {
    return engine
        .job()
        .ofInstance(instance)
        .withType("work")
        .withRetries(1)
        .withBackOff(backoff)
        .fail()
        .getKey();
  }

  private void assertOnlyTheProcessIsLive(long instance) {
    assertThat(client.isLive(instance)).isTrue();
    assertThat(client.rows(ZbColumnFamilies.ELEMENT_INSTANCE_KEY)).hasSize(1);
  }
}
