package twinrun.zeebe.engine;

import io.camunda.zeebe.db.ZeebeDb;
import io.camunda.zeebe.engine.Engine;
import io.camunda.zeebe.logstreams.log.LoggedEvent;
import io.camunda.zeebe.protocol.Protocol;
import io.camunda.zeebe.protocol.impl.record.RecordMetadata;
import io.camunda.zeebe.protocol.impl.record.UnifiedRecordValue;
import io.camunda.zeebe.protocol.record.RecordType;
import io.camunda.zeebe.protocol.record.ValueType;
import io.camunda.zeebe.protocol.record.intent.Intent;
import io.camunda.zeebe.stream.api.InterPartitionCommandSender;
import io.camunda.zeebe.stream.api.ReadonlyStreamProcessorContext;
import io.camunda.zeebe.stream.api.RecordProcessorContext;
import io.camunda.zeebe.stream.api.StreamProcessorLifecycleAware;
import io.camunda.zeebe.stream.api.records.TypedRecord;
import io.camunda.zeebe.stream.api.scheduling.Task;
import io.camunda.zeebe.stream.impl.records.TypedRecordImpl;
import io.camunda.zeebe.stream.impl.state.DbKeyGenerator;
import io.camunda.zeebe.stream.impl.state.DbLastProcessedPositionState;
import java.lang.reflect.Method;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import twinrun.zeebe.node.Batch;
import twinrun.zeebe.node.LogRecord;
import twinrun.zeebe.node.Node;
import twinrun.zeebe.state.Store;

/** Zeebe's engine for one partition, on a store and a clock of ours. */
public final class EngineNode implements Node {
  /** Zeebe resends after a wait, or on every so many rounds. Here a resend need not wait. */
  private static final long RESEND_WAIT_MS = 60_000;

  private static final int MAX_RESEND_ROUNDS = 32;

  private final Store store;
  private final InstantSource clock = this::readClock;
  private final Checkers checkers = new Checkers(clock);
  private final List<Send> sends = new ArrayList<>();

  /** As on a broker, all records of one type are read into one object. */
  private final Map<ValueType, UnifiedRecordValue> values = new EnumMap<>(ValueType.class);

  private final DbKeyGenerator keys;
  private final DbLastProcessedPositionState processed;
  private final long restoredAt;
  private final RecordProcessorContext context;
  private final Engine engine;
  private Config config;
  private long nowMs;
  private boolean hasReadClock;
  private long resendsAheadMs;

  @SuppressWarnings({"unchecked", "rawtypes"}) // Zeebe's own contexts hold a raw database.
  EngineNode(Config config, Store store, long nowMs) {
    this.config = config;
    this.store = store;
    setClock(nowMs);
    var database = new Database(store);
    ZeebeDb zeebeDb = database.asZeebeDb();
    keys = new DbKeyGenerator(config.partition(), zeebeDb, database);
    processed = new DbLastProcessedPositionState(zeebeDb, database);
    restoredAt = lastProcessed();
    var sender = Proxies.of(InterPartitionCommandSender.class, this::send);
    context =
        Wiring.newContext(
            config.partition(), checkers.asService(), zeebeDb, database, sender, keys, clock);
    engine = Wiring.newEngine(config, sender);
    engine.init(context);
    store.commit();
  }

  /** An engine on an empty store. It is the same whenever it starts, so it can be used again. */
  static EngineNode empty(Config config, long nowMs) {
    var node = new EngineNode(config, new Store(), nowMs);
    if (node.hasReadClock) {
      throw new AssertionError("the engine read the clock while it started");
    }
    return node;
  }

  /** Changes the limits of a batch, which only processing reads. */
  void setLimits(Config config) {
    this.config = config;
  }

  @Override
  public Store store() {
    return store;
  }

  /** The engine, for tests that plant a bug in it. */
  public Engine engine() {
    return engine;
  }

  /** The clock that the engine reads. */
  public InstantSource clock() {
    return clock;
  }

  @Override
  public void setClock(long nowMs) {
    this.nowMs = nowMs;
    Wiring.useClock(clock);
  }

  @Override
  public void replay(Batch batch) {
    try {
      for (int index = 0; index < batch.records().size(); index++) {
        LogRecord record = batch.records().get(index);
        if (record.isEvent() && batch.source() > restoredAt) {
          engine.replay(read(batch, index));
        }
        if (Protocol.decodePartitionId(record.key()) == config.partition()
            && Wiring.raisesKey(record, batch)) {
          keys.setKeyIfHigher(record.key());
        }
      }
      if (batch.source() > restoredAt) {
        processed.markAsProcessed(batch.source());
      }
      store.commit();
    } finally {
      store.rollback();
    }
  }

  @Override
  public long lastProcessed() {
    return processed.getLastSuccessfulProcessedRecordPosition();
  }

  @Override
  public void lead() {
    var recovered =
        Proxies.of(
            ReadonlyStreamProcessorContext.class,
            (method, none) ->
                RecordProcessorContext.class.getMethod(method.getName()).invoke(context));
    context.getLifecycleListeners().forEach(listener -> listener.onRecovered(recovered));
    store.commit();
  }

  @Override
  public void setPaused(boolean isPaused) {
    context
        .getLifecycleListeners()
        .forEach(
            isPaused
                ? StreamProcessorLifecycleAware::onPaused
                : StreamProcessorLifecycleAware::onResumed);
  }

  @Override
  public LogRecord command(Command command, long request) {
    var type = Encoding.valueType(command.valueType());
    var metadata = new RecordMetadata().recordType(RecordType.COMMAND).valueType(type);
    metadata.intent(Encoding.intent(type, command.intent()));
    if (request >= 0) {
      metadata.requestId(request).requestStreamId(1);
    }
    var value = Encoding.read(Wiring.newValue(type), command.value());
    return Encoding.record(command.key(), metadata, value, false);
  }

  @Override
  public Outcome process(Batch batch, int index, int failAfter) {
    var processor = new Processor(engine, store, config, read(batch, index));
    Outcome outcome = processor.process(failAfter);
    processed.markAsProcessed(batch.firstPosition() + index);
    store.commit();
    processor.afterCommit();
    return outcome;
  }

  @Override
  public List<List<LogRecord>> sweep(Sweep sweep) {
    List<List<LogRecord>> batches = new ArrayList<>();
    boolean resends = sweep == Sweep.RESENDS;
    long realMs = nowMs;
    for (int round = 0; round < (resends ? MAX_RESEND_ROUNDS : 1); round++) {
      if (resends) {
        resendsAheadMs += RESEND_WAIT_MS;
        nowMs = realMs + resendsAheadMs;
      }
      checkers.run(sweep, task -> execute(task, batches));
      if (!sends.isEmpty() || !batches.isEmpty()) {
        break;
      }
    }
    nowMs = realMs;
    store.commit();
    return batches;
  }

  @Override
  public List<Send> takeSends() {
    List<Send> taken = List.copyOf(sends);
    sends.clear();
    return taken;
  }

  private Instant readClock() {
    hasReadClock = true;
    return Instant.ofEpochMilli(nowMs);
  }

  private void execute(Task task, List<List<LogRecord>> batches) {
    List<LogRecord> commands = new ArrayList<>();
    for (var entry : task.execute(Wiring.newTaskBuilder(config::fits)).getRecordBatch()) {
      commands.add(
          Encoding.record(entry.key(), entry.recordMetadata(), entry.recordValue(), false));
    }
    if (!commands.isEmpty()) {
      batches.add(commands);
    }
  }

  /** The arguments are the partition, the value type, the intent, perhaps a key, and the value. */
  private Object send(Method method, Object[] arguments) {
    long key = arguments[3] instanceof Long given ? given : -1;
    byte[] value = Encoding.write((UnifiedRecordValue) arguments[arguments.length > 4 ? 4 : 3]);
    String valueType = ((ValueType) arguments[1]).name();
    var command = new Command(valueType, ((Intent) arguments[2]).name(), key, value);
    sends.add(new Send((Integer) arguments[0], command));
    return null;
  }

  private TypedRecord<?> read(Batch batch, int index) {
    LogRecord record = batch.records().get(index);
    RecordMetadata metadata = Encoding.read(new RecordMetadata(), record.metadata());
    UnifiedRecordValue value = values.computeIfAbsent(metadata.getValueType(), Wiring::newValue);
    value.reset();
    var logged =
        Proxies.of(
            LoggedEvent.class,
            (method, none) ->
                switch (method.getName()) {
                  case "getKey" -> record.key();
                  case "getPosition" -> batch.firstPosition() + index;
                  case "getSourceEventPosition" -> batch.source();
                  case "getTimestamp" -> batch.timestampMs();
                  default -> throw Proxies.unsupported(method);
                });
    var typed = new TypedRecordImpl(config.partition());
    typed.wrap(logged, metadata, Encoding.read(value, record.value()));
    return typed;
  }
}
