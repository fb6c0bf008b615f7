"""A parallel multi-instance task after a boundary event throws."""

from show import flows, show

SIGNAL = '<signalEventDefinition signalRef="go"/>'

show(
    f"""<parallelGateway id="fork"/><userTask id="task"/><endEvent id="end"/>
    <boundaryEvent id="event" attachedToRef="task">{SIGNAL}</boundaryEvent>
    <userTask id="loop"><multiInstanceLoopCharacteristics><loopCardinality>1</loopCardinality>
      </multiInstanceLoopCharacteristics></userTask>
    <userTask id="a"/><intermediateThrowEvent id="throw">{SIGNAL}</intermediateThrowEvent>
    {flows("start fork task")}{flows("fork a throw")}{flows("event loop end")}""",
    {"event": 1},
    complete="a",
)
