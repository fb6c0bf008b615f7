//! What a user is told of each feature, and which others it cannot show itself without.

use strum::EnumMessage;

use crate::Feature::{self, *};

impl Feature {
    /// What it generates, in a sentence or two.
    pub fn description(self) -> String {
        self.get_documentation()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// A model or a step that has it, in a few words.
    pub fn example(self) -> &'static str {
        row(self).1
    }

    /// The features that it needs in order to matter: one of each group.
    pub fn companions(self) -> impl Iterator<Item = impl Iterator<Item = Feature> + Clone> {
        let parse = |name: &str| name.parse().expect("the table names a feature");
        row(self).0.split_whitespace().map(move |group| group.split('|').map(parse))
    }
}

/// A feature's companions, with `|` between those that stand in for each other, and its example.
#[rustfmt::skip]
fn row(feature: Feature) -> (&'static str, &'static str) {
    match feature {
        ServiceTask => ("", "start -> service task -> end; complete its job"),
        SendTask => ("", "start -> send task -> end; complete its job"),
        ScriptJob => ("", "a script task with a job type; complete its job"),
        BusinessRuleJob => ("", "a business rule task with a job type; complete its job"),
        ScriptTask => ("exclusive-gateway", "a script sets x to x + 1, and a gateway then reads x"),
        DecisionTask => ("decision|incident", "a task calls `decision_1`, and stores its result"),
        UserTask => ("", "start -> user task -> end; complete the user task"),
        UserTaskJob => ("", "a user task that a job worker completes"),
        ReceiveTask => ("message-event", "a task waits for the message `paid`"),
        ManualTask => ("", "start -> manual task -> end, with no step between"),
        UndefinedTask => ("", "start -> task -> end, with no step between"),
        ExclusiveGateway => ("", "one flow if x > 1, another if x <= 1"),
        ParallelGateway => ("", "a fork into two tasks, and a join that waits for both"),
        InclusiveGateway => ("", "one flow if ok, another if x > 0, and a join that waits for those taken"),
        EventBasedGateway => ("catch-event timer-event|message-event|signal-event", "the message `paid` or a timer of 5 minutes, whichever is first"),
        SubProcess => ("", "start -> subprocess (start -> task -> end) -> end"),
        EventSubProcess => ("timer-event|message-event|signal-event", "a timer starts a handler, which interrupts its process"),
        CallActivity => ("", "process_1 calls process_2, which gets its variables and passes them back"),
        CallBinding => ("call-activity", "a call of the version that is tagged `stable`"),
        AdHocSubProcess => ("", "a client picks which of three tasks run"),
        AdHocWorker => ("ad-hoc-sub-process", "a job's result picks which of three tasks run"),
        ParallelMultiInstance => ("", "one task for each of `items`, all at once"),
        SequentialMultiInstance => ("", "one task for each of `items`, one after another"),
        OutputCollection => ("parallel-multi-instance|sequential-multi-instance", "each child's `result` goes into the list `results`"),
        CompletionCondition => ("parallel-multi-instance|sequential-multi-instance", "stop the other children once one has completed"),
        MessageEvent => ("catch-event|boundary-event", "wait for the message `paid`; publish it"),
        MessageThrow => ("", "a message end event; complete its job"),
        TimerEvent => ("catch-event|boundary-event", "wait for PT5M; move the clock to just before, and to, that time"),
        TimerDate => ("timer-event catch-event|boundary-event", "wait until 2025-01-01T00:10:00Z"),
        TimerCycle => ("timer-event boundary-event|event-sub-process non-interrupting", "a reminder on a task, R3/PT1M"),
        TimerCron => ("timer-event boundary-event|event-sub-process non-interrupting", "a reminder on a task, at 0 0/15 * * * *"),
        SignalEvent => ("catch-event|boundary-event", "wait for the signal `go`; broadcast it"),
        SignalThrow => ("signal-event catch-event|boundary-event", "an end event throws the signal `go`"),
        ErrorEvent => ("sub-process boundary-event|event-sub-process", "a subprocess ends with the error `broken`, and its boundary event catches it"),
        EscalationEvent => ("sub-process boundary-event|event-sub-process", "a subprocess throws the escalation `urgent` to its boundary event"),
        CatchAll => ("error-event|escalation-event sub-process boundary-event|event-sub-process", "an error boundary event that names no error"),
        LinkEvent => ("", "a link throw event, and the catch event of the same name"),
        TerminateEvent => ("parallel-gateway", "one branch of a fork ends the other"),
        CompensationEvent => ("", "a task completes, and a later throw event starts its handler"),
        ConditionalEvent => ("catch-event|boundary-event set-variables", "wait until x > 1; set x to 2"),
        NoneThrow => ("", "start -> intermediate throw event -> end"),
        TypedStart => ("message-event|signal-event|conditional-event", "the message `paid` starts an instance"),
        CatchEvent => ("timer-event|message-event|signal-event", "task -> wait for a timer -> task"),
        BoundaryEvent => ("timer-event|message-event|signal-event", "a timer on a task takes its token away"),
        NonInterrupting => ("boundary-event|event-sub-process timer-event|message-event|signal-event", "a timer on a task starts a second path, and the task goes on"),
        Loop => ("exclusive-gateway result-variables", "a gateway after a task leads back to it while x > 1"),
        ImplicitFork => ("", "two flows leave one task"),
        ImplicitMerge => ("exclusive-gateway", "two flows enter one task"),
        ImplicitEnd => ("", "the last task has no outgoing flow"),
        TwoTokens => ("parallel-gateway exclusive-gateway|implicit-merge", "both branches of a fork pass an exclusive merge, so the next task runs twice"),
        StuckJoin => ("parallel-gateway exclusive-gateway", "an exclusive split that meets a parallel join"),
        CrossingFlow => ("parallel-gateway exclusive-gateway", "a flow from one branch of a fork into the other"),
        OverlappingConditions => ("exclusive-gateway", "one flow if x > 0, another if x > 1, and x is 2"),
        LongModel => ("exclusive-gateway", "thirty choices in a row"),
        InputMapping => ("sub-process exclusive-gateway", "a subprocess gets a local x, which is y"),
        OutputMapping => ("exclusive-gateway", "when a task completes, y becomes x"),
        RichExpression => ("exclusive-gateway", "some i in items satisfies i = 2"),
        ComputedAttribute => ("", "the job type is =\"work\""),
        Incident => ("exclusive-gateway", "a condition reads a variable that is not set"),
        ResultVariables => ("exclusive-gateway", "complete a job with x = 2"),
        AwkwardValue => ("result-variables", "a variable is 9007199254740993, or a text with NUL in it"),
        ExecutionListener => ("", "a job that must be done before a task starts"),
        TaskListener => ("user-task", "a job that may deny the completion of a user task"),
        SeveralProcesses => ("several-instances", "process_1 and process_2, each with instances of its own"),
        SeveralVersions => ("several-instances", "deploy a changed process_1 while an instance of the first runs"),
        Decision => ("decision-task", "a UNIQUE table on x, which another decision requires"),
        Form => ("several-versions", "deploy a process again beside a changed form"),
        UndeployableFile => ("", "a flow that leads into a start event; the deployment must be rejected"),
        SeveralInstances => ("", "create a and b, and complete their jobs in turn"),
        DeleteDefinition => ("", "delete version 1 of process_1"),
        StartInstructions => ("", "create an instance that starts at task_2"),
        AwaitResult => ("", "create an instance, and get its variables when it ends"),
        Cancel => ("", "cancel an instance while a task waits"),
        ActivateJobs => ("", "take 2 jobs of the type `work` for 5 minutes"),
        FailJob => ("", "fail a job with 1 retry left and a backoff of a minute"),
        ThrowError => ("error-event boundary-event|event-sub-process", "a job throws the error `broken`, and a boundary event catches it"),
        UpdateJob => ("", "give a job 2 retries"),
        ResolveIncident => ("fail-job update-job", "fail a job for good, give it retries, and resolve its incident"),
        SetVariables => ("exclusive-gateway", "set x to 2 on an instance"),
        MessageBuffer => ("message-event catch-event|boundary-event", "publish `paid` for 2 minutes, before anything waits for it"),
        MessageId => ("message-event message-buffer catch-event|boundary-event", "publish the message m1 twice; the second is rejected"),
        CorrelateMessage => ("message-event catch-event|boundary-event", "correlate `paid`, which is rejected if nothing waits for it"),
        AssignUserTask => ("user-task", "assign a user task to ann"),
        UpdateUserTask => ("user-task", "set a user task's priority to 75"),
        Modify => ("", "terminate task_1, and activate task_3"),
        Migrate => ("several-versions", "move an instance to version 2, with task_1 mapped to task_1"),
        InvalidCommand => ("", "create an instance of a process that is not deployed"),
        EndedTarget => ("", "complete a job a second time"),
        UnknownTarget => ("", "complete a job that never existed"),
        NoEffect => ("set-variables|activate-jobs|message-event|signal-event|update-job", "set x to the value that it has"),
        LongPath => ("loop", "go round a loop 300 times"),
        Race => ("parallel-gateway", "a second command arrives while the first one's work is half done"),
        BatchLimit => ("parallel-gateway", "the engine commits after every single command"),
        Partitions => ("several-instances", "instances on 3 partitions"),
        Sweep => ("race timer-event catch-event|boundary-event", "look for due timers twice before the first look is processed"),
        LostSend => ("race partitions message-event catch-event|boundary-event", "the request to open a subscription never arrives"),
        RepeatedSend => ("race partitions message-event catch-event|boundary-event", "the request to correlate a message arrives twice"),
        ReorderedSend => ("race partitions message-event catch-event|boundary-event", "closing a subscription overtakes opening it"),
        LaggingReplay => ("", "the follower replays 3 records, and then waits"),
        Snapshot => ("", "take a snapshot between two steps"),
        Compaction => ("snapshot", "take a snapshot, and drop the log before it"),
        Restart => ("", "restart the engine while a task waits"),
        Failover => ("", "the leader crashes, and its follower carries on"),
        Upgrade => ("", "begin on the earlier release, and end on the current one"),
        Pause => ("race", "pause a partition, send it two commands, and resume it"),
        InjectedError => ("", "the next command throws after it has written 2 records"),
        BatchBytes => ("result-variables", "batches of at most 8 KiB, and a variable of 5 KiB"),
        LaggingCommit => ("race", "hold back commits, complete a job, take a snapshot, and crash"),
        SplitSweep => ("race timer-event catch-event|boundary-event", "a sweep finds a due timer, and the timer is canceled before the sweep goes on"),
    }
}
