package zeebe.bugs;

import io.camunda.zeebe.engine.util.EngineRule;
import io.camunda.zeebe.model.bpmn.Bpmn;
import io.camunda.zeebe.model.bpmn.BpmnModelInstance;
import io.camunda.zeebe.model.bpmn.builder.ServiceTaskBuilder;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.record.intent.ProcessInstanceIntent;
import io.camunda.zeebe.test.util.record.RecordingExporter;
import java.util.Collection;
import org.awaitility.Awaitility;

/** The steps that several tests take. */
record Client(EngineRule engine) {
  /** The process `p` up to its service task `task`, whose job has the type `work`. */
  static ServiceTaskBuilder oneTask() {
    return Bpmn.createExecutableProcess("p")
        .startEvent("start")
        .serviceTask("task", task -> task.zeebeJobType("work"));
  }

  /** Gives the key of the definition. */
  long deploy(BpmnModelInstance model) {
    var deployment = engine.deployment().withXmlResource(model).deploy();
    return deployment.getValue().getProcessesMetadata().getFirst().getProcessDefinitionKey();
  }

  /** Creates an instance of `p`, and gives its key once the engine is idle. */
  long create() {
    long key = engine.processInstance().ofBpmnProcessId("p").create();
    awaitIdle();
    return key;
  }

  long deployAndCreate(BpmnModelInstance model) {
    deploy(model);
    return create();
  }

  /** Publishes a message with the correlation key `k`, and does not buffer it. */
  void publish(String name) {
    engine.message().withName(name).withCorrelationKey("k").withTimeToLive(0).publish();
    awaitIdle();
  }

  void complete(long instance, String jobType) {
    engine.job().ofInstance(instance).withType(jobType).complete();
    awaitIdle();
  }

  /** Waits for an element to reach a state, and gives the key of its instance. */
  long await(String element, ProcessInstanceIntent intent) {
    return RecordingExporter.processInstanceRecords(intent)
        .withElementId(element)
        .getFirst()
        .getKey();
  }

  void awaitIdle() {
    Awaitility.await().until(engine::hasReachedEnd);
  }

  /** The values of a column family, as JSON. */
  Collection<Object> rows(ZbColumnFamilies family) {
    awaitIdle();
    return engine.collectState().get(family).values();
  }

  /** Whether this is the key of a live instance. */
  boolean isLive(long key) {
    awaitIdle();
    return engine.getProcessingState().getElementInstanceState().getInstance(key) != null;
  }
}
