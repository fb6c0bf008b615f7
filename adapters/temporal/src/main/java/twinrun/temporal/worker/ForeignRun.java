package twinrun.temporal.worker;

import io.temporal.api.command.v1.CancelWorkflowExecutionCommandAttributes;
import io.temporal.api.command.v1.Command;
import io.temporal.api.command.v1.CompleteWorkflowExecutionCommandAttributes;
import io.temporal.api.command.v1.FailWorkflowExecutionCommandAttributes;
import io.temporal.api.common.v1.Payloads;
import io.temporal.api.enums.v1.CommandType;
import io.temporal.api.failure.v1.Failure;
import io.temporal.api.workflowservice.v1.RespondWorkflowTaskCompletedRequest;
import io.temporal.internal.testservice.ServerRun;

/** A run whose code is not among the classes under test. Steps end it, as they end an activity. */
record ForeignRun(ServerRun run) implements Pending {
  /** The type of a workflow that is only there to be signaled or canceled by one under test. */
  static final String BYSTANDER = "twinrun-bystander";

  @Override
  public String name() {
    return run.type();
  }

  @Override
  public void complete(Payloads result) {
    end(
        Command.newBuilder()
            .setCommandType(CommandType.COMMAND_TYPE_COMPLETE_WORKFLOW_EXECUTION)
            .setCompleteWorkflowExecutionCommandAttributes(
                CompleteWorkflowExecutionCommandAttributes.newBuilder().setResult(result)));
  }

  @Override
  public void fail(Failure failure) {
    end(
        Command.newBuilder()
            .setCommandType(CommandType.COMMAND_TYPE_FAIL_WORKFLOW_EXECUTION)
            .setFailWorkflowExecutionCommandAttributes(
                FailWorkflowExecutionCommandAttributes.newBuilder().setFailure(failure)));
  }

  void acceptCancellation() {
    end(
        Command.newBuilder()
            .setCommandType(CommandType.COMMAND_TYPE_CANCEL_WORKFLOW_EXECUTION)
            .setCancelWorkflowExecutionCommandAttributes(
                CancelWorkflowExecutionCommandAttributes.getDefaultInstance()));
  }

  private void end(Command.Builder command) {
    var response = RespondWorkflowTaskCompletedRequest.newBuilder().addCommands(command);
    run.completeWorkflowTask(run.startWorkflowTask(), response.build());
  }
}
