package twinrun.zeebe.engine;

import io.camunda.zeebe.db.TransactionContext;
import io.camunda.zeebe.db.ZeebeDb;
import io.camunda.zeebe.engine.Engine;
import io.camunda.zeebe.engine.EngineConfiguration;
import io.camunda.zeebe.engine.processing.EngineProcessors;
import io.camunda.zeebe.engine.processing.message.command.SubscriptionCommandSender;
import io.camunda.zeebe.engine.processing.streamprocessor.JobStreamer;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.scheduler.ActorThread;
import io.camunda.zeebe.scheduler.clock.ActorClock;
import io.camunda.zeebe.stream.api.InterPartitionCommandSender;
import io.camunda.zeebe.stream.api.ProcessingResult;
import io.camunda.zeebe.stream.api.ProcessingResultBuilder;
import io.camunda.zeebe.stream.api.RecordProcessorContext;
import io.camunda.zeebe.stream.api.records.RecordBatchSizePredicate;
import io.camunda.zeebe.stream.api.scheduling.ProcessingScheduleService;
import io.camunda.zeebe.stream.api.scheduling.TaskResultBuilder;
import io.camunda.zeebe.stream.api.state.KeyGeneratorControls;
import io.camunda.zeebe.stream.impl.RecordProcessorContextImpl;
import io.camunda.zeebe.stream.impl.TypedEventRegistry;
import io.camunda.zeebe.util.FeatureFlags;
import io.camunda.zeebe.util.ReflectUtil;
import java.lang.reflect.Method;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Set;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;

/** What is particular to Zeebe 8.2. */
final class Wiring {
  static final Set<String> LACKS =
      Set.of(
          ("user-task assign-user-task update-user-task task-listener execution-listener"
                  + " call-binding ad-hoc-sub-process ad-hoc-worker signal-event signal-throw"
                  + " compensation-event conditional-event delete-definition correlate-message"
                  + " migrate form")
              .split(" "));

  private static InstantSource currentClock = InstantSource.fixed(Instant.EPOCH);

  static Engine newEngine(Node.Config config, InterPartitionCommandSender sender) {
    return new Engine(
        context ->
            EngineProcessors.createEngineProcessors(
                context,
                config.partitions(),
                new SubscriptionCommandSender(config.partition(), sender),
                sender,
                FeatureFlags.createDefault(),
                JobStreamer.noop()),
        new EngineConfiguration());
  }

  static RecordProcessorContext newContext(
      int partition,
      ProcessingScheduleService checkers,
      ZeebeDb<?> database,
      TransactionContext transaction,
      InterPartitionCommandSender sender,
      KeyGeneratorControls keys,
      InstantSource clock) {
    return new RecordProcessorContextImpl(partition, checkers, database, transaction, sender, keys);
  }

  /** This engine reads the clock of the actor thread that it runs on. */
  static Thread newThread(Runnable work) {
    ActorClock clock = Proxies.of(ActorClock.class, (method, none) -> currentClock.millis());
    return new ActorThread("engine", 0, null, null, clock, null, false) {
      @Override
      public void run() {
        work.run();
      }
    };
  }

  static void useClock(InstantSource clock) {
    currentClock = clock;
  }

  static String resource(String file) {
    return OutgoingFlows.list(file);
  }

  static int number(ZbColumnFamilies family) {
    return family.ordinal();
  }

  static Object databaseCall(Method method) {
    throw Proxies.unsupported(method);
  }

  static UnifiedRecordValue newValue(ValueType type) {
    return ReflectUtil.newInstance(TypedEventRegistry.EVENT_REGISTRY.get(type));
  }

  static ProcessingResultBuilder newResultBuilder(RecordBatchSizePredicate fits) {
    return Proxies.construct(
        ProcessingResultBuilder.class, "BufferedProcessingResultBuilder", fits);
  }

  static TaskResultBuilder newTaskBuilder(RecordBatchSizePredicate fits) {
    return Proxies.construct(TaskResultBuilder.class, "BufferedTaskResultBuilder", fits);
  }

  static boolean endsBatch(ProcessingResult result) {
    return false;
  }

  static void afterCommit(ProcessingResult result) {
    result.executePostCommitTasks();
  }

  /** On replay, the key counter rises to the key of any record, a client's command included. */
  static boolean raisesKey(LogRecord record, Batch batch) {
    return true;
  }
}
