"""A task runs twice side by side, once a boundary event that leads back to it has interrupted it twice."""

from show import flows, show

SIGNAL = '<signalEventDefinition signalRef="go"/>'

show(
    f"""<parallelGateway id="fork"/><userTask id="task"/><endEvent id="end"/>
    <boundaryEvent id="event" attachedToRef="task">{SIGNAL}</boundaryEvent>
    <userTask id="a"/><intermediateThrowEvent id="first">{SIGNAL}</intermediateThrowEvent>
    <userTask id="b"/><intermediateThrowEvent id="second">{SIGNAL}</intermediateThrowEvent>
    {flows("start fork task end")}{flows("fork a first b second")}{flows("event task")}""",
    {"end": 1},
    complete="a b task task",
)
