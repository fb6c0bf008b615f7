"""An escalation fires the boundary event of an activity beside its thrower."""

from show import flows, show

URGENT = '<escalationEventDefinition escalationRef="urgent"/>'

show(
    f"""<parallelGateway id="fork"/><userTask id="first"/><endEvent id="end"/>
    <intermediateThrowEvent id="throw">{URGENT}</intermediateThrowEvent>
    <subProcess id="sub"><startEvent id="s"/><userTask id="waits"/><endEvent id="e"/>
    {flows("s waits e")}</subProcess>
    <boundaryEvent id="other" attachedToRef="sub">{URGENT}</boundaryEvent>
    {flows("start fork first throw end")}{flows("fork sub end")}{flows("other end")}""",
    {"other": 0},
    complete="first",
)
