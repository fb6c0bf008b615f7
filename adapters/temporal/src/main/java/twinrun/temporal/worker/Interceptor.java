package twinrun.temporal.worker;

import static twinrun.temporal.worker.Observer.Family.ARGUMENTS;
import static twinrun.temporal.worker.Observer.Family.RESULTS;
import static twinrun.temporal.worker.Observer.Family.TIMERS;

import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptorBase;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptorBase;
import io.temporal.workflow.Promise;
import io.temporal.workflow.TimerOptions;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;

/** Tells an {@link Observer} what passes between a workflow and the SDK, and changes none of it. */
final class Interceptor extends WorkflowInboundCallsInterceptorBase {
  private final Observer observer;

  Interceptor(WorkflowInboundCallsInterceptor next, Observer observer) {
    super(next);
    this.observer = observer;
  }

  @Override
  public void init(WorkflowOutboundCallsInterceptor outbound) {
    super.init(new Outbound(outbound));
  }

  @Override
  public WorkflowOutput execute(WorkflowInput input) {
    WorkflowOutput output = super.execute(input);
    observer.note(RESULTS, "return", output.getResult());
    return output;
  }

  @Override
  public UpdateOutput executeUpdate(UpdateInput input) {
    UpdateOutput output = super.executeUpdate(input);
    observer.note(RESULTS, "update " + input.getUpdateName(), output.getResult());
    return output;
  }

  @Override
  public QueryOutput handleQuery(QueryInput input) {
    QueryOutput output = super.handleQuery(input);
    observer.answer = output.getResult();
    return output;
  }

  private final class Outbound extends WorkflowOutboundCallsInterceptorBase {
    Outbound(WorkflowOutboundCallsInterceptor next) {
      super(next);
    }

    private void note(String kind, String name, Object[] arguments) {
      observer.note(
          ARGUMENTS,
          (kind + " " + name).strip(),
          arguments == null ? null : Arrays.asList(arguments));
    }

    private void note(String kind, String name, Object[] arguments, Type result) {
      note(kind, name, arguments);
      boolean isVoid = result == void.class || result == Void.class;
      observer.types.put("complete:" + name, isVoid ? null : new Type[] {result});
    }

    @Override
    public <R> ActivityOutput<R> executeActivity(ActivityInput<R> input) {
      note("activity", input.getActivityName(), input.getArgs(), input.getResultType());
      return super.executeActivity(input);
    }

    @Override
    public <R> LocalActivityOutput<R> executeLocalActivity(LocalActivityInput<R> input) {
      note("local activity", input.getActivityName(), input.getArgs(), input.getResultType());
      return super.executeLocalActivity(input);
    }

    @Override
    public <R> ChildWorkflowOutput<R> executeChildWorkflow(ChildWorkflowInput<R> input) {
      note("child", input.getWorkflowType(), input.getArgs(), input.getResultType());
      return super.executeChildWorkflow(input);
    }

    @Override
    public <R> ExecuteNexusOperationOutput<R> executeNexusOperation(
        ExecuteNexusOperationInput<R> input) {
      observer.unsupported = "the Nexus operation " + input.getOperation();
      return super.executeNexusOperation(input);
    }

    @Override
    public SignalExternalOutput signalExternalWorkflow(SignalExternalInput input) {
      note("signal", input.getSignalName(), input.getArgs());
      return super.signalExternalWorkflow(input);
    }

    @Override
    public void continueAsNew(ContinueAsNewInput input) {
      note("continue-as-new", "", input.getArgs());
      super.continueAsNew(input);
    }

    @Override
    public void sleep(Duration duration) {
      observer.note(TIMERS, "timer", duration);
      super.sleep(duration);
    }

    @Override
    public boolean await(Duration timeout, String reason, Supplier<Boolean> condition) {
      observer.note(TIMERS, "timer", timeout);
      return super.await(timeout, reason, condition);
    }

    @Override
    public Promise<Void> newTimer(Duration duration) {
      observer.note(TIMERS, "timer", duration);
      return super.newTimer(duration);
    }

    @Override
    public Promise<Void> newTimer(Duration duration, TimerOptions options) {
      observer.note(TIMERS, "timer", duration);
      return super.newTimer(duration, options);
    }

    @Override
    public void registerQuery(RegisterQueryInput input) {
      observer.types.put("query:" + input.getQueryType(), input.getGenericArgTypes());
      super.registerQuery(input);
    }

    @Override
    public void registerSignalHandlers(RegisterSignalHandlersInput input) {
      for (SignalRegistrationRequest signal : input.getRequests()) {
        observer.types.put("signal:" + signal.getSignalType(), signal.getGenericArgTypes());
      }
      super.registerSignalHandlers(input);
    }

    @Override
    public void registerUpdateHandlers(RegisterUpdateHandlersInput input) {
      for (UpdateRegistrationRequest update : input.getRequests()) {
        observer.types.put("update:" + update.getUpdateName(), update.getGenericArgTypes());
      }
      super.registerUpdateHandlers(input);
    }

    @Override
    public void registerDynamicSignalHandler(RegisterDynamicSignalHandlerInput input) {
      observer.dynamicKinds.add("signal");
      super.registerDynamicSignalHandler(input);
    }

    @Override
    public void registerDynamicUpdateHandler(RegisterDynamicUpdateHandlerInput input) {
      observer.dynamicKinds.add("update");
      super.registerDynamicUpdateHandler(input);
    }
  }
}
