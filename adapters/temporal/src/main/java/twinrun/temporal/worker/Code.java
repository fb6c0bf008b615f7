package twinrun.temporal.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.google.common.base.Throwables;
import com.google.protobuf.ByteString;
import com.uber.m3.tally.NoopScope;
import io.temporal.activity.ActivityOptions;
import io.temporal.activity.LocalActivityOptions;
import io.temporal.api.common.v1.Payload;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.workflowservice.v1.PollWorkflowTaskQueueResponse;
import io.temporal.common.converter.DataConverterException;
import io.temporal.common.converter.DefaultDataConverter;
import io.temporal.common.converter.JacksonJsonPayloadConverter;
import io.temporal.common.interceptors.WorkerInterceptor;
import io.temporal.common.interceptors.WorkerInterceptorBase;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.metadata.POJOWorkflowImplMetadata;
import io.temporal.internal.replay.ReplayWorkflow;
import io.temporal.internal.sync.POJOWorkflowImplementationFactory;
import io.temporal.internal.testservice.SteppedServer;
import io.temporal.internal.worker.SingleWorkerOptions;
import io.temporal.internal.worker.WorkflowExecutorCache;
import io.temporal.internal.worker.WorkflowRunLockManager;
import io.temporal.worker.WorkflowImplementationOptions;
import io.temporal.workflow.DynamicWorkflow;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import twinrun.kit.Rejected;
import twinrun.kit.States;
import twinrun.kit.Unusable;
import twinrun.temporal.Options;
import twinrun.temporal.classes.ClassPath;

/** The user's classes in one class loader, registered as a worker registers them. */
public final class Code {
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(1);

  final SingleWorkerOptions workerOptions;
  final States states;
  private final ClassPath.Loader loader;
  private final ObjectMapper json = JacksonJsonPayloadConverter.newDefaultObjectMapper();
  private final POJOWorkflowImplementationFactory factory;
  private final Map<String, POJOWorkflowImplMetadata> byType = new TreeMap<>();

  /** Watches the next workflow that starts. */
  private volatile Observer observer;

  Code(ClassPath.Loader loader, List<String> workflows, Options options) {
    this.loader = loader;
    json.setTypeFactory(json.getTypeFactory().withClassLoader(loader));
    states = new States(json);
    workerOptions =
        SingleWorkerOptions.newBuilder()
            .setDataConverter(
                DefaultDataConverter.newDefaultInstance()
                    .withPayloadConverterOverrides(new JacksonJsonPayloadConverter(json)))
            .setContextPropagators(List.of())
            // That leaves time to say where it hangs, before twinrun ends the process.
            .setDefaultDeadlockDetectionTimeout(options.timeoutMs() / 2)
            .build();
    var interceptor =
        new WorkerInterceptorBase() {
          @Override
          public WorkflowInboundCallsInterceptor interceptWorkflow(
              WorkflowInboundCallsInterceptor next) {
            return new Interceptor(next, observer);
          }
        };
    factory =
        new POJOWorkflowImplementationFactory(
            workerOptions,
            task -> THREADS.submit(() -> runWithLoader(task)),
            new WorkerInterceptor[] {interceptor},
            new WorkflowExecutorCache(1, new WorkflowRunLockManager(), new NoopScope()),
            SteppedServer.NAMESPACE);
    WorkflowImplementationOptions registration = registration(options.failOn());
    workflows.forEach(name -> register(load(name), registration));
  }

  private void runWithLoader(Runnable task) {
    Thread.currentThread().setContextClassLoader(loader);
    task.run();
  }

  /** A user's worker may give these time-outs, so a workflow need not. */
  @SuppressWarnings("unchecked")
  private WorkflowImplementationOptions registration(List<String> failOn) {
    Class<?>[] exceptions = failOn.stream().map(this::load).toArray(Class<?>[]::new);
    for (Class<?> exception : exceptions) {
      if (!Throwable.class.isAssignableFrom(exception)) {
        throw new Unusable("--fail-on names " + exception.getName() + ", which is no exception.");
      }
    }
    return WorkflowImplementationOptions.newBuilder()
        .setFailWorkflowExceptionTypes((Class<? extends Throwable>[]) exceptions)
        .setDefaultActivityOptions(
            ActivityOptions.newBuilder().setScheduleToCloseTimeout(DEFAULT_TIMEOUT).build())
        .setDefaultLocalActivityOptions(
            LocalActivityOptions.newBuilder().setScheduleToCloseTimeout(DEFAULT_TIMEOUT).build())
        .build();
  }

  private void register(Class<?> workflow, WorkflowImplementationOptions options) {
    String name = workflow.getName();
    if (DynamicWorkflow.class.isAssignableFrom(workflow)) {
      throw new Unusable(
          name + " is a DynamicWorkflow, whose inputs have no types. Name the classes to test.");
    }
    try {
      POJOWorkflowImplMetadata metadata = POJOWorkflowImplMetadata.newInstance(workflow);
      if (metadata.getWorkflowInit() == null
          && Arrays.stream(workflow.getConstructors()).allMatch(it -> it.getParameterCount() > 0)) {
        throw new IllegalArgumentException(
            "it has no public constructor without parameters. If your worker makes it with a"
                + " factory, test a subclass that has one");
      }
      factory.registerWorkflowImplementationTypes(options, new Class<?>[] {workflow});
      metadata.getWorkflowMethods().forEach(method -> byType.put(method.getName(), metadata));
    } catch (IllegalArgumentException | IllegalStateException error) {
      throw new Unusable(
          name
              + " cannot be registered: "
              + error.getMessage()
              + ".\nTo leave it out, name the classes or packages to test.");
    }
  }

  /** A class of the user's, which is not yet initialized. */
  public Class<?> load(String name) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException error) {
      throw new Unusable("The class " + name + " is not on the class path.");
    }
  }

  /** Forgets what earlier workflows have left in static fields, as a new worker would. */
  public void restart() {
    loader.staticFields().reset();
  }

  /** The implementation of each workflow type. */
  public Map<String, POJOWorkflowImplMetadata> byType() {
    return byType;
  }

  /** The mapper of Temporal's default data converter. */
  public ObjectMapper json() {
    return json;
  }

  ReplayWorkflow instantiate(PollWorkflowTaskQueueResponse task, Observer watcher) {
    observer = watcher;
    return factory.getWorkflow(task.getWorkflowType(), task.getWorkflowExecution());
  }

  /**
   * Values as a client or an activity sends them.
   *
   * @param types what the workflow will read them as, or null if that is not known
   * @throws Rejected if no sender could have made them, as when a constructor refuses one
   */
  public Payloads payloads(JsonNode values, Type[] types) {
    if (types != null && types.length != values.size()) {
      throw new Rejected("it takes " + types.length + " values");
    }
    Payloads.Builder payloads = Payloads.newBuilder();
    for (int index = 0; index < values.size(); index++) {
      Payload payload =
          Payload.newBuilder()
              .putMetadata("encoding", ByteString.copyFromUtf8("json/plain"))
              .setData(ByteString.copyFromUtf8(values.get(index).toString()))
              .build();
      if (types != null) {
        verify(payload, types[index]);
      }
      payloads.addPayloads(payload);
    }
    return payloads.build();
  }

  private void verify(Payload payload, Type type) {
    try {
      workerOptions.getDataConverter().fromPayload(payload, TypeFactory.rawClass(type), type);
    } catch (DataConverterException error) {
      String cause = Throwables.getRootCause(error).getMessage() + "";
      cause = cause.lines().findFirst().orElse("");
      if (error.getCause() instanceof InvalidDefinitionException) {
        throw new Unusable("Temporal's default data converter cannot read a type: " + cause);
      }
      throw new Rejected("that is no " + type.getTypeName() + ": " + cause);
    }
  }
}
