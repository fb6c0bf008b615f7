"""An error from a subprocess also fires the boundary event of a task beside it."""

from show import flows, show

DENIED = '<errorEventDefinition errorRef="denied"/>'

show(
    f"""<parallelGateway id="fork"/><userTask id="waits"/><endEvent id="end"/>
    <subProcess id="sub"><startEvent id="s"/><endEvent id="throw">{DENIED}</endEvent>{flows("s throw")}
    </subProcess><boundaryEvent id="own" attachedToRef="sub">{DENIED}</boundaryEvent>
    <boundaryEvent id="other" attachedToRef="waits">{DENIED}</boundaryEvent>
    {flows("start fork sub end")}{flows("fork waits end")}{flows("own end")}{flows("other end")}""",
    {"own": 1, "other": 0},
)
