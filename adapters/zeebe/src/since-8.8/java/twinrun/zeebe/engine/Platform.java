package twinrun.zeebe.engine;

import io.camunda.zeebe.db.TransactionContext;
import io.camunda.zeebe.db.ZeebeDb;
import io.camunda.zeebe.engine.EngineConfiguration;
import io.camunda.zeebe.engine.processing.streamprocessor.TypedRecordProcessorContext;
import io.camunda.zeebe.engine.state.migration.DbMigratorImpl;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import io.camunda.zeebe.stream.api.InterPartitionCommandSender;
import io.camunda.zeebe.stream.api.ProcessingResult;
import io.camunda.zeebe.stream.api.RecordProcessorContext;
import io.camunda.zeebe.stream.api.StreamClock;
import io.camunda.zeebe.stream.api.records.RecordBatchSizePredicate;
import io.camunda.zeebe.stream.api.scheduling.ProcessingScheduleService;
import io.camunda.zeebe.stream.api.scheduling.ScheduledCommandCache.NoopScheduledCommandCache;
import io.camunda.zeebe.stream.api.scheduling.TaskResultBuilder;
import io.camunda.zeebe.stream.api.state.KeyGeneratorControls;
import io.camunda.zeebe.stream.impl.BufferedTaskResultBuilder;
import io.camunda.zeebe.stream.impl.ClusterContextImpl;
import io.camunda.zeebe.stream.impl.RecordProcessorContextImpl;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.InstantSource;

/** The wiring that 8.8 and the releases after it share. */
class Platform {
  private static final MeterRegistry NO_METERS = new SimpleMeterRegistry();

  static {
    NO_METERS.config().meterFilter(MeterFilter.deny());
  }

  static String resource(String file) {
    return file;
  }

  static int number(ZbColumnFamilies family) {
    return family.getValue();
  }

  static Object databaseCall(Method method) {
    if (!method.getName().equals("getMeterRegistry")) {
      throw Proxies.unsupported(method);
    }
    return NO_METERS;
  }

  static RecordProcessorContext newContext(
      int partition,
      ProcessingScheduleService checkers,
      ZeebeDb<?> database,
      TransactionContext transaction,
      InterPartitionCommandSender sender,
      KeyGeneratorControls keys,
      InstantSource clock) {
    var streamClock = StreamClock.controllable(clock);
    return new RecordProcessorContextImpl(
        partition, checkers, database, transaction, sender, keys, streamClock, NO_METERS);
  }

  /** The defaults, but that no result may depend on the speed of the machine. */
  static EngineConfiguration configuration() {
    return new EngineConfiguration().setExpressionEvaluationTimeout(Duration.ofDays(1));
  }

  /**
   * Does what a broker does to a state before it starts the engine. It may skip a minor release.
   */
  static void migrate(TypedRecordProcessorContext context, int partitions) {
    var cluster = new ClusterContextImpl(partitions);
    new DbMigratorImpl(false, cluster, context.getProcessingState(), null).runMigrations();
  }

  static TaskResultBuilder newTaskBuilder(RecordBatchSizePredicate fits) {
    return new BufferedTaskResultBuilder(fits, new NoopScheduledCommandCache());
  }

  static boolean endsBatch(ProcessingResult result) {
    return result.shouldProcessInASeparateBatch();
  }

  /** These engines get their clock with their context. */
  static void useClock(InstantSource clock) {}

  /** Zeebe hands each expression to a virtual thread, which is cheap only from another one. */
  static Thread newThread(Runnable work) {
    return Thread.ofVirtual().unstarted(work);
  }
}
