package twinrun.zeebe.engine;

import io.camunda.search.clients.impl.NoopSearchClientsProxy;
import io.camunda.security.auth.BrokerRequestAuthorizationConverter;
import io.camunda.security.configuration.SecurityConfigurations;
import io.camunda.zeebe.engine.Engine;
import io.camunda.zeebe.engine.processing.EngineProcessors;
import io.camunda.zeebe.engine.processing.message.command.SubscriptionCommandSender;
import io.camunda.zeebe.engine.processing.streamprocessor.JobStreamer;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.stream.api.InterPartitionCommandSender;
import io.camunda.zeebe.stream.api.ProcessingResult;
import io.camunda.zeebe.stream.api.ProcessingResultBuilder;
import io.camunda.zeebe.stream.api.records.RecordBatchSizePredicate;
import io.camunda.zeebe.stream.impl.TypedEventRegistry;
import io.camunda.zeebe.util.FeatureFlags;
import io.camunda.zeebe.util.ReflectUtil;
import java.util.Set;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;

/** What is particular to Zeebe 8.8. */
final class Wiring extends Platform {
  static final Set<String> LACKS = Set.of("conditional-event");

  static Engine newEngine(Node.Config config, InterPartitionCommandSender sender) {
    var security = SecurityConfigurations.unauthenticatedAndUnauthorized();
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
              new BrokerRequestAuthorizationConverter(security));
        },
        configuration(),
        security);
  }

  static UnifiedRecordValue newValue(ValueType type) {
    return ReflectUtil.newInstance(TypedEventRegistry.EVENT_REGISTRY.get(type));
  }

  static ProcessingResultBuilder newResultBuilder(RecordBatchSizePredicate fits) {
    return Proxies.construct(
        ProcessingResultBuilder.class, "BufferedProcessingResultBuilder", fits);
  }

  static void afterCommit(ProcessingResult result) {
    result.executePostCommitTasks();
  }

  /** On replay, the key counter rises to the key of any record, a client's command included. */
  static boolean raisesKey(LogRecord record, Batch batch) {
    return true;
  }
}
