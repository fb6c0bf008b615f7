//! The part of BPMN's schema that describes processes.

/// What one kind of element may hold, after all that its base may.
pub(super) struct Kind {
    /// The elements of this kind. A name in capitals is only a base for others.
    names: &'static str,
    base: &'static str,
    /// Its attributes. `!` marks one that is required, and `?` one that is `true` or `false`.
    pub attributes: &'static str,
    /// The places for its children, in order. `|` parts alternatives, `?` marks a place for one
    /// child only, and `FLOW` and `DEFINITION` stand for all flow elements and event definitions.
    pub children: &'static str,
}

const fn kind(
    names: &'static str,
    base: &'static str,
    attributes: &'static str,
    children: &'static str,
) -> Kind {
    Kind { names, base, attributes, children }
}

#[rustfmt::skip]
const KINDS: &[Kind] = &[
    kind("definitions", "", "id name targetNamespace! expressionLanguage typeLanguage exporter exporterVersion",
        "import extension ROOT relationship"),
    kind("extensionElements", "", "", ""),
    kind("BASE terminateEventDefinition cancelEventDefinition", "", "id", "documentation extensionElements?"),
    kind("process", "BASE", "name processType isClosed? isExecutable? definitionalCollaborationRef",
        "supportedInterfaceRef ioSpecification? ioBinding auditing? monitoring? property laneSet FLOW \
         association|group|textAnnotation resourceRole|performer|humanPerformer|potentialOwner \
         correlationSubscription supports"),
    kind("ELEMENT", "BASE", "name", "auditing? monitoring? categoryValueRef"),
    kind("sequenceFlow", "ELEMENT", "sourceRef! targetRef! isImmediate?", "conditionExpression?"),
    kind("NODE", "ELEMENT", "", "incoming outgoing"),
    kind("parallelGateway", "NODE", "gatewayDirection", ""),
    kind("exclusiveGateway inclusiveGateway", "parallelGateway", "default", ""),
    kind("eventBasedGateway", "parallelGateway", "instantiate? eventGatewayType", ""),
    kind("task manualTask", "NODE", "isForCompensation? startQuantity completionQuantity default",
        "ioSpecification? property dataInputAssociation dataOutputAssociation \
         resourceRole|performer|humanPerformer|potentialOwner \
         standardLoopCharacteristics|multiInstanceLoopCharacteristics?"),
    kind("businessRuleTask", "task", "implementation", ""),
    kind("userTask", "task", "implementation", "rendering"),
    kind("serviceTask", "task", "implementation operationRef", ""),
    kind("sendTask", "serviceTask", "messageRef", ""),
    kind("receiveTask", "sendTask", "instantiate?", ""),
    kind("scriptTask", "task", "scriptFormat", "script?"),
    kind("callActivity", "task", "calledElement", ""),
    kind("subProcess", "task", "triggeredByEvent?", "laneSet FLOW association|group|textAnnotation"),
    kind("adHocSubProcess", "subProcess", "cancelRemainingInstances? ordering", "completionCondition?"),
    kind("intermediateCatchEvent", "NODE", "parallelMultiple?",
        "property dataOutput dataOutputAssociation outputSet? DEFINITION eventDefinitionRef"),
    kind("startEvent", "intermediateCatchEvent", "isInterrupting?", ""),
    kind("boundaryEvent", "intermediateCatchEvent", "cancelActivity? attachedToRef!", ""),
    kind("intermediateThrowEvent endEvent", "NODE", "",
        "property dataInput dataInputAssociation inputSet? DEFINITION eventDefinitionRef"),
    kind("timerEventDefinition", "BASE", "", "timeDate|timeDuration|timeCycle?"),
    kind("conditionalEventDefinition", "BASE", "", "condition?"),
    kind("messageEventDefinition", "BASE", "messageRef", "operationRef?"),
    kind("signalEventDefinition", "BASE", "signalRef", ""),
    kind("errorEventDefinition", "BASE", "errorRef", ""),
    kind("escalationEventDefinition", "BASE", "escalationRef", ""),
    kind("linkEventDefinition", "BASE", "name!", "source target?"),
    kind("compensateEventDefinition", "BASE", "waitForCompletion? activityRef", ""),
    kind("multiInstanceLoopCharacteristics", "BASE", "isSequential? behavior oneBehaviorEventRef noneBehaviorEventRef",
        "loopCardinality? loopDataInputRef? loopDataOutputRef? inputDataItem? outputDataItem? \
         complexBehaviorDefinition completionCondition?"),
    kind("message", "BASE", "name itemRef", ""),
    kind("signal", "BASE", "name structureRef", ""),
    kind("error", "signal", "errorCode", ""),
    kind("escalation", "signal", "escalationCode", ""),
    kind("association", "BASE", "sourceRef! targetRef! associationDirection", ""),
    kind("messageFlow", "BASE", "name sourceRef! targetRef! messageRef", ""),
    kind("textAnnotation", "BASE", "textFormat", "text?"),
    kind("laneSet", "BASE", "name", "lane"),
    kind("lane", "BASE", "name partitionElementRef", "partitionElement? flowNodeRef childLaneSet?"),
];

/// An element's kind after its bases, or nothing for an element that is not described here.
pub(super) fn lineage(mut name: &str) -> Vec<&'static Kind> {
    let mut kinds = Vec::new();
    while let Some(kind) = KINDS.iter().find(|kind| kind.names.split(' ').any(|it| it == name)) {
        kinds.insert(0, kind);
        name = kind.base;
    }
    kinds
}

/// Whether a child of this name may stand in a place.
pub(super) fn fits(place: &str, name: &str) -> bool {
    const OTHER_FLOW_ELEMENTS: [&str; 9] = [
        "task",
        "callActivity",
        "subProcess",
        "adHocSubProcess",
        "transaction",
        "sequenceFlow",
        "dataObject",
        "dataObjectReference",
        "dataStoreReference",
    ];
    let is_flow_element = || {
        ["Task", "Event", "Gateway"].iter().any(|end| name.ends_with(end))
            || OTHER_FLOW_ELEMENTS.contains(&name)
    };
    match place.trim_end_matches('?') {
        "FLOW" => is_flow_element(),
        "DEFINITION" => name.ends_with("EventDefinition"),
        "ROOT" => name.starts_with("global") || !is_flow_element() && name != "extensionElements",
        names => names.split('|').any(|it| it == name),
    }
}

/// The values of an attribute that has a fixed set of them.
pub(super) fn values_of(attribute: &str) -> Option<&'static [&'static str]> {
    Some(match attribute {
        "associationDirection" => &["None", "One", "Both"],
        "gatewayDirection" => &["Unspecified", "Converging", "Diverging", "Mixed"],
        "eventGatewayType" => &["Exclusive", "Parallel"],
        "ordering" => &["Parallel", "Sequential"],
        "processType" => &["None", "Public", "Private"],
        "behavior" => &["None", "One", "All", "Complex"],
        _ => return None,
    })
}

/// Whether it has the form of the schema's types, such as `tFormalExpression`.
pub(super) fn is_type_name(name: &str) -> bool {
    name.strip_prefix('t').is_some_and(|rest| rest.starts_with(char::is_uppercase))
}
