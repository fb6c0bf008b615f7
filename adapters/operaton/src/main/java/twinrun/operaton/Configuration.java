package twinrun.operaton;

import java.util.ArrayList;
import java.util.List;
import org.operaton.bpm.engine.ProcessEngineConfiguration;
import org.operaton.bpm.engine.delegate.ExecutionListener;
import org.operaton.bpm.engine.impl.bpmn.deployer.BpmnDeployer;
import org.operaton.bpm.engine.impl.bpmn.parser.BpmnParseListener;
import org.operaton.bpm.engine.impl.cfg.ProcessEngineConfigurationImpl;
import org.operaton.bpm.engine.impl.cfg.StandaloneInMemProcessEngineConfiguration;
import org.operaton.bpm.engine.impl.persistence.entity.ExecutionEntity;
import org.operaton.bpm.engine.impl.persistence.entity.ProcessDefinitionEntity;
import org.operaton.bpm.engine.impl.pvm.process.ActivityImpl;
import org.operaton.bpm.engine.impl.pvm.process.ScopeImpl;
import org.operaton.bpm.engine.impl.util.xml.Element;
import twinrun.relational.Database;
import twinrun.relational.Notes;

/** An engine that does nothing by itself, keeps no history, and tells us what it executes. */
final class Configuration {
  private Configuration() {}

  static ProcessEngineConfigurationImpl of(Notes notes) {
    var configuration =
        new StandaloneInMemProcessEngineConfiguration() {
          @Override
          protected BpmnDeployer getBpmnDeployer() {
            BpmnDeployer deployer = super.getBpmnDeployer();
            deployer.setBpmnParser(new SchemaKeepingParser(deployer.getBpmnParser()));
            return deployer;
          }
        };
    configuration.setJdbcUrl(Database.URL);
    configuration.setHistory(ProcessEngineConfiguration.HISTORY_NONE);
    configuration.setIdGenerator(notes::nextId);
    configuration.setJobExecutorActivate(false);
    configuration.setMetricsEnabled(false);
    configuration.setDmnEnabled(false);
    configuration.setCmmnEnabled(false);
    // In BPMN and in Camunda 8, an activity that is interrupted has no outputs.
    configuration.setSkipOutputMappingOnCanceledActivities(true);
    var parseListener =
        new BpmnParseListener() {
          @Override
          public void parseProcess(Element element, ProcessDefinitionEntity process) {
            listenInside(process, notes);
          }
        };
    configuration.setCustomPostBPMNParseListeners(new ArrayList<>(List.of(parseListener)));
    return configuration;
  }

  private static void listenInside(ScopeImpl scope, Notes notes) {
    ExecutionListener onStart =
        it ->
            notes.started(
                ((ExecutionEntity) it).getRootProcessInstanceId(), it.getProcessDefinitionId());
    for (ActivityImpl activity : scope.getActivities()) {
      ExecutionListener onEnd =
          it -> {
            if (!it.isCanceled()) {
              notes.completed(((ExecutionEntity) it).getRootProcessInstanceId(), activity.getId());
            }
          };
      activity.addBuiltInListener(ExecutionListener.EVENTNAME_START, onStart);
      String type = String.valueOf(activity.getProperty("type"));
      if (type.equals("task") || type.endsWith("Task") || type.equals("noneEndEvent")) {
        activity.addBuiltInListener(ExecutionListener.EVENTNAME_END, onEnd);
      }
      listenInside(activity, notes);
    }
  }
}
