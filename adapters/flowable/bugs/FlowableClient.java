package bugs;

import java.util.List;
import org.flowable.engine.ProcessEngine;
import org.flowable.engine.ProcessEngineConfiguration;
import org.flowable.engine.RuntimeService;
import org.flowable.task.api.Task;

/** Flowable with its default settings. */
final class FlowableClient implements Client {
  private final ProcessEngine engine =
      ProcessEngineConfiguration.createStandaloneInMemProcessEngineConfiguration()
          .buildProcessEngine();
  private final RuntimeService runtime = engine.getRuntimeService();
  private String instance;

  @Override
  public void deploy(String xml) {
    var repository = engine.getRepositoryService();
    for (var old : repository.createDeploymentQuery().list()) {
      repository.deleteDeployment(old.getId(), true);
    }
    repository.createDeployment().addString("bug.bpmn", xml).deploy();
  }

  @Override
  public void start() {
    instance = runtime.startProcessInstanceByKey("process").getId();
  }

  @Override
  public void publish(String message) {
    var waiting = runtime.createExecutionQuery().processInstanceId(instance);
    for (var execution : waiting.messageEventSubscriptionName(message).list()) {
      runtime.messageEventReceived(message, execution.getId());
    }
  }

  @Override
  public void signal(String name) {
    runtime.signalEventReceived(name);
  }

  @Override
  public void complete(String element) {
    var query = engine.getTaskService().createTaskQuery().processInstanceId(instance);
    engine.getTaskService().complete(query.taskDefinitionKey(element).list().getFirst().getId());
  }

  /** Flowable looks at conditions only when a client asks it to. */
  void evaluateConditions() {
    runtime.evaluateConditionalEvents(instance);
  }

  @Override
  public boolean hasEnded() {
    return runtime.createExecutionQuery().executionId(instance).count() == 0;
  }

  @Override
  public List<String> tasks() {
    var query = engine.getTaskService().createTaskQuery().processInstanceId(instance);
    return query.list().stream().map(Task::getTaskDefinitionKey).toList();
  }
}
