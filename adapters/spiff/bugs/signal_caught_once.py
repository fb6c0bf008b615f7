"""A non-interrupting boundary event catches only the first of two signals."""

from show import flows, show

SIGNAL = '<signalEventDefinition signalRef="go"/>'

show(
    f"""<parallelGateway id="fork"/><userTask id="task"/><endEvent id="end"/>
    <boundaryEvent id="event" attachedToRef="task" cancelActivity="false">{SIGNAL}</boundaryEvent>
    <userTask id="a"/><intermediateThrowEvent id="first">{SIGNAL}</intermediateThrowEvent>
    <userTask id="b"/><intermediateThrowEvent id="second">{SIGNAL}</intermediateThrowEvent>
    {flows("start fork task")}{flows("fork a first b second")}{flows("event end")}""",
    {"end": 2},
    complete="a b",
)
