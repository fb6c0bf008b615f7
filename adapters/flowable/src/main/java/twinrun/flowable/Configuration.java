package twinrun.flowable;

import java.util.List;
import org.flowable.bpmn.model.EndEvent;
import org.flowable.bpmn.model.FlowElement;
import org.flowable.bpmn.model.ServiceTask;
import org.flowable.bpmn.model.Task;
import org.flowable.bpmn.model.UserTask;
import org.flowable.common.engine.api.delegate.event.FlowableEngineEntityEvent;
import org.flowable.common.engine.impl.history.HistoryLevel;
import org.flowable.engine.delegate.DelegateExecution;
import org.flowable.engine.delegate.event.AbstractFlowableEngineEventListener;
import org.flowable.engine.delegate.event.FlowableActivityEvent;
import org.flowable.engine.impl.cfg.ProcessEngineConfigurationImpl;
import org.flowable.engine.impl.cfg.StandaloneInMemProcessEngineConfiguration;
import twinrun.relational.Database;
import twinrun.relational.Notes;

/** An engine that does nothing by itself, keeps no history, and tells us what it executes. */
final class Configuration {
  private Configuration() {}

  static ProcessEngineConfigurationImpl of(Notes notes) {
    var configuration = new StandaloneInMemProcessEngineConfiguration();
    configuration.setJdbcUrl(Database.URL);
    configuration.setHistoryLevel(HistoryLevel.NONE);
    configuration.setIdGenerator(notes::nextId);
    configuration.setAsyncExecutorActivate(false);
    configuration.setDisableIdmEngine(true);
    configuration.setDisableEventRegistry(true);
    configuration.setCreateDiagramOnDeploy(false);
    // Each bulk insert is a new statement, which MyBatis and H2 must parse.
    configuration.setBulkInsertEnabled(false);
    // A job that fails ends the case. To note that in its row, Flowable may wait for its own lock.
    configuration.setFailedJobCommandFactory((job, error) -> context -> null);
    var listener =
        new AbstractFlowableEngineEventListener() {
          @Override
          protected void processCreated(FlowableEngineEntityEvent event) {
            var instance = (DelegateExecution) event.getEntity();
            notes.started(instance.getRootProcessInstanceId(), instance.getProcessDefinitionId());
          }

          @Override
          protected void activityStarted(FlowableActivityEvent event) {
            DelegateExecution execution = getExecution(event);
            notes.started(execution.getRootProcessInstanceId(), execution.getProcessDefinitionId());
            if (completesAtOnce(execution.getCurrentFlowElement())) {
              notes.completed(execution.getRootProcessInstanceId(), event.getActivityId());
            }
          }
        };
    configuration.setEventListeners(List.of(listener));
    return configuration;
  }

  private static boolean completesAtOnce(FlowElement element) {
    return element instanceof EndEvent end
        ? end.getEventDefinitions().isEmpty()
        : element instanceof Task
            && !(element instanceof ServiceTask || element instanceof UserTask);
  }
}
