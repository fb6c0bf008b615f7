"""Interrupting a parallel multi-instance subprocess throws."""

from show import flows, show, timer

show(
    f"""<subProcess id="sub"><multiInstanceLoopCharacteristics><loopCardinality>1</loopCardinality>
      </multiInstanceLoopCharacteristics>
      <startEvent id="inner"/><userTask id="task"/><endEvent id="done"/>{flows("inner task done")}
    </subProcess>
    <boundaryEvent id="event" attachedToRef="sub">{timer("PT1S")}</boundaryEvent><endEvent id="end"/>
    {flows("start sub end")}{flows("event end")}""",
    {"end": 1},
    wait_seconds=2,
)
