package zeebe.bugs;

import static io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent.ELEMENT_ACTIVATED;
import static org.assertj.core.api.Assertions.assertThat;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.RecordType;
import io.camunda.zeebe.protocol.record.RejectionType;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.Rule;
import org.junit.Test;

/** Invalid models that Zeebe deploys, and the harm. Each test passes while its bug is there. */
public final class DeploymentTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  private final Client client = new Client(engine);

  @Test
  public void forbiddenFlow() throws IOException {
    deploy("forbidden-flow");
    client.complete(client.create(), "a");

    assertThat(client.rows(ZbColumnFamilies.TIMERS)).as("one event's timers").hasSize(2);
  }

  @Test
  public void flowLeavesSubprocess() throws IOException {
    deploy("flow-leaves-subprocess");
    client.create();

    assertThat(scopeOf("a")).isEqualTo(client.await("sub", ELEMENT_ACTIVATED));
  }

  @Test
  public void boundaryInOtherScope() throws IOException {
    deploy("boundary-in-other-scope");
    client.create();
    engine.increaseTime(Duration.ofHours(2));

    assertThat(scopeOf("b")).isEqualTo(client.await("sub", ELEMENT_ACTIVATED));
  }

  @Test
  public void wrongCompensationHandler() throws IOException {
    deploy("wrong-compensation-handler");
    long instance = client.create();
    client.complete(instance, "a");

    assertThat(scopeOf("b")).as("a task that is no handler runs as one").isEqualTo(instance);
  }

  @Test
  public void startNeverFires() throws IOException {
    deploy("start-never-fires");
    engine.processInstance().ofBpmnProcessId("p").expectRejection().create();

    assertThat(firstRejection()).isEqualTo(RejectionType.INVALID_STATE);
  }

  @Test
  public void definitionIgnored() throws IOException {
    deploy("definition-ignored");
    long instance = client.create();

    assertThat(scopeOf("a")).as("the task after a terminate event runs").isEqualTo(instance);
  }

  @Test
  public void nestedStartUnchecked() throws IOException {
    deploy("nested-start-unchecked");
    engine.processInstance().ofBpmnProcessId("p").expectRejection().create();

    assertThat(firstRejection()).isEqualTo(RejectionType.PROCESSING_ERROR);
  }

  @Test
  public void feelNotParsed() throws IOException {
    deploy("feel-not-parsed");
    client.create();

    assertThat(client.rows(ZbColumnFamilies.INCIDENTS)).hasSize(1);
  }

  private void deploy(String model) throws IOException {
    byte[] file = Files.readAllBytes(Path.of("../invalid-models", model + ".bpmn"));
    engine.deployment().withXmlResource(file).deploy();
  }

  private static long scopeOf(String element) {
    return RecordingExporter.processInstanceRecords(ELEMENT_ACTIVATED)
        .withElementId(element)
        .getFirst()
        .getValue()
        .getFlowScopeKey();
  }

  private static RejectionType firstRejection() {
    return RecordingExporter.records()
        .withValueType(ValueType.PROCESS_INSTANCE_CREATION)
        .filter(record -> record.getRecordType() == RecordType.COMMAND_REJECTION)
        .getFirst()
        .getRejectionType();
  }
}
