package zeebe.bugs;

import static org.assertj.core.api.Assertions.assertThat;
import static zeebe.bugs.Command.completeJob;
import static zeebe.bugs.Command.create;
import static zeebe.bugs.Command.deleteDefinition;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.protocol.record.intent.IncidentIntent;
import io.camunda.zeebe.protocol.record.value.ErrorType;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import org.junit.Rule;
import org.junit.Test;

/**
 * Valid definitions that Zeebe refuses or does not find. Each test passes while its bug is there.
 */
public final class DefinitionTest {
  @Rule public final EngineRule engine = EngineRule.singlePartition();
  @Rule public final Driver zeebe = new Driver(engine);
  private final Log log = new Log();

  @Test
  public void deletionHidesTag() {
    zeebe.deploy("deletion-hides-tag", "model_1.bpmn");
    zeebe.send(create("process_2"));
    zeebe.deploy("deletion-hides-tag", "model_2.bpmn");
    zeebe.deploy("deletion-hides-tag", "model_1.bpmn");
    zeebe.send(deleteDefinition(log.definition("process_3")));

    zeebe.send(completeJob(log.job()));

    assertThat(RecordingExporter.incidentRecords().getFirst().getValue().getErrorType())
        .isEqualTo(ErrorType.CALLED_ELEMENT_ERROR);
    zeebe.send(create("process_3"));
    assertThat(log.completed()).as("the first version is still there").contains("process_3");
  }

  @Test
  public void deletionStrandsInstance() {
    zeebe.deploy("deletion-strands-instance", "model_1.bpmn");
    zeebe.send(create("process_1"));
    zeebe.send(deleteDefinition(log.definition("process_1")));

    zeebe.send(Command.resolveIncident(log.key(IncidentIntent.CREATED)));

    assertThat(log.live()).containsExactly("process_1");
    assertThat(log.count(IncidentIntent.CREATED)).as("it gets no new incident").isOne();
    assertThat(log.jobTypes()).isEmpty();
  }

  @Test
  public void sortRefusesModel() {
    byte[] model = Driver.read(Driver.model("sort-refuses-model", "model_1.bpmn"));

    var rejection = engine.deployment().withXmlResource(model).expectRejection().deploy();

    assertThat(rejection.getRejectionReason()).contains("Comparison method violates");
  }
}
