"""Two interrupting timers on one task both fire, if both are due when the engine looks."""

from show import flows, show, timer

show(
    f"""<userTask id="waits"/><endEvent id="end"/>
    <boundaryEvent id="early" attachedToRef="waits">{timer("PT1S")}</boundaryEvent>
    <boundaryEvent id="late" attachedToRef="waits">{timer("PT2S")}</boundaryEvent>
    {flows("start waits end")}{flows("early end")}{flows("late end")}""",
    {"end": 1},
    wait_seconds=2.5,
)
