"""What `deployments` puts into models. `ID` is a new id, `TEXT` one of `TEXTS`, and `kind?` an id of that kind."""

TASKS = "task manualTask serviceTask sendTask scriptTask businessRuleTask userTask receiveTask"
ACTIVITIES = TASKS + " callActivity subProcess adHocSubProcess"
EVENTS = "startEvent endEvent boundaryEvent intermediateCatchEvent intermediateThrowEvent"
GATEWAYS = "exclusiveGateway inclusiveGateway parallelGateway eventBasedGateway"
NODES = f"{ACTIVITIES} transaction {EVENTS} {GATEWAYS} complexGateway".split()

TEXTS = [
    *["", " ", "a", "a.b", "a b", "a-b", "größe", "if", "a.if", "7", "-1", "101", "1.5", "true", "null", "yes"],
    *["a,b", "a, ,b", "a,", 'say "a"', "=", "=a", " =a", "=1", '="a"', "=a +", "=a < b < c", "=[1, 2]", "=null"],
    *["=a // note", "PT5M", "P5M3", "R3/PT1H", "0 0 9 * * MON", "2030-01-01T00:00:00Z", "2030-01-01"],
    *['=duration("PT1H")', "=now()", "io.camunda.zeebe:a", "camunda.secrets.a", "=[camunda.secrets.a]"],
]

# The elements that may get an attribute, its name, and its values or the kinds of element that it names.
ATTRIBUTES = [
    (ACTIVITIES, "isForCompensation", "true false"),
    (ACTIVITIES + " exclusiveGateway inclusiveGateway", "default", "sequenceFlow"),
    ("subProcess adHocSubProcess", "triggeredByEvent", "true false"),
    ("adHocSubProcess", "cancelRemainingInstances", "true false"),
    ("startEvent", "isInterrupting", "true false"),
    ("boundaryEvent", "cancelActivity", "true false"),
    ("boundaryEvent", "attachedToRef", " ".join(NODES)),
    ("compensateEventDefinition", "activityRef", " ".join(NODES)),
    ("compensateEventDefinition", "waitForCompletion", "true false"),
    ("sendTask receiveTask messageEventDefinition", "messageRef", "message signal"),
    ("calledElement calledDecision", "bindingType", "latest deployment versionTag newest"),
    ("calledElement calledDecision", "versionTag", "v1 =tag"),
    ("calledElement", "processId", "process"),
    ("process", "isExecutable", "true false"),
    ("process " + TASKS, "colour", "red"),
]

DEFINITIONS = """
<messageEventDefinition id='ID' messageRef='message?'/>
<messageEventDefinition id='ID'/>
<signalEventDefinition id='ID' signalRef='signal?'/>
<errorEventDefinition id='ID' errorRef='error?'/>
<errorEventDefinition id='ID'/>
<escalationEventDefinition id='ID' escalationRef='escalation?'/>
<escalationEventDefinition id='ID'/>
<linkEventDefinition id='ID' name='TEXT'/>
<compensateEventDefinition id='ID'/>
<terminateEventDefinition id='ID'/>
<cancelEventDefinition id='ID'/>
<conditionalEventDefinition id='ID'><condition>=a</condition></conditionalEventDefinition>
<conditionalEventDefinition id='ID'><condition>TEXT</condition></conditionalEventDefinition>
<timerEventDefinition id='ID'><timeDuration>PT1H</timeDuration></timerEventDefinition>
<timerEventDefinition id='ID'><timeCycle>R/PT1H</timeCycle></timerEventDefinition>
<timerEventDefinition id='ID'><timeDate>TEXT</timeDate></timerEventDefinition>
<timerEventDefinition id='ID'><timeDuration>TEXT</timeDuration></timerEventDefinition>
"""

# Children to append, by the elements that may get them.
MARKERS = {
    "sequenceFlow": """
        <conditionExpression>=a</conditionExpression>
        <conditionExpression>TEXT</conditionExpression>""",
    TASKS + " callActivity": """
        <standardLoopCharacteristics/>
        <multiInstanceLoopCharacteristics/>
        <documentation>a</documentation>""",
    "adHocSubProcess multiInstanceLoopCharacteristics": "<completionCondition>TEXT</completionCondition>",
    "process subProcess adHocSubProcess": """
        <startEvent id='ID'/>
        <endEvent id='ID'/>
        <task id='ID'/>
        <dataObject id='ID'/>
        <textAnnotation id='ID'/>
        <job id='ID'/>""",
}

# Extension elements, by the elements that usually have them.
EXTENSIONS = {
    f"process {ACTIVITIES} {EVENTS} {GATEWAYS}": """
        <z:executionListeners><z:executionListener eventType='start' type='TEXT'/></z:executionListeners>
        <z:executionListeners><z:executionListener eventType='end' type='t' retries='TEXT'/></z:executionListeners>
        <z:executionListeners><z:executionListener eventType='cancel' type='t'/></z:executionListeners>
        <z:executionListeners><z:executionListener eventType='beforeAll' type='t'/></z:executionListeners>
        <z:ioMapping><z:input source='TEXT' target='a'/></z:ioMapping>
        <z:ioMapping><z:input source='=a' target='TEXT'/></z:ioMapping>
        <z:ioMapping><z:output source='TEXT' target='a.b'/></z:ioMapping>
        <z:properties><z:property name='publicAccess' value='TEXT'/></z:properties>""",
    TASKS + " adHocSubProcess endEvent intermediateThrowEvent": """
        <z:taskDefinition type='TEXT'/>
        <z:taskDefinition type='t' retries='TEXT'/>
        <z:taskHeaders><z:header key='TEXT' value='v'/><z:header key='a' value=''/></z:taskHeaders>
        <z:script expression='TEXT' resultVariable='r'/>
        <z:calledDecision decisionId='TEXT' resultVariable='TEXT'/>
        <z:jobPriorityDefinition priority='TEXT'/>
        <z:agentDefinition agentType='aiAgentTask'/>
        <z:linkedResources><z:linkedResource resourceId='TEXT' resourceType='r'/></z:linkedResources>""",
    "userTask": """
        <z:userTask/>
        <z:assignmentDefinition assignee='TEXT'/>
        <z:assignmentDefinition candidateGroups='TEXT'/>
        <z:taskSchedule dueDate='TEXT'/>
        <z:priorityDefinition priority='TEXT'/>
        <z:formDefinition formId='TEXT'/>
        <z:formDefinition formKey='a' bindingType='versionTag'/>
        <z:formDefinition externalReference='TEXT'/>
        <z:taskListeners><z:taskListener eventType='creating' type='TEXT'/></z:taskListeners>
        <z:taskListeners><z:taskListener eventType='complete' type='t'/></z:taskListeners>""",
    "message": "<z:subscription correlationKey='TEXT'/>",
    "conditionalEventDefinition": "<z:conditionalFilter variableEvents='TEXT'/>",
    "adHocSubProcess": "<z:adHoc activeElementsCollection='TEXT'/>",
}
