package twinrun.zeebe.engine;

import io.camunda.search.clients.impl.NoopSearchClientsProxy;
import io.camunda.secretstore.SecretStoreRegistry;
import io.camunda.security.auth.BrokerRequestAuthorizationConverter;
import io.camunda.security.configuration.EngineSecurityConfigurations;
import io.camunda.zeebe.engine.Engine;
import io.camunda.zeebe.engine.processing.EngineProcessors;
import io.camunda.zeebe.engine.processing.message.command.SubscriptionCommandSender;
import io.camunda.zeebe.engine.processing.streamprocessor.JobStreamer;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.stream.api.InterPartitionCommandSender;
import io.camunda.zeebe.stream.api.PostCommitTask;
import io.camunda.zeebe.stream.api.ProcessingResult;
import io.camunda.zeebe.stream.api.ProcessingResultBuilder;
import io.camunda.zeebe.stream.api.records.RecordBatchSizePredicate;
import io.camunda.zeebe.util.FeatureFlags;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;

/** What is particular to Zeebe 8.10. */
final class Wiring extends Platform {
  static final Set<String> LACKS = Set.of();

  static Engine newEngine(Node.Config config, InterPartitionCommandSender sender) {
    var security = EngineSecurityConfigurations.unauthenticatedAndUnauthorized();
    return new Engine(
        context -> {
          migrate(context, config.partitions());
          return EngineProcessors.createEngineProcessors(
              context,
              config.partitions(),
              new SubscriptionCommandSender(config.partition(), sender),
              sender,
              FeatureFlags.createDefault(),
              JobStreamer.noop(),
              new NoopSearchClientsProxy(),
              new BrokerRequestAuthorizationConverter(security),
              new SecretStoreRegistry(Map.of()));
        },
        configuration(),
        security);
  }

  static UnifiedRecordValue newValue(ValueType type) {
    return UnifiedRecordValue.fromValueType(type);
  }

  static ProcessingResultBuilder newResultBuilder(RecordBatchSizePredicate fits) {
    return Proxies.construct(
        ProcessingResultBuilder.class, "BufferedProcessingResultBuilder", fits, new Consumer<?>[0]);
  }

  static void afterCommit(ProcessingResult result) {
    result.getPostCommitTasks().forEach(PostCommitTask::flush);
  }

  /** On replay, the key counter rises only to the keys of what the engine itself wrote. */
  static boolean raisesKey(LogRecord record, Batch batch) {
    return record.isEvent() || record.isCommand() && batch.source() >= 0;
  }
}
