package zeebe.bugs;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.model.bpmn.instance.SequenceFlow;
import java.nio.file.Path;

/** The model of the known case with this name. */
record KnownCase(EngineRule engine, String bug) {
  /** Deploys it, creates an instance, and gives its key once the engine is idle. */
  long create() {
    var file = Path.of("../../../corpus", "zeebe-8.2-" + bug, "model_1.bpmn").toFile();
    var model = Bpmn.readModelFromFile(file);
    // This release refuses a boundary event that does not list its outgoing flows.
    for (SequenceFlow flow : model.getModelElementsByType(SequenceFlow.class)) {
      if (!flow.getSource().getOutgoing().contains(flow)) {
        flow.getSource().getOutgoing().add(flow);
      }
    }
    var client = new Client(engine);
    client.deploy(model);
    long instance = engine.processInstance().ofBpmnProcessId("process_1").create();
    client.awaitIdle();
    return instance;
  }
}
